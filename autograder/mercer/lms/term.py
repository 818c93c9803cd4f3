"""`mercer export --term`: a row a student, with the course's weights and dropped scores."""

from mercer.base.errors import MercerError
from mercer.base.text import points_text
from mercer.course.config import Course
from mercer.gradebook.entries import assignments_with_entries
from mercer.lms.export import WHO, Choices, Exported, own_table, who
from mercer.runs.standings import ClassMarks, Standing


def term_file(course: Course, classes: list[ClassMarks], choices: Choices) -> Exported:
    """The total is in points, or a percentage once anything is weighted or dropped."""
    policy, result = course.policy, Exported()
    maxima = {marks.assignment: marks.max_score for marks in classes}
    weights = _weights(course, maxima, result)
    in_percent = bool(policy.weights or policy.drop_lowest)
    out_of = 100 if in_percent else sum(maxima.values())
    students: dict[str, dict[str, Standing]] = {}
    for marks in classes:
        for standing in marks.standings:
            students.setdefault(standing.student, {})[marks.assignment] = standing
    rows = []
    for _, own in sorted(students.items()):
        first = next(iter(own.values()))
        standings = {name: own.get(name, Standing(first.person, submitted=False)) for name in maxima}
        scores = {name: choices.total(standing) for name, standing in standings.items()}
        known = {name: score for name in weights if (score := scores[name]) is not None}
        total, dropped = None, []
        if len(known) == len(weights):
            shares = {name: score / maxima[name] for name, score in known.items() if maxima[name]}
            dropped = sorted(shares, key=lambda name: (shares[name], -weights[name]))[: policy.drop_lowest]
            total = _percentage(shares, weights, dropped) if in_percent else sum(known.values())
        pending = [name for name in weights if standings[name].pending]
        status = "pending" if pending else "missing" if total is None else "complete"
        points = map(points_text, (*scores.values(), total, out_of))
        rows.append([*who(first), *points, status, "; ".join(dropped), "; ".join(pending)])
        result.written += total is not None
    result.data = own_table([*WHO, *maxima, "total", "max_total", "status", "dropped", "pending"], rows)
    return result


def _percentage(shares: dict[str, float], weights: dict[str, float], dropped: list[str]) -> float:
    kept = [name for name in shares if name not in dropped]
    return 100 * sum(shares[name] * weights[name] for name in kept) / sum(weights[name] for name in kept)


def _weights(course: Course, maxima: dict[str, float], result: Exported) -> dict[str, float]:
    """Of the assignments that count. Without the setting, each weighs its points."""
    policy, names = course.policy, course.assignments()
    if unknown := sorted(policy.weights.keys() - set(names)):
        raise MercerError(f"c.Mercer.weights names {unknown[0]!r}, but the course has {', '.join(names)}.")
    if policy.weights and (unweighted := [name for name in maxima if name not in policy.weights]):
        raise MercerError(f"c.Mercer.weights has no weight for {', '.join(unweighted)}. Give 0 to leave one out.")
    if orphans := sorted(assignments_with_entries(course) - set(names)):
        result.problems.append(f"Left out, although they have marks, for want of a master: {', '.join(orphans)}.")
    if to_come := [name for name in names if name not in maxima and policy.weights.get(name, 1)]:
        result.notes.append(f"Not counted, since nobody has handed them in: {', '.join(to_come)}.")
    if not (policy.weights or policy.drop_lowest):
        return maxima
    weights = {name: weight for name, most in maxima.items() if most and (weight := policy.weights.get(name, most))}
    if policy.drop_lowest >= len(weights):
        raise MercerError(
            f"Of {len(weights)} assignments that count so far, dropping {policy.drop_lowest} leaves none."
        )
    return weights
