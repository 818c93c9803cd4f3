"""`mercer export`: totals as a CSV file of our own, or written into the instructor's."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from mercer.base.errors import MercerError
from mercer.base.sanitise import printable
from mercer.gradebook.students import Person
from mercer.lms.people import Directory
from mercer.lms.systems.interface import Sheet
from mercer.lms.table import as_text, encode, number, squashed
from mercer.runs.standings import ClassMarks, Standing

_COLUMNS = ("assignment", "student_id", "last_name", "first_name", "email", "timestamp", "late", "raw_score",
            "late_submission_penalty", "score", "max_score", "status", "pending")  # fmt: skip


@dataclass(frozen=True)
class Policy:
    partial: bool = False  # write a total although some of its marks are pending
    missing_zero: bool = False
    scale: bool | None = None  # None: refuse a file whose maximum is not ours

    def total(self, standing: Standing) -> float | None:
        if not standing.submitted:
            return 0.0 if self.missing_zero else None
        return standing.total if self.partial or not standing.pending else None


@dataclass
class Exported:
    data: bytes = b""
    written: int = 0
    problems: list[str] = field(default_factory=list)  # marks that did not reach the file
    notes: list[str] = field(default_factory=list)


def own_file(classes: list[ClassMarks], policy: Policy) -> Exported:
    result = Exported()
    rows = [list(_COLUMNS)]
    for marks in classes:
        for each in marks.standings:
            person, total = each.person, policy.total(each)
            parts = (None, None) if total is None else (each.raw, each.penalty)
            status = "missing" if not each.submitted else "pending" if each.pending else "complete"
            names = [marks.assignment, each.student, person.last_name, person.first_name, person.email]
            when = [f"{each.timestamp:%Y-%m-%d %H:%M:%S}" if each.timestamp else "", "yes" if each.late else "no"]
            cells = [*names, *when, *map(_text, (*parts, total, marks.max_score)), status, "; ".join(each.pending)]
            rows.append([as_text(printable(cell)) for cell in cells])
            result.written += total is not None
    # Excel needs the byte-order mark to read other scripts, and simple readers trip on it.
    result.data = encode(rows, bom=not all(cell.isascii() for row in rows for cell in row))
    return result


def filled_file(sheet: Sheet, classes: list[ClassMarks], policy: Policy, title: str | None) -> Exported:
    """The instructor's file with our totals in it, and every other cell as it was."""
    if len(classes) > 1 and (sheet.lms.only_grade_column(sheet) is not None or title):
        raise MercerError(f"Say which assignment this is for: {', '.join(marks.assignment for marks in classes)}.")
    result = Exported()
    width = len(sheet.header.cells)
    rows = {row.line: row.cells + [""] * (width - len(row.cells)) for row in (sheet.header, *sheet.body)}
    used: dict[int, str] = {}
    for marks in classes:
        column = _column(sheet, marks.assignment, title)
        if column is None and sheet.lms.free_form and not title:
            column, width = width, width + 1
            for line, cells in rows.items():
                cells[column:] = [marks.assignment if line == sheet.header.line else ""]
        if column is None or column in used:
            titles = ", ".join(repr(sheet.header.get(i)) for i in sheet.lms.grade_columns(sheet)) or "none"
            problem = f"{sheet.path} has no column of its own for {title or marks.assignment}. It has: {titles}."
            if len(classes) == 1:
                raise MercerError(f"{problem} Choose one with --column.")
            result.problems.append(f"{problem} Export that assignment alone, with --column.")
            continue
        used[column] = marks.assignment
        _fill(sheet, marks, column, policy, rows, result)
    for _, row in sheet.people:
        for index in sheet.lms.students_columns(sheet):
            rows[row.line][index] = as_text(rows[row.line][index])
    result.data = encode(rows.values(), sheet.lms.delimiter(sheet), sheet.table.has_bom)
    return result


def _column(sheet: Sheet, assignment: str, title: str | None) -> int | None:
    if not title and (only := sheet.lms.only_grade_column(sheet)) is not None:
        return only
    wanted = title or assignment
    columns = range(len(sheet.header.cells)) if title else sheet.lms.grade_columns(sheet)
    titles = {i: sheet.header.get(i) for i in columns}
    bare = {i: re.sub(r"\s*\(\d+\)$", "", text) for i, text in titles.items()}
    within = re.compile(r"(?<![^\W_])" + r"[\W_]*".join(re.findall(r"[^\W_]+", wanted)) + r"(?![^\W_])", re.IGNORECASE)
    for found in (
        [i for i in columns if squashed(wanted) in (squashed(titles[i]), squashed(bare[i]))],
        [i for i in columns if within.search(bare[i])],
    ):
        if len(found) > 1:
            choices = ", ".join(repr(titles[i]) for i in found)
            raise MercerError(f"Several columns of {sheet.path} could be {wanted}: {choices}. Choose with --column.")
        if found:
            return found[0]
    return None


