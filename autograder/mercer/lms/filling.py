"""`mercer export --into`: totals written into a copy of the LMS's file, or of the instructor's own."""

import re
from collections import defaultdict
from collections.abc import Collection

from mercer.base.errors import MercerError
from mercer.base.text import is_unicode, points_text
from mercer.course.config import Course
from mercer.gradebook.students import Person
from mercer.lms.comments import Sent, comment_on, digest_of_comment
from mercer.lms.export import Choices, Exported
from mercer.lms.people import Directory
from mercer.lms.systems.interface import Sheet
from mercer.lms.table import as_text, encode, number, squashed
from mercer.runs.standings import ClassMarks, Standing


def filled_file(
    course: Course, sheet: Sheet, classes: list[ClassMarks], choices: Choices, title: str | None
) -> Exported:
    """Every other cell is as it was, or is left out where the LMS would take it for a change."""
    if len(classes) > 1 and (sheet.lms.only_grade_column(sheet) is not None or title):
        raise MercerError(f"Say which assignment this is for: {', '.join(marks.assignment for marks in classes)}.")
    copy = _Copy(sheet, choices, result := Exported())
    for marks in classes:
        column = _column(sheet, marks.assignment, title, course.assignments())
        if column is None and sheet.lms.free_form and not title:
            column = copy.add_column(marks.assignment)
        if column is None or column in copy.filled:
            titles = ", ".join(repr(sheet.header.get(i)) for i in sheet.lms.grade_columns(sheet)) or "none"
            problem = f"{sheet.path} has no column of its own for {title or marks.assignment}. It has: {titles}."
            if len(classes) == 1:
                raise MercerError(f"{problem} Choose one with --column.")
            result.problems.append(f"{problem} Export that assignment alone, with --column.")
            continue
        owners = _owners(sheet, marks, result)
        copy.write_totals(marks, column, owners)
        copy.write_comments(course, marks, owners)
    result.data = copy.encoded()
    result.notes += filter(None, [sheet.lms.upload_advice(sheet, len(copy.filled))])
    return result


