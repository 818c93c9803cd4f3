"""Which code of a master the judge runs for itself, and which names it must take from the student.

A name is the student's if the solution gives it its value. Any other is the judge's own, wherever the student could
change it: an import, a helper, a tolerance or data, also from an unlocked cell or from the given part of an answer.
"""

import ast
import builtins
import copy
import importlib.util
import re
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field, replace

from mercer.base.names import imported_modules
from mercer.course.master import PICTURE, SKIP, Master, MasterCell
from mercer.course.plan import Step
from mercer.judge.statements import Statement, needs_of, root_of, statements_of

_SEEDS = re.compile(r"seed\w*\(|set_?state\(")
_PLAIN_SEED = re.compile(r"[\w.]*seed\(\d+\)")
_DRAWS = re.compile(r"rand|seed|sample|shuffle|choice|rvs|permut|_split\(|\bmake_\w+\(")
_FILES = re.compile(
    r"\bopen\(|Path\b|\bos\.|read_(?!expr|vector|matrix)|load(?!_)|save|glob|tempfile|shutil|to_csv|genfromtxt|sqlite|imread"
)
_WRITES = re.compile(r"\.(write\w*|to_csv|to_json|to_pickle|save|savez|savetxt|dump)\(")
_WRITEFILE = re.compile(r"\s*%%(?:write)?file +([\w./-]+) *\n(.*?)\n?", re.DOTALL)
_CAPTURED = re.compile(r"\A\s*%%capture .*?(\w+) *$", re.MULTILINE)
_RUNS_NOTEBOOK = re.compile(r"(?m)^%run .*\.ipynb")
_PLOTS = re.compile(r"\b(plt|pyplot|pylab)\b")
_BY_TEXT = re.compile(r"\b(globals|locals|vars|dir|eval|patch|__main__)\b")  # as in `"phi" in globals()`
_BEYOND_VALUES = re.compile(
    r"\bis (?!(not )?(None|True|False)\b)|\b(id|exec|input|base|flags|strides|get_ipython)\b|_is\b|_is_not\b|"
    r"assertIs(Not)?\(|share_?s?_memory|(?m:^\s*[%!])|printoptions|set_option"
)
_ON_VALUES = {
    "numpy", "scipy", "sympy", "pandas", "sklearn", "nose", "pytest", "unittest", "mercer_checks", "math", "cmath",
    "collections", "itertools", "functools", "operator", "fractions", "decimal", "numbers", "statistics", "string",
    "re", "json", "hashlib", "copy", "typing",
}  # fmt: skip


@dataclass
class _Names:
    """Whose each name is, at one point of the master."""

    theirs: set[str] = field(default_factory=set)
    ever_theirs: set[str] = field(default_factory=set)
    touched: set[str] = field(default_factory=set)
    shared: set[str] = field(default_factory=set)
    chosen: set[str] = field(default_factory=set)  # imported by the solution, which may be the exercise
    makers: dict[str, Statement] = field(default_factory=dict)  # of the judge's own

    def own(self, statement: Statement) -> None:
        for kind in (self.theirs, self.touched, self.chosen):
            kind -= statement.binds
        self.makers |= dict.fromkeys(statement.binds, statement)

    def give(self, names: Iterable[str]) -> None:
        self.theirs |= set(names)
        self.ever_theirs |= self.theirs

    def with_helpers(self, names: set[str]) -> set[str]:
        while more := {used for maker in self.makers_of(names) for used in maker.read_later} - names:
            names = names | more
        return names

    def makers_of(self, names: set[str]) -> list[Statement]:
        return [self.makers[name] for name in sorted(names - self.theirs) if name in self.makers]


def planned(master: Master, solutions: Sequence[str], scripts: str, siblings: Set[str]) -> Master:
    """The master with its steps. `solutions` has each cell as solved, and `scripts` the text of its helper modules.

    `siblings` are the answers of the assignment's other notebooks, which this one may `%run`.
    """
    names, seeded = _Names(), False
    parts: list[tuple[tuple[Statement, ...], _Names, bool]] = []
    for cell, solved in zip(master.cells, solutions, strict=True):
        before = copy.deepcopy(names, {id(each): each for each in names.makers.values()})
        parts.append((_take_in(cell, solved, names), before, seeded))
        names.give(_CAPTURED.findall(solved) + [*siblings] * bool(_RUNS_NOTEBOOK.search(solved)))
        seeded |= cell.cell_type == "code" and bool(_SEEDS.search(solved + scripts))
    needed, cells = set[str](), []
    for cell, solved, (statements, before, seeded) in reversed(list(zip(master.cells, solutions, parts, strict=True))):
        step = _step(cell, statements if cell.role == "test" else _slice(statements, needed, before), before, scripts)
        changeable = (
            set() if step.checks_only else {name for name in step.given if not before.makers[name].is_definition}
        )
        gives = (each.binds | (each.changes & changeable) for each in statements)
        feeds = bool(needed & frozenset().union(*gives)) or any(map(_sets_up, statements))
        needed |= set(step.reads) - set(step.answers)
        is_given = cell.role in ("free", "locked") and solved == cell.released
        cells.append(replace(cell, step=replace(step, is_given=is_given, feeds=feeds, seeded=seeded)))
    imports = imported_modules(
        (each for cell, each in zip(master.cells, solutions, strict=True) if cell.cell_type == "code"), whole=True
    )
    return replace(
        master, cells=tuple(reversed(cells)), imports=tuple(sorted(imports | imported_modules([scripts], whole=True)))
    )


