"""Confinement of student code on Linux. Each layer is used where the machine offers it."""

from collections.abc import Collection

LAYERS = {
    "limits": "memory, processes and disk are limited",
    "privileges": "no root, no capabilities",
    "landlock": "only libraries can be read, only the scratch folder written",
    "seccomp": "no sockets, no reach into other processes",
    "namespaces": "a private file system, network and process table",
}


def is_sandboxed(layers: Collection[str]) -> bool:
    """Whether these layers keep the promises of docs/security.md. Either of two can fence the files."""
    return {"limits", "privileges", "seccomp"} <= set(layers) and bool({"landlock", "namespaces"} & set(layers))
