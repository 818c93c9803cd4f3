"""What a student needs: the released notebooks, the code of the self-checks, and a workflow."""

from collections.abc import Sequence

from mercer.base.errors import MercerError
from mercer.course.config import Course
from mercer.course.load import assemble, prepare
from mercer.course.released import release_problems
from mercer.package.archive import lines, template
from mercer.package.requirements import requirements
from mercer.package.wheel import build_wheel


def student_package(course: Course, names: Sequence[str], more: Sequence[str] = ()) -> dict[str, bytes]:
    handouts = {}
    for name in names:
        prepared, folder = prepare(course, name), course.folder("release", name)
        if problems := list(release_problems(course, assemble(course, name, prepared), prepared)):
            raise MercerError(f"{name} cannot go to students: {' '.join(problems)}")
        for file, path in course.files_by_name(folder).items():
            handouts[f"assignments/{name}/{file}"] = path.read_bytes()
    wheel, first = build_wheel(), next(name for name in handouts if name.endswith(".ipynb"))
    colab = " ".join(["lark", *(f'"{each}"' for each in more)])
    return {
        "README.md": template("student-readme.md", wheel=wheel.name, notebook=first, libraries=colab),
        "requirements.txt": requirements(wheel, "wheels", more, pin=False),
        f"wheels/{wheel.name}": wheel.data,
        ".github/workflows/check.yml": template("student.yml"),
        ".gitignore": lines(".venv/", ".ipynb_checkpoints/", ".pytest_cache/", "__pycache__/"),
    } | handouts