class _Copy:
    """A sheet while it is being filled in. What there is to tell goes into `result`."""

    def __init__(self, sheet: Sheet, choices: Choices, result: Exported) -> None:
        self.filled: set[int] = set()  # columns
        self._sheet, self._choices, self._result = sheet, choices, result
        self._decided: set[int] = set()  # the lines on which Mercer has something to say
        width = len(sheet.header.cells)
        self._rows = {row.line: row.cells + [""] * (width - len(row.cells)) for row in (sheet.header, *sheet.body)}
        self._titles = self._rows[sheet.header.line]

    def add_column(self, title: str) -> int:
        column = len(self._titles)
        for cells in self._rows.values():
            cells.insert(column, title if cells is self._titles else "")
        return column

    def write_totals(self, marks: ClassMarks, column: int, owners: dict[Person, Standing]) -> None:
        sheet, result = self._sheet, self._result
        factor, decimal_mark = _factor(sheet, marks, column, self._choices), _decimal_mark(sheet, column)
        self.filled.add(column)
        result.notes.append(f"{marks.assignment} is in the column {self._titles[column]!r}.")
        skipped = defaultdict(list)
        for person, row in sheet.people:
            cells, standing = self._rows[row.line], owners.get(person)
            total = self._choices.total(standing) if standing else None
            if cells[column].strip().upper() == "EX":
                result.notes.append(f"{person.label} is excused from {marks.assignment}, and stays so.")
            elif standing and (standing.submitted or (total is not None and not cells[column].strip())):
                text = points_text(total and total * factor)
                cells[column] = text.replace(".", decimal_mark)
                result.written += total is not None
                if why := sheet.lms.skips(sheet, row, number(text)):
                    skipped[why].append(person.label)
            else:
                continue
            self._decided.add(row.line)
        for why, who in skipped.items():
            result.problems.append(f"{sheet.lms.name.title()} will skip {why}: {', '.join(who)}.")
        if strangers := [person.label for person, _ in sheet.people if person not in owners]:
            result.notes.append(f"Not in the gradebook, so left as they were: {', '.join(dict.fromkeys(strangers))}.")

    def write_comments(self, course: Course, marks: ClassMarks, owners: dict[Person, Standing]) -> None:
        if (column := self._sheet.columns.get("comments")) is None:
            return
        sent, theirs = Sent.load(course, marks.assignment), []
        for person, row in self._sheet.people:
            if (standing := owners.get(person)) and standing.submitted and self._choices.total(standing) is not None:
                ours = sent.get(standing.student, Sent([])).digests
                if squashed(row.get(column)) and digest_of_comment(row.get(column)) not in ours:
                    theirs.append(person.label)
                    continue
                text = self._rows[row.line][column] = comment_on(marks, standing)
                sent[standing.student] = Sent(sorted({*ours, digest_of_comment(text)}))
        Sent.save(course, marks.assignment, sent)
        if theirs:
            self._result.notes.append(f"The comments that somebody wrote there stay as they are: {', '.join(theirs)}.")

    def encoded(self) -> bytes:
        sheet = self._sheet
        for _, row in sheet.people:
            for index in sheet.lms.students_columns(sheet):
                self._rows[row.line][index] = as_text(self._rows[row.line][index])
        rows = list(self._rows.values())
        if sheet.lms.imports_every_row:
            heading = [sheet.header.line, *(row.line for row in sheet.body if not row.get(sheet.columns.get("lms")))]
            lines = self._decided | {line for line in heading if line < sheet.people[0][1].line}
            rows = [cells for line, cells in self._rows.items() if line in lines]
        if (kept := sheet.lms.kept_columns(sheet)) is not None:
            rows = [[cells[index] for index in sorted(kept | self.filled)] for cells in rows]
        # It is written as UTF-8, which Excel must be told if the file was in another encoding.
        return encode(rows, sheet.lms.delimiter(sheet), sheet.table.has_bom or not is_unicode(sheet.table.encoding))


def _column(sheet: Sheet, assignment: str, title: str | None, assignments: Collection[str]) -> int | None:
    if not title and (only := sheet.lms.only_grade_column(sheet)) is not None:
        return only
    wanted = title or assignment
    columns = range(len(sheet.header.cells)) if title else sheet.lms.grade_columns(sheet)
    titles = {i: sheet.header.get(i) for i in columns}
    bare = {i: re.sub(r"\s*\(\d+\)$", "", text) for i, text in titles.items()}
    # The title "Lab 2" mentions the assignment lab, and is lab_2's.
    longer = [name for name in assignments if not title and name != assignment and _mentions(name, assignment)]
    for found in (
        [i for i in columns if squashed(wanted) in (squashed(titles[i]), squashed(bare[i]))],
        [i for i in columns if _mentions(bare[i], wanted) and not any(_mentions(bare[i], name) for name in longer)],
    ):
        if len(found) > 1:
            choices = ", ".join(repr(titles[i]) for i in found)
            raise MercerError(f"Several columns of {sheet.path} could be {wanted}: {choices}. Choose with --column.")
        if found:
            return found[0]
    return None


def _mentions(title: str, name: str) -> bool:
    """Whether the name's words are in the title, in any case and with anything between them."""
    words = r"[\W_]*".join(re.findall(r"[^\W_]+", name))
    return bool(re.search(rf"(?i)(?<![^\W_]){words}(?![^\W_])", title))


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


def _decimal_mark(sheet: Sheet, column: int) -> str:
    has_points = any("." in cell for row in sheet.body for cell in row.cells if number(cell.strip()) is not None)
    return "," if "," in sheet.lms.maximum(sheet, column) or (sheet.table.delimiter == ";" and not has_points) else "."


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
        exact = directory.find_by_number(person)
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
