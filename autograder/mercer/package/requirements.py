"""The files from which another machine installs Mercer."""

import re
import sys
from collections.abc import Sequence

from mercer.base.errors import MercerError
from mercer.package.archive import lines
from mercer.package.wheel import Wheel, pinned, pins

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"


def requirements(wheel: Wheel, folder: str, more: Sequence[str], *, pin: bool, extra: str = "") -> bytes:
    """With `pin`, libraries have the versions that they have here, so that the marks are the same too."""
    if any(re.match(r"mercer(?![\w.-])", each.strip(), re.IGNORECASE) for each in more):
        raise MercerError("The package carries Mercer already, and `mercer` on PyPI is another project.")
    if pin:
        more = [*pins(), *(pinned(each) or each if re.fullmatch(r"[\w.-]+", each) else each for each in more)]
    own = f"./{folder}/{wheel.name}" + (f"[{extra}]" if extra else "")
    return lines("# Mercer is installed from this file. Its name on PyPI belongs to another project.", own, *more)
