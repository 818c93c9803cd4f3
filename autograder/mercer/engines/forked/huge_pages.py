"""Huge pages for the zygote. A fork copies one entry for each page and an exit frees it, so fewer are cheaper."""

import contextlib
from pathlib import Path

from mercer.process.confinement.linux import call

_MADV_COLLAPSE = 25  # since Linux 6.1; before it, forks are just slower


def use_huge_pages() -> None:
    with contextlib.suppress(OSError):
        for line in Path("/proc/self/maps").read_text().splitlines():
            span, access, _, _, _, *name = line.split()
            if access == "rw-p" and name in ([], ["[heap]"]):
                start, end = (int(address, 16) for address in span.split("-"))
                with contextlib.suppress(OSError):
                    call("madvise", start, end - start, _MADV_COLLAPSE)
