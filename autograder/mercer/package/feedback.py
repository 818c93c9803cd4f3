"""Everyone's feedback in one ZIP, for the LMS that the work came from."""

from collections import defaultdict
from dataclasses import dataclass, field

from mercer.base.errors import MercerError
from mercer.course.config import Course
from mercer.gradebook.deadlines import Arrival, load_calendar
from mercer.intake.receipt import read_receipt
from mercer.lms.systems import SYSTEMS
from mercer.lms.systems.interface import Feedback, Lms
from mercer.package.archive import zipped
from mercer.reports.notebook import feedback_notebook
from mercer.reports.site import Pages
from mercer.runs.standings import Standing, settle_marks


@dataclass
class Package:
    files: dict[str, bytes] = field(default_factory=dict)
    students: int = 0
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def feedback_package(course: Course, assignment: str) -> Package:
    [marks] = settle_marks(course, [assignment])
    submitted = [each for each in marks.standings if each.submitted]
    ready = {each.student: each for each in submitted if each.is_theirs and not each.stale}
    if not ready:
        raise MercerError(f"No work on {assignment} is graded as it is now. Run `mercer grade {assignment}`.")
    package, pages = Package(students=len(ready)), Pages(course, marks)
    arrivals = load_calendar(course, assignment).arrivals
    routes: dict[Lms, list[str]] = defaultdict(list)
    for standing in ready.values():
        blocks = pages.blocks(standing)
        feedback = Feedback(
            {name: pages.page(standing, name, own) for name, own in blocks.items()},
            {name: feedback_notebook(marks, standing, name, own) for name, own in blocks.items()},
        )
        said = arrivals.get(standing.holder)
        arrival = said if said and said.sender else _from_receipt(course, assignment, standing)
        lms, files = next(
            (lms, files) for lms in SYSTEMS if (files := lms.feedback_files(standing.person, arrival, feedback))
        )
        routes[lms].append(standing.student)
        if standing.student == standing.holder or not lms.shares_feedback:
            package.files |= {name: data if isinstance(data, bytes) else zipped(data) for name, data in files.items()}
    main = max(routes, key=lambda lms: (not lms.free_form, len(routes[lms])))
    package.notes.append(main.feedback_advice)
    if pending := [student for student, standing in ready.items() if standing.pending]:
        package.notes.append(f"These say that marks are still to come: {', '.join(pending)}.")
    if others := [student for lms, students in routes.items() if lms is not main for student in students]:
        package.problems.append(f"{main.name.title()} will not take those of {', '.join(others)}. Send them yourself.")
    if left_out := [each.student for each in submitted if each.student not in ready]:
        package.problems.append(f"Left out, since `mercer export` has work pending: {', '.join(left_out)}.")
    return package


def _from_receipt(course: Course, assignment: str, standing: Standing) -> Arrival:
    """Release 0.1 kept only the number of the last upload."""
    file_id = read_receipt(course.folder("submitted", assignment, standing.holder)).file_id
    return Arrival("", sender=standing.person.lms_id, uploads={"": file_id} if file_id else {})
