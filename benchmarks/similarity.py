"""`mercer similar` beside copydetect, on a class with planted, disguised copies; and its cost as the class grows.

    python benchmarks/similarity.py                      a made-up class of 01_feature_maps
    python benchmarks/similarity.py COURSE ASSIGNMENT…   your own class, in a copy of the course
    python benchmarks/similarity.py --cost 300 3000

The first two need `pip install copydetect`.
"""

import argparse
import ast
import copy
import itertools
import random
import re
import resource
import shutil
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from mercer.authoring.create import create_course
from mercer.authoring.synthetic import hand_in, synthetic_notebooks
from mercer.base.errors import NotGradable
from mercer.course.config import Course, load_course
from mercer.course.load import load_assignment
from mercer.course.master import Cell, Notebook, role_of
from mercer.intake import read_submission
from mercer.similarity.search import find_similar

Work = dict[str, Notebook]
Pair = frozenset[str]

NAME = "01_feature_maps"
DISGUISES = ("verbatim", "renamed", "rewritten", "half")
COPYDETECT_SHOWS = 0.33  # its default threshold


def made_up_class(folder: Path, students: int, rng: random.Random) -> Course:
    """Sample answers to the exercises. Each student's scratch code and prose are drawn from sources that all share."""
    course = create_course(folder, [NAME])
    [master] = load_assignment(course, NAME).masters
    words = re.findall(r"[A-Za-z]+", " ".join(c.released for c in master.cells if c.cell_type == "markdown"))
    following = defaultdict(list)
    for word, after in itertools.pairwise([*words, words[0]]):
        following[word].append(after)
    for number, work in enumerate(synthetic_notebooks(course, NAME, students)):
        cells = []
        for cell in work[NAME]["cells"]:
            role = role_of(cell["metadata"], cell["cell_type"])
            if role == "written":
                chain = itertools.accumulate(
                    range(rng.randint(15, 60)), lambda w, _: rng.choice(following[w]), initial="the"
                )
                cell = cell | {"source": " ".join(chain)}
            cells.append(cell)
            if role == "answer" and rng.random() < 0.3:
                cells.append(_own_cell("\n".join(_statement(rng) for _ in range(rng.randint(1, 5)))))
        hand_in(course, NAME, f"s{number:04}", {NAME: work[NAME] | {"cells": cells}})
    return course


def _own_cell(source: str) -> Cell:
    return {"cell_type": "code", "metadata": {}, "source": source, "outputs": [], "execution_count": None}


def _pick(rng: random.Random, *choices: str) -> str:
    return rng.choices(choices, [1 / rank for rank in range(1, len(choices) + 1)])[0]


def _statement(rng: random.Random) -> str:
    form = _pick(
        rng, "a = @", "print(@)", "b = @", "for k in range(@):\n    a = @", "assert @ == @", "if @ < @:\n    b = @"
    )
    return re.sub("@", lambda _: _expression(rng, 2), form)


def _expression(rng: random.Random, depth: int) -> str:
    if not depth or rng.random() < 0.2:
        return _pick(rng, "a", "x1", "2", "b", "x2", "1", "z1", "3", "gamma", "0.5", "10")
    form = _pick(
        rng,
        "(@ * @)",
        "(@ + @)",
        "sp.expand(@)",
        "(@) ** 2",
        "(@ - @)",
        "np.sqrt(@)",
        "[@, @]",
        "sp.simplify(@)",
        "np.dot(@, @)",
        "len(@)",
        "(@ / @)",
        "np.array(@)",
        "sum(@)",
    )
    return re.sub("@", lambda _: _expression(rng, depth - 1), form)