def _factor(sheet: Sheet, marks: ClassMarks, column: int, policy: Policy) -> float:
    text = sheet.lms.maximum(sheet, column)
    theirs = number(text)
    if theirs is None and (policy.scale or (policy.scale is None and (text or not sheet.lms.free_form))):
        raise MercerError(f"{sheet.path} gives no readable maximum to compare with. --no-scale writes plain points.")
    if theirs is None or policy.scale is False or abs(theirs - marks.max_score) < 0.006:
        return 1.0
    if policy.scale is None or not marks.max_score:
        raise MercerError(
            f"{marks.assignment} is out of {marks.max_score:g}, but {sheet.header.get(column)!r} in {sheet.path} is out"
            f" of {theirs:g}. Give --scale to convert the totals, or --no-scale to write them as they are."
        )
    return theirs / marks.max_score


def _fill(
    sheet: Sheet, marks: ClassMarks, column: int, policy: Policy, rows: Mapping[int, list[str]], result: Exported
) -> None:
    factor = _factor(sheet, marks, column, policy)
    numbers = [cell.strip() for row in sheet.body for cell in row.cells if number(cell.strip()) is not None]
    comma = "," in sheet.lms.maximum(sheet, column) or (
        sheet.table.delimiter == ";" and not any("." in each for each in numbers)
    )
    owners = _owners(sheet, marks, result)
    maximum = number(sheet.lms.maximum(sheet, column))
    for person, row in sheet.people:
        cells, standing = rows[row.line], owners.get(person)
        if cells[column].strip().upper() == "EX":
            result.notes += [f"{person.label} is excused from {marks.assignment}, and stays so."]
        elif standing and standing.submitted:
            total = policy.total(standing)
            cells[column] = _text(total and total * factor).replace(".", "," if comma else ".")
            result.written += total is not None
            if sheet.lms.refuses_extra_credit and total and maximum and total * factor > maximum + 0.006:
                result.problems.append(
                    f"{person.label} has more than the maximum, which {sheet.lms.name.title()} will refuse."
                )
        elif standing and policy.missing_zero and not cells[column].strip():
            cells[column] = "0"
            result.written += 1
    if strangers := [person.label for person, _ in sheet.people if person not in owners]:
        result.notes.append(f"Not in the gradebook, so left as they were: {', '.join(dict.fromkeys(strangers))}.")


def _owners(sheet: Sheet, marks: ClassMarks, result: Exported) -> dict[Person, Standing]:
    """Whose row each is. A student whom two rows could mean gets neither."""
    standings = {standing.person: standing for standing in marks.standings}
    directory = Directory(standings)
    people = list(dict.fromkeys(person for person, _ in sheet.people))
    ours, theirs = ({person.participant for person in group} - {""} for group in (standings, people))
    if ours and theirs and not ours & theirs:
        raise MercerError(f"{sheet.path} is another assignment's worksheet: none of its participants is in this one.")
    claims: dict[Person, list[tuple[bool, Person]]] = {}
    for person in people:
        exact = directory.find(replace(person, first_name="", last_name=""))
        if not exact and person.lms_id:
            exact = [each for each in directory.find(Person((person.lms_id,))) if not each.lms_id]
        if len(found := exact or directory.find(person)) == 1:
            claims.setdefault(found[0], []).append((bool(exact), person))
    owners = {}
    for student, claimants in claims.items():
        best = [person for exact, person in claimants if exact] or [person for _, person in claimants]
        if len(best) == 1:
            owners[best[0]] = standings[student]
            if not any(exact for exact, _ in claimants) and standings[student].submitted:
                result.notes.append(f"Took {best[0].label} to be {student.ids[0]} by name alone.")
    placed = {standing.student for standing in owners.values()}
    if lost := [each.person.label for each in marks.standings if each.submitted and each.student not in placed]:
        result.problems.append(f"{marks.assignment}: no one row of {sheet.path} belongs to {', '.join(lost)}.")
    return owners


def _text(points: float | None) -> str:
    return "" if points is None else f"{points:.2f}".rstrip("0").rstrip(".")
