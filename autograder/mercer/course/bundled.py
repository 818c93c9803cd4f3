"""The course that comes with Mercer: a checkout's own, or the data that the wheel carries beside the packages."""

from pathlib import Path

import mercer

DATA_FOLDER = "mercer_course"


def bundled_root() -> Path | None:
    """None in a student's installation, which has the code alone."""
    source_root = Path(mercer.__file__).resolve().parent.parent
    places = [source_root / DATA_FOLDER, *([source_root.parent] if source_root.name == "autograder" else [])]
    return next((place for place in places if (place / "solutions").is_dir()), None)
