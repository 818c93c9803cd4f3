import random

import pytest

from damage import WRONG, damaged, solve, spread, zipped
from instructor import mark, rows
from support import fill, mercer

NAMES = ("Test", "Tëst", "Тест", "测试", "اختبار", "परीक्षण")
FILE_NAMES = ("hw.ipynb", "hw (1).ipynb", "hw-2.ipynb", "Copy of hw.ipynb.json")


@pytest.mark.e2e
def test_three_commands_take_300_students_from_the_zip_to_canvas(root, template):
    rng = random.Random(0)
    roster = ["Student,ID,SIS User ID,SIS Login ID,Section,hw (5)", "    Points Possible,,,,,33.00"]
    files, expected = {}, {}
    for n in range(300):
        name, student = NAMES[n % len(NAMES)], f"s{n:03}"
        roster.append(f'"{name}, Student",{1000 + n},{n},{student},A,')
        content, score = solve(template[1], rng.sample(sorted(WRONG), rng.randrange(3)))
        explains, late = n % 20 == 0, n % 50 == 1
        content = fill(content, **{} if explains else {"why": "YOUR ANSWER HERE"})
        data, steps = damaged(content, rng, edits=int(n % 3 == 0))
        file_name = rng.choice(FILE_NAMES)
        if n % 30 == 2:
            data, file_name = zipped({f"my work/{file_name}": data, "__MACOSX/._x": b""}), "work.zip"
        if n % 60 == 4:
            data = data[: len(data) // 2]
        if n % 60 != 5:
            files[f"{name.lower()}student{'_LATE' * late}_{1000 + n}_{5000 + n}_{file_name}"] = data
        pending = n % 60 in (4, 5) or (explains and n > 0)
        # A note beside an empty written answer may be that answer, and then a person has to look.
        either = {""} if "add_own_cell" in steps else set()
        expected[student] = {"" if pending else "0" if late else str(score + 2 * (n == 0))} | either
    spread(root, {"submissions.zip": zipped(files), "canvas.csv": "\n".join(roster).encode()})

    said = mercer("collect", "hw", "submissions.zip", "--roster", "canvas.csv", "--due", "2030-04-01 12:00", cwd=root)
    assert all(part in said.stdout for part in ("Collected 295", "Late (6)", "Missing (5)"))
    mercer("grade", "--jobs", 2, cwd=root, expect=1)
    mark(root, "s000", "why", 2)
    mercer("export", "--into", "canvas.csv", cwd=root, expect=1)

    found = {row["SIS Login ID"]: row["hw (5)"] for row in rows(root / "canvas-filled.csv")[1:]}
    assert expected.keys() - found.keys() == {f"s{n:03}" for n in range(5, 300, 60)}  # the missing have no row
    assert {student: found[student] for student in found if found[student] not in expected[student]} == {}
    assert sum(map(bool, found.values())) > 270
    mercer("report", cwd=root)
    assert len(list(root.glob("feedback/*/hw/hw.html"))) == 295
