"""Keeps what came from a student from running in the judge, when a test evaluates, imports or unpickles it."""

import dis
import importlib.machinery
import math
import os
import pickle
import re
import sys
import time
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mercer.judge import sympify_guard
from mercer.judge.bridge.handles import RemoteModule, is_handle
from mercer.judge.bridge.seeing_through import wrap
from mercer.judge.bridge.student import Student
from mercer.judge.bridge.surroundings import supplied
from mercer.process import workspace

_IN_FORMULAS = {*dir(math), "math", "np", "numpy", "abs", "min", "max", "round", "sum", "len"} - set(dir(types))
_EVALUATORS = ("__main__", "timeit", "doctest", "runpy", "patsy", "formulaic")
_SPAWNS = {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn"}
_METHOD_CALL = re.compile(r"\.\s*(\w+)\s*\(")


class Guard:
    """Also the first finder of modules, since one that the student wrote is imported in their process."""

    def __init__(self, student: Student) -> None:
        self._student, self._opened_theirs = student, False
        self._started, self._pickled_there, self._is_loading = time.time_ns(), list[Any](), False
        self._scripts = {path.as_posix() for path in Path().rglob("*.py")}  # the assignment's own
        self.trusted = "".join(
            Path(name).read_text("utf-8", "replace") for name in self._scripts
        )  # and its cells so far

    def install(self, namespace: dict[str, Any]) -> None:
        wrap(pickle, "dumps", self._dumps, namespace)
        wrap(pickle, "loads", self._loads, namespace)
        wrap(pickle, "load", self._load, namespace)
        sympify_guard.install()
        sys.meta_path.insert(0, self)
        watchers: dict[str, Callable[..., None]] = dict.fromkeys(_SPAWNS, self._spawn)
        watchers |= {"compile": self._compile, "exec": self._exec, "open": self._open}
        watchers["pickle.find_class"] = self._unpickle
        sys.addaudithook(lambda event, args: watchers[event](*args) if event in watchers else None)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> importlib.machinery.ModuleSpec | None:
        module_file = re.escape(name.replace(".", "/")) + r"(/__init__)?(\.[^/]*)?\.(py|so|pyd|pyc)"
        if any(re.fullmatch(module_file, each) for each in supplied):
            return importlib.machinery.ModuleSpec(name, self)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> types.ModuleType:
        return RemoteModule(spec.name, self._student)

    def exec_module(self, module: types.ModuleType) -> None:
        pass

    def _spawn(self, *_: object) -> None:
        raise PermissionError("the judge starts no program")

    def _open(self, path: object, *_: object) -> None:
        self._opened_theirs |= bool(supplied) and _is_supplied(path)

    def _dumps(self, dumps: Any, item: Any, *args: Any, **kwargs: Any) -> Any:
        if not is_handle(item):
            return dumps(item, *args, **kwargs)
        self._pickled_there.append(self._student.beside("pickle", "dumps", (item,)))
        return self._pickled_there[-1]

    def _loads(self, loads: Any, data: Any, **kwargs: Any) -> Any:
        """What the student's process pickled, it loads too."""
        if any(data is each for each in self._pickled_there):
            return self._student.beside("pickle", "loads", (data,))
        return self._unvouched(loads, data, **kwargs)

    def _load(self, load: Any, file: Any, **kwargs: Any) -> Any:
        name = getattr(file, "name", None) if not is_handle(file) else None
        if _is_supplied(name):
            return self._student.beside("pickle", "loads", (file.read(),))
        if isinstance(name, str) and os.path.isfile(name) and os.stat(name).st_mtime_ns < self._started:
            return load(file, **kwargs)  # one of the assignment's own
        return self._unvouched(load, file, **kwargs)

    def _unvouched(self, load: Any, source: Any, **kwargs: Any) -> Any:
        self._is_loading = _is_test(sys._getframe(3))  # which called pickle
        try:
            return load(source, **kwargs)
        finally:
            self._is_loading = False

    def _unpickle(self, *_: object) -> None:
        if self._opened_theirs or self._is_loading or _is_test(sys._getframe(2)):
            self._student.give_up("The test unpickles what the student made, which could run their code.")

    def _compile(self, source: object, filename: object) -> None:
        if isinstance(source, str | bytes):
            text = source if isinstance(source, str) else source.decode("utf-8", "replace")
            caller = sys._getframe(2).f_back
            is_query = caller and caller.f_globals.get("__name__", "").startswith("pandas.core.computation")
            if is_query and not all(name in self.trusted for name in _METHOD_CALL.findall(text)):
                self._student.give_up("The test has pandas evaluate the student's text.")

    def _exec(self, code: Any) -> None:
        if _is_supplied(code.co_filename):
            self._student.give_up("The test runs a file of the student's.")
        if _is_test(sys._getframe(2)) and code.co_filename not in self._scripts:
            stored = {each.argval for each in dis.get_instructions(code) if each.opname.startswith(("STORE", "DELETE"))}
            for name in sorted(_names_in(code) - (_IN_FORMULAS - stored)):
                self._student.require(f"evaluated text that names {name}")


def _is_supplied(path: object) -> bool:
    return isinstance(path, str | os.PathLike) and os.path.relpath(path, workspace.folder()) in supplied


def _is_test(frame: types.FrameType) -> bool:
    module, file = frame.f_globals.get("__name__", ""), frame.f_globals.get("__file__") or ""
    return str(module).partition(".")[0] in _EVALUATORS or file.startswith(workspace.folder() + os.sep)


def _names_in(code: types.CodeType) -> set[str]:
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, types.CodeType))
    return set(code.co_names).union(*inner)
