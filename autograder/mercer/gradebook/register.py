"""Keeping the gradebook's picture of an assignment in step with its masters, also once submissions exist."""

import contextlib
import json
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from nbgrader import api
from nbgrader.dbutil import ALEMBIC_DIR

from mercer.base.errors import MercerError
from mercer.course.config import Course
from mercer.course.master import Assignment, Master, MasterCell
from mercer.gradebook.carry_over import carry_over, snapshot
from mercer.gradebook.renames import Known, find_renames
from mercer.gradebook.tables import add_own_tables, database_errors, database_file, database_url, take_turn
from mercer.gradebook.tasks import flag_regraded_tasks

_KINDS = {
    "answer": (api.SolutionCell,),
    "written": (api.SolutionCell, api.GradeCell),
    "test": (api.GradeCell,),
    "locked": (),
}


@contextlib.contextmanager
def open_gradebook(course: Course) -> Iterator[Any]:
    """nbgrader's Gradebook. A new one appears whole or not at all."""
    with database_errors():
        if (file := database_file(course)) and not file.exists():
            draft = file.with_name(f"{file.name}.new")
            draft.unlink(missing_ok=True)
            _create_tables(database_url(course, draft))
            draft.replace(file)
        _create_tables(database_url(course))
        with api.Gradebook(database_url(course), course.course_id) as gradebook:
            yield gradebook


def _create_tables(url: sa.URL) -> None:
    """As Gradebook would, but without running the `alembic` program, which is slow and may not be on PATH."""
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as db:
        if not sa.inspect(db).get_table_names():
            api.Base.metadata.create_all(db)
            MigrationContext.configure(db).stamp(ScriptDirectory(ALEMBIC_DIR), "head")
        add_own_tables(db)


def register(course: Course, assignment: Assignment) -> list[str]:
    """Make the gradebook match the masters, in one transaction. Returns what changed in an earlier release."""
    with open_gradebook(course) as gradebook:
        db, name = gradebook.db, assignment.name
        take_turn(db.connection(), name)
        before = snapshot(db.connection(), name)
        renamed = find_renames(_registered(db, name), _in_masters(assignment), course.folder("release", name))
        changes = [text for text, _ in _reconcile(db, course, assignment)]
        db.flush()
        changes += carry_over(db.connection(), name, before, renamed)
        db.commit()
    return changes


def _registered(db: Any, assignment: str) -> list[Known]:
    known = []
    for notebook in db.query(api.Notebook).join(api.Assignment).filter(api.Assignment.name == assignment):
        marked = db.query(api.BaseCell).filter_by(notebook_id=notebook.id).all()
        for cell in notebook.source_cells:
            kinds = frozenset(type(row) for row in marked if row.name == cell.name)
            known.append(Known((notebook.name, cell.name), cell.source, kinds))
    return known


def _in_masters(assignment: Assignment) -> list[Known]:
    return [
        Known((master.name, name), cell.source, frozenset(_kinds(cell)))
        for master in assignment.masters
        for name, cell in master.by_grade_id.items()
    ]


def require_registered(course: Course, assignment: Assignment) -> list[str]:
    """Register an assignment that is new to the gradebook. Returns the edits to its tests since it was released."""
    with open_gradebook(course) as gradebook:
        changes = _reconcile(gradebook.db, course, assignment)
        if structural := [text for text, is_structural in changes if is_structural]:
            raise MercerError(
                f"The master of {assignment.name} is not the one that was released ({'; '.join(structural[:5])}). "
                f"Run `mercer release {assignment.name}` first."
            )
        flag_regraded_tasks(gradebook.db.connection(), course, assignment.name)  # before autograded/ is replaced
        gradebook.db.commit()
    return [text for text, _ in changes]


def _reconcile(db: Any, course: Course, assignment: Assignment) -> list[tuple[str, bool]]:
    """Each change made, and whether it alters what can be earned."""
    row = db.query(api.Assignment).filter_by(name=assignment.name).one_or_none()
    if row is None:
        db.add(row := api.Assignment(assignment.name, course_id=course.course_id))
    old = {notebook.name: notebook for notebook in row.notebooks}
    is_new, changes = not old, list[tuple[str, bool]]()
    for master in assignment.masters:
        if (notebook := old.pop(master.name, None)) is None:
            db.add(notebook := api.Notebook(name=master.name, assignment=row))
            db.add_all([api.SubmittedNotebook(notebook=notebook, assignment=each) for each in row.submissions])
        notebook.kernelspec = json.dumps(master.metadata.get("kernelspec", {}))
        changes += _reconcile_cells(db, notebook, master)
    for name, notebook in old.items():
        changes += [(f"removed the notebook {name}", True), *_reconcile_cells(db, notebook, Master(name, (), {}))]
        for each in (*notebook.submissions, notebook):
            db.delete(each)
    return [] if is_new else changes


def _reconcile_cells(db: Any, notebook: Any, master: Master) -> Iterator[tuple[str, bool]]:
    db.flush()
    sources = {row.name: row for row in notebook.source_cells}
    marked = {(row.name, type(row)): row for row in db.query(api.BaseCell).filter_by(notebook_id=notebook.id)}
    for name, cell in master.by_grade_id.items():
        source = sources.pop(name, None)
        kinds = _kinds(cell)
        if source is None or any((name, kind) not in marked for kind in kinds):
            yield f"added {name}", bool(kinds)
        elif source.source != cell.source and "AUTOTEST" not in cell.source:
            yield f"changed {name}", False
        db.add(source := source or api.SourceCell(name=name, notebook=notebook))
        source.cell_type, source.source = cell.cell_type, cell.source
        source.locked = cell.role not in ("answer", "written")
        source.checksum = cell.metadata["nbgrader"].get("checksum")
        for kind in kinds:
            row = marked.pop((name, kind), None) or _add_cell(db, notebook, kind, cell)
            if kind is not api.SolutionCell:
                if row.max_score != cell.points:
                    yield f"{name} is worth {cell.points:g}, not {row.max_score:g}", True
                row.max_score, row.cell_type = cell.points, cell.cell_type
    for row in sources.values():
        db.delete(row)
    for (name, _), row in marked.items():
        grades, comments = (db.query(table).filter_by(cell_id=row.id).all() for table in (api.Grade, api.Comment))
        yield f"removed {name}", True
        for each in (*grades, *comments, row):
            db.delete(each)


def _kinds(cell: MasterCell) -> tuple[type, ...]:
    if cell.role == "task":
        return (api.TaskCell,) if cell.metadata["nbgrader"].get("task") else (api.GradeCell,)
    return _KINDS[cell.role]


def _add_cell(db: Any, notebook: Any, kind: Any, cell: MasterCell) -> Any:
    """Existing submissions get its rows too, which are pending until the regrade."""
    marks = {} if kind is api.SolutionCell else {"max_score": cell.points, "cell_type": cell.cell_type}
    db.add(row := kind(name=cell.grade_id, notebook=notebook, **marks))
    db.flush()
    for submitted in notebook.submissions:
        if kind is not api.SolutionCell:
            db.add(api.Grade(cell_id=row.id, notebook=submitted))
        if kind is not api.GradeCell:
            db.add(api.Comment(cell_id=row.id, notebook=submitted))
    return row