def _take_in(cell: MasterCell, solved: str, names: _Names) -> tuple[Statement, ...]:
    """Note what a cell does to the names, and give those of its statements that the judge could run."""
    tags = cell.metadata.get("tags", ())
    if cell.cell_type != "code" or (SKIP in tags and cell.role != "test"):
        return ()
    if solved == cell.released and cell.role in ("free", "locked") and (written := _WRITEFILE.fullmatch(solved)):
        text = written[2] + "\n"
        return statements_of(f"__import__('pathlib').Path({written[1]!r}).write_text({text!r}, 'utf-8')")
    statements, runnable = statements_of(solved), []
    is_answer = (cell.role in ("answer", "written") or solved != cell.source) and not cell.is_id
    stub = {each.text for each in statements_of(cell.released)}
    worked = [each for each in statements if is_answer and each.text not in stub and not _in_stub(each, solved, cell)]
    claimed = {name for each in worked if not each.is_import for name in each.binds | each.changes}
    for each in statements:
        if each.is_import or _PLAIN_SEED.fullmatch(each.text):
            is_new = each.binds - (names.makers.keys() - names.chosen)
            names.own(each)
            names.chosen |= is_new if each in worked else set()
        elif is_answer and (each in worked or each.binds & claimed or _reads_answers(each, names)):
            names.give(each.binds)
            helpers = names.makers_of(names.with_helpers(set(each.reads)))
            names.touched |= each.changes.union(*(h.changes | h.binds for h in helpers if h.is_definition))
            names.shared |= each.read_later
            continue
        elif cell.role != "test" and not each.is_definition and (PICTURE in tags or _PLOTS.search(each.text)):
            names.give(each.binds)  # figures live in the student's process
            continue
        else:
            names.own(each)
        runnable.append(each)
    return tuple(runnable)


def _in_stub(statement: Statement, solved: str, cell: MasterCell) -> bool:
    """Whether students were given this statement, in a stub that may not be Python."""
    lines = solved.split("\n")[statement.node.lineno - 1 : statement.node.end_lineno]
    return "\n{}\n".format("\n".join(lines)) in f"\n{cell.released}\n"


def _reads_answers(statement: Statement, names: _Names) -> bool:
    return not statement.is_definition and bool(names.with_helpers(set(statement.reads)) & names.theirs)


def _sets_up(statement: Statement) -> bool:
    return (
        statement.text.endswith("import *") or statement.text.startswith("exec(") or bool(_SEEDS.search(statement.text))
    )


def _gives(statement: Statement, needed: set[str]) -> bool:
    return bool(needed & (statement.binds | statement.changes))


def _slice(statements: tuple[Statement, ...], needed: set[str], names: _Names) -> tuple[Statement, ...]:
    """Those that a test rests on. The others, which may be slow, are left to the student's process."""
    needed, kept = set(needed), list[Statement]()
    local = {name: each for each in statements for name in each.binds}
    for each in reversed(statements):
        maker = (names.makers | local).get(root_of(each.node.value)) if isinstance(each.node, ast.Expr) else None
        # A call of a library or a helper may set anything, a test may read a file that is written, and a statement
        # above a kept one may draw its numbers.
        acts = (
            _sets_up(each)
            or bool(_WRITES.search(each.text))
            or bool(maker and (maker.is_import or maker.is_definition))
        )
        is_free = not each.only_shows and not _reads_answers(each, names)
        if each.is_import or _gives(each, needed - _modules(names.makers | local)) or (is_free and (acts or kept)):
            kept.insert(0, each)
            needed |= names.with_helpers(set(each.reads))
    return tuple(kept)


def _modules(makers: dict[str, Statement]) -> set[str]:
    return {name for name, maker in makers.items() if maker.is_import}


def _step(cell: MasterCell, statements: tuple[Statement, ...], names: _Names, scripts: str) -> Step:
    code = "\n".join(each.text for each in statements)
    direct = needs_of(statements, names.theirs)
    if _BY_TEXT.search(code):
        direct |= set(re.findall(r"\w+", code)) & (names.theirs | names.makers.keys())
    reads = names.with_helpers(direct)
    # A test that reads no answer but an import is about that import.
    answers = reads & names.theirs or (reads & names.chosen if cell.role == "test" else set())
    makers = names.makers_of(reads)
    unknown = reads - answers - names.makers.keys() - vars(builtins).keys()
    imports = imported_modules([code, *(maker.text for maker in makers)])
    is_open = bool(unknown or imports - _ON_VALUES)
    text = "\n".join([code, *(maker.text for maker in makers if maker.read_later), scripts * is_open])
    draws, files, plots = (bool(sign.search(text)) for sign in (_DRAWS, _FILES, _PLOTS))
    # A module that is neither installed nor handed out is one that the student writes.
    files |= any(
        not importlib.util.find_spec(name) and f"# {name}.py\n" not in scripts
        for name in imported_modules([code]) - {"__main__"}
    )
    # Apart from the student's process, a value is no longer another name for a second, or a view of it.
    changing = {name for each in (*statements, *makers) for name in each.changes} - _modules(names.makers)
    looks_further = (
        changing or is_open or files or plots or _BY_TEXT.search(text) or _BEYOND_VALUES.search(cell.source + text)
    )
    return Step(
        code if cell.role != "test" else "",
        tuple(sorted(reads)),
        tuple(sorted(answers)),
        tuple(sorted(reads & names.ever_theirs - answers)),
        tuple(sorted(reads & names.touched - answers - _modules(names.makers))),
        tuple(sorted(reads & names.makers.keys() - answers - _modules(names.makers))),
        tuple(sorted(reads & _modules(names.makers))),
        tuple(sorted(names.shared - vars(builtins).keys())),
        draws=draws,
        files=files,
        plots=plots and cell.role == "test",
        checks_only="mercer_checks" in imports and not re.search(r"\b(assert|raise)", code),
        pure=not looks_further,
    )
