"""A student's folder: which of its files is the notebook for each master."""

import fnmatch
import os
import posixpath
import re
import stat
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mercer.base.errors import NotGradable
from mercer.base.results import Stated
from mercer.course.master import Assignment, Master, Notebook, grade_id_of
from mercer.course.versions import stated_in
from mercer.intake import limits
from mercer.intake.archives import Budget, is_archive, is_litter, unpack
from mercer.intake.cells.draft import ANSWERS, is_blank
from mercer.intake.cells.restore import blank, rebuild
from mercer.intake.decode import read_notebook, storable
from mercer.intake.receipt import BOOKKEEPING

_CHECKPOINTS = ".ipynb_checkpoints"
_NOTEBOOK_START = re.compile(rb'\W*\{\s*"(cells|metadata|nbformat\w*|worksheets)"')
_SOUNDS_LATER = re.compile(r"\(\d+\)|final|new|latest|fixed|updated|solved|v\d|-\d+\.ipynb", re.IGNORECASE)


@dataclass(frozen=True)
class Submission:
    notebooks: dict[str, Notebook]  # rebuilt, by the master's name
    files: dict[str, bytes]  # the student's other files, by relative POSIX path
    repairs: tuple[str, ...]
    absent: tuple[str, ...] = ()  # the notebooks that were not handed in; each is blank in `notebooks`
    stated: dict[str, Stated] = field(default_factory=dict)  # by the name of each master that has versions
    handed_in: tuple[str, ...] = ()  # each cell's source before rebuilding, in every copy of the assignment


@dataclass(frozen=True)
class _Candidate:
    path: str
    notebook: Notebook
    repairs: list[str]
    work: set[tuple[str | None, str]]  # the answers and the student's own code, each with its grade_id


def read_submission(path: Path, assignment: Assignment, ignore: Sequence[str] = ()) -> Submission:
    """Read a student's folder, or a single file, and rebuild one notebook for each master."""
    try:
        return _submission(path, assignment, ignore)
    except OSError as error:
        raise NotGradable(storable(f"{error.filename or path} cannot be read: {error.strerror}.")) from None
    except NotGradable as error:
        raise NotGradable(storable(str(error))) from None


def _submission(path: Path, assignment: Assignment, ignore: Sequence[str]) -> Submission:
    budget = Budget()
    files = _read_folder(path, ignore, budget) if path.is_dir() else {path.name: _read_file(path, budget)}
    unreadable = open_archives(files, assignment.files, budget)
    names = [n for n, data in files.items() if is_notebook(n, data) or (n == path.name and not path.is_dir())]
    limits.require_count("The submission", len(names), "notebooks", limits.NOTEBOOKS)
    read = {}
    for name in names:
        try:
            read[name] = read_notebook(files.pop(name), name)
        except NotGradable as error:
            unreadable[name] = str(error)
    unreadable = {name: cause for name, cause in unreadable.items() if _CHECKPOINTS not in name}
    fitting, strays = _sort_by_master(assignment, read)
    chosen, repairs = {}, []
    for master in assignment.masters:
        if cause := unreadable.get(expected := f"{master.name}.ipynb"):
            raise NotGradable(cause)
        found = [each for each in fitting[master.name] if _CHECKPOINTS not in each.path]
        if not any(each.work for each in found) and not unreadable:  # Jupyter's own copy is the last resort
            found += [each for each in fitting[master.name] if each.work]
        if found:
            chosen[master.name] = _best(found, expected)
            prefix = f"{master.name}: " if len(assignment.masters) > 1 else ""
            repairs += [prefix + note for note in _notes(chosen[master.name], found, expected)]
        else:
            repairs.append(f"graded {expected} as blank, because it was not submitted")
    _require_accounted(assignment, chosen, unreadable, strays, files)
    repairs += [f"left aside {name}, which cannot be read" for name in unreadable]
    notebooks = {m.name: chosen[m.name].notebook if m.name in chosen else blank(m) for m in assignment.masters}
    home = posixpath.dirname(next(iter(chosen.values())).path).removesuffix(_CHECKPOINTS).rstrip("/")
    files = {name: data for name, data in files.items() if _CHECKPOINTS not in name}
    beside = {name.removeprefix(f"{home}/"): data for name, data in files.items() if name.startswith(f"{home}/")}
    elsewhere = {name: data for name, data in files.items() if not name.startswith(f"{home}/")}
    kept = {name: data for name, data in (elsewhere | beside).items() if name not in BOOKKEEPING}
    stated = {
        master.name: said
        for master in assignment.masters
        if (best := chosen.get(master.name)) and (said := stated_in(master, best.notebook, read[best.path][0]))
    }
    absent = tuple(sorted(notebooks.keys() - chosen.keys()))
    ours = dict.fromkeys(each.path for found in fitting.values() for each in found)
    handed_in = tuple(cell["source"] for name in ours for cell in read[name][0]["cells"])
    return Submission(notebooks, kept, tuple(map(storable, repairs)), absent, stated, handed_in)


