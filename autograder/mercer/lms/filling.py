"""`mercer export --into`: totals written into a copy of the LMS's file, or of the instructor's own."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace

from mercer.base.errors import MercerError
from mercer.base.text import is_unicode
from mercer.course.config import Course
from mercer.gradebook.students import Person
from mercer.lms.comments import Sent, comment_on, digest_of_comment
from mercer.lms.export import Choices, Exported
from mercer.lms.people import Directory
from mercer.lms.systems.interface import Sheet
from mercer.lms.table import as_text, encode, number, points_text, squashed
from mercer.runs.standings import ClassMarks, Standing


@dataclass
class _Copy:
    rows: dict[int, list[str]]  # by line
    decided: set[int] = field(default_factory=set)  # the lines on which Mercer has something to say


def filled_file(
    course: Course, sheet: Sheet, classes: list[ClassMarks], choices: Choices, title: str | None
) -> Exported:
    """Every other cell is as it was, or is left out where the LMS would take it for a change."""
    if len(classes) > 1 and (sheet.lms.only_grade_column(sheet) is not None or title):
        raise MercerError(f"Say which assignment this is for: {', '.join(marks.assignment for marks in classes)}.")
    result = Exported()
    width = len(sheet.header.cells)
    rows = {row.line: row.cells + [""] * (width - len(row.cells)) for row in (sheet.header, *sheet.body)}
    copy, used = _Copy(rows), dict[int, str]()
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
        owners = _owners(sheet, marks, result)
        _fill(sheet, marks, column, choices, owners, copy, result)
        _comment(course, sheet, marks, choices, owners, copy, result)
    for _, row in sheet.people:
        for index in sheet.lms.students_columns(sheet):
            rows[row.line][index] = as_text(rows[row.line][index])
    result.data = _encoded(sheet, copy, set(used))
    result.notes += filter(None, [sheet.lms.upload_advice(sheet, len(used))])
    return result


def _encoded(sheet: Sheet, copy: _Copy, filled: set[int]) -> bytes:
    rows = list(copy.rows.values())
    if sheet.lms.imports_every_row:
        heading = [sheet.header.line, *(row.line for row in sheet.body if not row.get(sheet.columns.get("lms")))]
        lines = copy.decided | {line for line in heading if line < sheet.people[0][1].line}
        rows = [cells for line, cells in copy.rows.items() if line in lines]
    if (kept := sheet.lms.kept_columns(sheet)) is not None:
        rows = [[cells[index] for index in sorted(kept | filled)] for cells in rows]
    # It is written as UTF-8, which Excel must be told if the file was in another encoding.
    return encode(rows, sheet.lms.delimiter(sheet), sheet.table.has_bom or not is_unicode(sheet.table.encoding))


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


def _factor(sheet: Sheet, marks: ClassMarks, column: int, choices: Choices) -> float:
    text = sheet.lms.maximum(sheet, column)
    theirs = number(text)
    if theirs is None and (choices.scale or (choices.scale is None and (text or not sheet.lms.free_form))):
        raise MercerError(f"{sheet.path} gives no readable maximum to compare with. --no-scale writes plain points.")
    if theirs is None or choices.scale is False or abs(theirs - marks.max_score) < 0.006:
        return 1.0
    if choices.scale is None or not marks.max_score:
        raise MercerError(
            f"{marks.assignment} is out of {marks.max_score:g}, but {sheet.header.get(column)!r} in {sheet.path} is out"
            f" of {theirs:g}. Give --scale to convert the totals, or --no-scale to write them as they are."
        )
    return theirs / marks.max_score


def _fill(
    sheet: Sheet,
    marks: ClassMarks,
    column: int,
    choices: Choices,
    owners: dict[Person, Standing],
    copy: _Copy,
    result: Exported,
) -> None:
    factor = _factor(sheet, marks, column, choices)
    numbers = [cell.strip() for row in sheet.body for cell in row.cells if number(cell.strip()) is not None]
    comma = "," in sheet.lms.maximum(sheet, column) or (
        sheet.table.delimiter == ";" and not any("." in each for each in numbers)
    )
    skipped = defaultdict(list)
    for person, row in sheet.people:
        cells, standing = copy.rows[row.line], owners.get(person)
        total = choices.total(standing) if standing else None
        if cells[column].strip().upper() == "EX":
            result.notes += [f"{person.label} is excused from {marks.assignment}, and stays so."]
        elif standing and (standing.submitted or (total is not None and not cells[column].strip())):
            text = points_text(total and total * factor)
            cells[column] = text.replace(".", "," if comma else ".")
            result.written += total is not None
            if why := sheet.lms.skips(sheet, row, number(text)):
                skipped[why].append(person.label)
        else:
            continue
        copy.decided.add(row.line)
    result.problems += [f"{sheet.lms.name.title()} will skip {why}: {', '.join(who)}." for why, who in skipped.items()]
    if strangers := [person.label for person, _ in sheet.people if person not in owners]:
        result.notes.append(f"Not in the gradebook, so left as they were: {', '.join(dict.fromkeys(strangers))}.")


def _comment(
    course: Course,
    sheet: Sheet,
    marks: ClassMarks,
    choices: Choices,
    owners: dict[Person, Standing],
    copy: _Copy,
    result: Exported,
) -> None:
    if (column := sheet.lms.comments_column(sheet)) is None:
        return
    sent, theirs = Sent.load(course, marks.assignment), []
    for person, row in sheet.people:
        if (standing := owners.get(person)) and standing.submitted and choices.total(standing) is not None:
            ours = sent.get(standing.student, Sent([])).digests
            if squashed(row.get(column)) and digest_of_comment(row.get(column)) not in ours:
                theirs.append(person.label)
                continue
            text = copy.rows[row.line][column] = comment_on(marks, standing)
            sent[standing.student] = Sent(sorted({*ours, digest_of_comment(text)}))
    Sent.save(course, marks.assignment, sent)
    result.notes += [f"The comments that somebody wrote there stay as they are: {', '.join(theirs)}."] * bool(theirs)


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
