"""The files of a package: made from templates, and written as a ZIP."""

import importlib.resources
import io
import stat
import zipfile
from collections.abc import Mapping


def template(name: str, **values: object) -> bytes:
    """A file of templates/ with each @KEY@ filled in, since shell and workflows have their own use for $ and {}."""
    text = (importlib.resources.files("mercer.package") / "templates" / name).read_text("utf-8")
    for key, value in values.items():
        text = text.replace(f"@{key.upper()}@", str(value))
    return text.encode()


def lines(*items: str) -> bytes:
    return "".join(f"{item}\n" for item in items).encode()


def zipped(files: Mapping[str, bytes]) -> bytes:
    """The same files give the same bytes. Scripts can be executed."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, or the mode would be ignored
            entry.external_attr = (stat.S_IFREG | (0o755 if data.startswith(b"#!") else 0o644)) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