def is_notebook(name: str, data: bytes) -> bool:
    """Whether a file is meant as a notebook, by its name or by how it starts."""
    if name.lower().rstrip(". ").endswith(".ipynb"):
        return True
    if name.lower().endswith(("~", ".bak", ".orig", ".swp")):
        return False
    starts = _NOTEBOOK_START.match(data[:200].replace(b"\0", b""))
    return bool(starts) and (b'"cell_type"' in data or b"c\0e\0l\0l\0_\0t" in data)


def _read_file(path: Path, budget: Budget) -> bytes:
    size = path.stat().st_size
    limits.require_size(path.name, size, limits.NOTEBOOK_BYTES if path.suffix == ".ipynb" else limits.SUBMISSION_BYTES)
    budget.spend(size)
    return path.read_bytes()


def _read_folder(folder: Path, ignore: Sequence[str], budget: Budget) -> dict[str, bytes]:
    def wanted(name: str) -> bool:
        return name == _CHECKPOINTS or not (is_litter(name) or any(fnmatch.fnmatch(name, each) for each in ignore))

    def refuse(error: OSError) -> None:
        raise error

    files = {}
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(filter(wanted, folders))
        for path in (Path(parent, name) for name in sorted(filter(wanted, names))):
            if stat.S_ISREG(path.lstat().st_mode):
                files[path.relative_to(folder).as_posix()] = _read_file(path, budget)
    return files


def open_archives(files: dict[str, bytes], given: Collection[str], budget: Budget) -> dict[str, str]:
    """Put the contents of archives that hold notebooks in their place. Returns why some could not be opened."""
    unreadable = {}
    for name in [name for name, data in files.items() if is_archive(name, data) and name not in given]:
        try:
            inner = unpack(name, files[name], budget)
        except NotGradable as error:
            unreadable[name] = str(error)
            continue
        if any(is_notebook(each, data) for each, data in inner.items()):
            del files[name]
            files |= {f"{name}/{each}": data for each, data in inner.items()}
    return unreadable


def _sort_by_master(
    assignment: Assignment, read: dict[str, tuple[Notebook, list[str]]]
) -> tuple[dict[str, list[_Candidate]], dict[str, str]]:
    """The notebooks that each master could be graded from, and why the rest fit none."""
    fitting: dict[str, list[_Candidate]] = {master.name: [] for master in assignment.masters}
    strays = {}
    owners = Counter(grade_id for master in assignment.masters for grade_id in master.by_grade_id)
    texts = Counter(text for master in assignment.masters for text in {cell.released for cell in master.cells})
    for path, (notebook, mended) in read.items():
        fits, causes = [], []
        for master in sorted(assignment.masters, key=lambda master: f"{master.name}.ipynb" != path):
            try:
                rebuilt, repairs = rebuild(master, notebook)
            except NotGradable as error:
                causes.append(f"{path}: {error}")
            else:
                fits.append((master, _Candidate(path, rebuilt, mended + repairs, _work(master, rebuilt))))
        if not fits and _CHECKPOINTS not in path:
            strays[path] = causes[0]
        # Notebooks of one assignment may share grade_ids, and a student may paste them all into one file.
        sources = {cell["source"] for cell in notebook["cells"]}
        labels = {grade_id_of(cell) for cell in notebook["cells"]}
        closest = max(fits, key=lambda fit: _likeness(fit[0], path, sources, texts), default=None)
        for fit in fits:
            if fit is closest or any(owners[name] == 1 and name in labels for name, _ in fit[1].work if name):
                fitting[fit[0].name].append(fit[1])
    return fitting, strays


