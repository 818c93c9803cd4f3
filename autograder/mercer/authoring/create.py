"""A new course folder, from the bundled course."""

import shutil
from collections.abc import Collection
from pathlib import Path

from mercer.authoring.salting import release_with_salt
from mercer.base.errors import MercerError
from mercer.base.installation import bundled_root
from mercer.course.config import CONFIG_FILE, Course, load_course
from mercer.course.versions import new_salt
from mercer.package.workflow import write_workflow

GITIGNORE = """\
# Students' work and marks.
/gradebook.db*
/.mercer.lock
/autograded/
/feedback/
/reports/
/superseded/
/results/
/grades*.csv
# What `mercer package` builds.
/dist/
.ipynb_checkpoints/
"""


def create_course(folder: Path, only: Collection[str] = ()) -> Course:
    """Copy out the bundled assignments, or `only` some, and release them."""
    if (root := bundled_root()) is None:
        raise MercerError("This installation is a student's: it has the checks, but not the course.")
    if folder.exists() and (not folder.is_dir() or any(not path.name.startswith(".") for path in folder.iterdir())):
        raise MercerError(f"{folder} is not an empty folder. Choose a new one; nothing has been changed.")

    def left_out(parent: str, names: list[str]) -> list[str]:
        has_choice = only and Path(parent).name == "solutions"
        return [".ipynb_checkpoints", "__pycache__", *(n for n in names if has_choice and n.split(".")[0] not in only)]

    shutil.copytree(root / "solutions", folder / "solutions", ignore=left_out, copy_function=shutil.copyfile)
    shutil.copyfile(root / CONFIG_FILE, folder / CONFIG_FILE)
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text(GITIGNORE)
    write_workflow(folder)
    course = load_course(folder)
    release_with_salt(course, course.assignments(), new_salt())
    return course
