"""The grader's end inside a student's IPython, whether forked or a real kernel."""

import ast
import base64
import json
import os
import sys
import traceback
import zlib
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.core.inputtransformer2 import TransformerManager, leading_empty_lines

from mercer.process.channel import MAX_PAYLOAD
from mercer.process.evidence import Evidence, failing_line, mark_end
from mercer.process.workspace import seed_generators

_MOST_CARRIED = 128 * 2**20
_test: "_WatchedTest | None" = None


def prepare(seed: int | None = None) -> None:
    """Make this shell one for grading."""

    def install_nothing(line: str) -> None:
        print("Nothing is installed during grading; the course's packages are already there.")

    for name in ("pip", "conda", "mamba", "micromamba", "uv"):
        _shell().register_magic_function(install_nothing, magic_name=name)
    if seed is not None:
        seed_generators(seed)


def handle(data: bytes) -> bytes:
    global _test
    request = json.loads(data)
    reply: dict[str, Any] = {}
    if request["op"] == "before-test":
        _test = _WatchedTest(_shell(), request["source"])
    elif request["op"] == "after-test":
        reply, _test = _test.finish() if _test else {}, None
    elif request["op"] == "files":
        reply = _changed_files(request["known"])
    else:
        from mercer.judge.serve import serve  # pandas and sympy: a plain course in a real kernel need not wait

        reply = serve(request, _shell().user_ns)
    encoded = json.dumps(reply).encode()
    return encoded if len(encoded) <= MAX_PAYLOAD else b'{"outcomes": [{"cannot": "too much data"}]}'


def handle_text(text: str) -> str:
    """`handle`, for a kernel's user expressions."""
    return base64.b64encode(handle(base64.b64decode(text))).decode()


def _shell() -> Any:
    return get_ipython()


class _WatchedTest(ast.NodeTransformer):
    """Runs the next cell past any transformer of the student's, and notes whether it reached its end."""

    def __init__(self, shell: Any, source: str) -> None:
        self._shell, self._source, self._marked = shell, source, False
        self._evidence, self._undo = Evidence(), ExitStack()
        self._undo.enter_context(self._evidence.collecting())
        plain = {"input_transformer_manager": TransformerManager(), "input_transformers_post": []}
        for name, value in (plain | {"ast_transformers": [self]}).items():
            self._undo.callback(setattr, shell, name, getattr(shell, name))
            setattr(shell, name, value)
        # A magic such as %%capture only shows an error, so showing must work as it was built to.
        for name in vars(shell).keys() & {"showtraceback", "_showtraceback", "custom_exceptions"}:
            self._undo.callback(setattr, shell, name, getattr(shell, name))
            setattr(shell, name, () if name == "custom_exceptions" else getattr(type(shell), name).__get__(shell))
        sys.last_value = None

    def visit(self, node: ast.AST) -> ast.AST:
        if self._marked or not isinstance(node, ast.Module):  # a magic such as %time transforms its own code later
            return node
        self._marked = True
        return mark_end(node, self._source)

    def finish(self) -> dict[str, Any]:
        self._undo.close()
        line = None
        if error := getattr(sys, "last_value", None):
            frames = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)]
            cell = next((code.co_filename for code in frames if code.co_name == "<module>"), "")
            dropped = len(self._source.splitlines()) - len(leading_empty_lines(self._source.splitlines(keepends=True)))
            line = (found := failing_line(error, cell)) and found + dropped
        return {"reached": self._evidence.reached, "credit": self._evidence.credit, "line": line}


def _changed_files(known: dict[str, int]) -> dict[str, Any]:
    """The scratch folder's files that do not have their known checksum, and its empty folders."""
    folder, files, size = Path(_shell().starting_dir), {}, 0
    for parent, folders, names in os.walk(folder):
        if not folders and not names:
            files[Path(parent).relative_to(folder).as_posix() + "/"] = ""
        for path in (Path(parent, name) for name in names if not name.endswith(".pyc")):
            name = path.relative_to(folder).as_posix()
            if path.is_file() and zlib.crc32(data := path.read_bytes()) != known.get(name):
                if (size := size + len(data)) > _MOST_CARRIED:
                    return {"too_large": True}
                files[name] = base64.b64encode(data).decode()
    return {"files": files}