def _likeness(master: Master, path: str, sources: set[str], texts: Counter[str]) -> tuple[bool, bool, float]:
    """A file with a master's name is that master's, unless only another one's own cells are in it."""
    found = [cell.released for cell in master.cells if cell.released in sources]
    is_named = posixpath.basename(path) == f"{master.name}.ipynb"
    return any(texts[text] == 1 for text in found), is_named, len(found) / (len(master.cells) or 1)


def _notes(best: _Candidate, found: list[_Candidate], expected: str) -> list[str]:
    notes = [f"graded {best.path} as {expected}"] if best.path != expected else []
    rivals = [each.path for each in found if each.work - best.work or (each.path == expected and each is not best)]
    return [*notes, *(f"left aside {name}, another copy" for name in rivals), *best.repairs]


def _work(master: Master, notebook: Notebook) -> set[tuple[str | None, str]]:
    cells, given = master.by_grade_id, {cell.released for cell in master.cells}
    work: set[tuple[str | None, str]] = set()
    for cell in notebook["cells"]:
        grade_id, source = grade_id_of(cell), cell["source"]
        if grade_id is None:
            if cell["cell_type"] == "code" and source.strip() and source not in given:
                work.add((None, source.strip()))
        elif cells[grade_id].role in ANSWERS and not is_blank(source, cells[grade_id]):
            work.add((grade_id, source.strip()))
    return work


def _best(found: list[_Candidate], expected: str) -> _Candidate:
    """The copy that holds all the work of the others; or else the one with the right name, unless one sounds later."""
    found = sorted(found, key=lambda each: (each.path != expected, len(each.repairs), len(each.path)))
    answers = [{item for item in each.work if item[0]} for each in found]
    complete = [each for each, own in zip(found, answers, strict=True) if all(other <= own for other in answers)]
    if complete and (any(answers) or sum(bool(each.work) for each in found) < 2):
        return next((each for each in complete if all(other.work <= each.work for other in complete)), complete[0])
    stem = expected.removesuffix(".ipynb")
    later = any(_SOUNDS_LATER.search(each.path.replace(stem, "")) for each in found[1:])
    if found[0].path == expected and not later and len(answers[0]) >= max(map(len, answers)):
        return found[0]
    names = ", ".join(each.path for each in found if each.work)
    raise NotGradable(f"Several notebooks hold different answers: {names}. Leave only the one to grade.")


def _require_accounted(
    assignment: Assignment,
    chosen: dict[str, _Candidate],
    unreadable: dict[str, str],
    strays: dict[str, str],
    files: dict[str, bytes],
) -> None:
    """A notebook counts as blank or missing only if no other file may hold the work."""
    for master in assignment.masters:
        candidate = chosen.get(master.name)
        if candidate and candidate.work:
            continue
        causes = [
            *unreadable.values(),
            *(cause for name, cause in strays.items() if not candidate or "conflict" in cause),
        ]
        if causes:
            raise NotGradable(" ".join(causes[:3]))
        exports = [
            n for n in files if master.name.lower() in posixpath.basename(n).lower() and n not in assignment.files
        ]
        exports = [name for name in exports if name.lower().endswith((".py", ".html", ".pdf"))]
        if exports or not chosen:
            listed = [name for name in exports or files if name not in BOOKKEEPING]
            holds = f"It holds {', '.join(listed[:5])}" if listed else "It holds no files (links are not followed)"
            raise NotGradable(f"The submission has no notebook with work for {master.name}. {holds}.")