class Rewrite(ast.NodeTransformer):
    """Swaps operands, spells out `+=`, and puts a line that does nothing after every third one."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        if isinstance(node.op, ast.Mult):
            node.left, node.right = node.right, node.left
        return self.generic_visit(node)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        return ast.Assign([node.target], ast.BinOp(node.target, node.op, node.value), lineno=0)

    def visit_Assign(self, node: ast.Assign) -> list[ast.AST]:
        padding = ast.parse(f"unused = {self.rng.randrange(100)}").body if self.rng.random() < 1 / 3 else []
        return [self.generic_visit(node), *padding]


def disguised(cell: Cell, how: str, given: str, rng: random.Random) -> str:
    """Every disguise but the first renames, reformats and drops comments, and changes one word of prose in eight."""
    source: str = cell["source"]
    if how == "verbatim":
        return source
    if cell["cell_type"] != "code":
        share = 1 / 4 if how == "rewritten" else 1 / 8
        return re.sub(r"[A-Za-z]{2,}", lambda w: w[0][::-1] if rng.random() < share else w[0], source)
    try:
        tree = ast.parse(source)
    except SyntaxError:
        return source
    named = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    own = {node.id for node in named if isinstance(node.ctx, ast.Store)} - set(re.findall(r"\w+", given))
    names = {name: f"v{rng.randrange(1000)}" for name in sorted(own)}
    for node in named:
        node.id = names.get(node.id, node.id)
    return ast.unparse(Rewrite(rng).visit(tree) if how == "rewritten" else tree)


def read_class(course: Course, name: str) -> dict[str, Work]:
    assignment, found = load_assignment(course, name), {}
    for student in course.students(name):
        try:
            found[student] = read_submission(course.folder("submitted", name, student), assignment).notebooks
        except NotGradable:
            continue
    return found


def plant(course: Course, name: str, rng: random.Random) -> dict[Pair, str]:
    """One student in ten, and at least one for each disguise, has their work replaced by a copy of a classmate's."""
    works, masters = read_class(course, name), load_assignment(course, name).masters
    given = {cell.released for master in masters for cell in master.cells}
    code = "\n".join(cell.released for master in masters for cell in master.cells if cell.cell_type == "code")
    chosen = rng.sample(sorted(works), 2 * len(DISGUISES) * max(1, len(works) // (10 * len(DISGUISES))))
    planted = {}
    for source, copier, how in zip(chosen[::2], chosen[1::2], itertools.cycle(DISGUISES), strict=False):
        work = copy.deepcopy(works[source])
        for notebook, content in work.items():
            for cell in content["cells"]:
                del cell["id"]  # which would give every copy away
                if cell["source"] not in given and role_of(cell["metadata"], cell["cell_type"]) != "test":
                    cell["source"] = disguised(cell, how, code, rng)
            if how == "half":
                content["cells"] = _every_other(content["cells"], works[copier][notebook]["cells"])
        shutil.rmtree(course.folder("submitted", name, copier))
        hand_in(course, name, copier, work)
        planted[frozenset((source, copier))] = how
    return planted


def _every_other(copied: list[Cell], own: list[Cell]) -> list[Cell]:
    """Answers from each in turn, with the cells below them."""

    def numbered(cells: list[Cell]) -> list[tuple[int, Cell]]:
        answers = (role_of(cell["metadata"], cell["cell_type"]) in ("answer", "written") for cell in cells)
        return list(zip(itertools.accumulate(answers), cells, strict=True))

    mixed = [each for each in numbered(copied) if each[0] % 2] + [each for each in numbered(own) if not each[0] % 2]
    return [cell for _, cell in sorted(mixed, key=lambda each: each[0])]


def by_mercer(course: Course, name: str) -> set[Pair]:
    return {
        frozenset(pair)
        for group in find_similar(course, name).groups
        for pair in itertools.combinations(group.students, 2)
    }


def by_copydetect(course: Course, name: str, folder: Path) -> dict[Pair, float]:
    """Each pair's score, with its default settings. It gets the code cells, and the release as boilerplate."""
    from copydetect import CodeFingerprint, compare_files

    def fingerprint(cells: list[Cell], boilerplate: list[int]) -> CodeFingerprint:
        code = "\n".join(cell["source"] for cell in cells if cell["cell_type"] == "code")
        (path := folder / "work.py").write_text(code, "utf-8")
        return CodeFingerprint(str(path), 25, 1, boilerplate)

    released = [cell for master in load_assignment(course, name).masters for cell in master.notebook()["cells"]]
    boilerplate = list(fingerprint(released, []).hashes)
    prints = {
        student: fingerprint([cell for notebook in work.values() for cell in notebook["cells"]], boilerplate)
        for student, work in read_class(course, name).items()
    }
    return {
        frozenset((a, b)): max(compare_files(prints[a], prints[b])[1]) for a, b in itertools.combinations(prints, 2)
    }


def compare(course: Course, names: list[str], folder: Path, rng: random.Random) -> None:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for name in names:
        planted = plant(course, name, rng)
        scores = by_copydetect(course, name, folder)
        highest_other = max(score for pair, score in scores.items() if pair not in planted)
        for row, named in {
            "In the class": set(scores),
            "mercer similar": by_mercer(course, name),
            "copydetect, by default": {pair for pair, score in scores.items() if score > COPYDETECT_SHOWS},
            "copydetect, cut above every other pair": {pair for pair, score in scores.items() if score > highest_other},
        }.items():
            counts[row].update(planted.get(pair, "other pairs") for pair in named)
    columns = (*DISGUISES, "other pairs")
    print(f"{'':40}", *(f"{column:>12}" for column in columns))
    for row, count in counts.items():
        print(f"{row:40}", *(f"{count[column]:12}" for column in columns))


def cost(folder: Path, sizes: list[int], rng: random.Random) -> None:
    for students in sorted(sizes):
        course = made_up_class(folder / str(students), students, rng)
        start = time.process_time()
        found = find_similar(course, NAME)
        seconds, memory = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        named = sum(len(group.students) for group in found.groups) + len(found.like_the_master)
        each = 1000 * seconds / students
        print(f"{students} students: {seconds:.1f} CPU-s, {each:.1f} ms each, {memory} MB, {named} named")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("course", nargs="?", type=Path)
    parser.add_argument("assignments", nargs="*")
    parser.add_argument("--students", type=int, default=200)
    parser.add_argument("--cost", type=int, nargs="+", metavar="STUDENTS")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = random.Random(options.seed)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if options.cost:
            cost(folder, options.cost, rng)
        elif options.course:
            course = load_course(shutil.copytree(options.course, folder / "course"))
            if not course.folder("submitted", "any").is_relative_to(folder.resolve()):
                parser.error(
                    "the course's configuration keeps submissions outside its folder, where they would be changed"
                )
            compare(course, options.assignments or course.assignments(), folder, rng)
        else:
            compare(made_up_class(folder / "course", options.students, rng), [NAME], folder, rng)


if __name__ == "__main__":
    main()
