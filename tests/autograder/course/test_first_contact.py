"""Other people's courses, as they are committed."""

import base64
import json

import pytest

from mercer.authoring.release import release
from mercer.base.errors import MercerError
from mercer.course.config import load_course
from mercer.course.load import assemble, prepare
from mercer.course.options import unheeded_options
from mercer.intake import read_submission, rebuild
from support import answer, cell, fill, find, locked, make_course, notebook, plain_test, save, text, written


@pytest.mark.parametrize("version", [None, 1, 2])
def test_masters_of_older_schemas_are_read(mark, version):
    cells = [answer("a", "x = 1"), plain_test("a-1", "assert x == 1", 2)]
    for each in cells:
        flags = each["metadata"]["nbgrader"]
        del flags["task"], flags["schema_version"]
        flags |= {"schema_version": version} if version else {}
    assert mark(cells, a="x = 1")["a-1"].score == 2


@pytest.mark.parametrize(("grade_id", "cause"), [("a", "Duplicate grade id: a"), ("", "grade_id is empty")])
def test_a_master_with_faulty_metadata_is_refused_with_the_cause_alone(tmp_path, capsys, grade_id, cause):
    faulty = answer("b", "y = 2")
    faulty["metadata"]["nbgrader"]["grade_id"] = grade_id
    course = load_course(make_course(tmp_path, answer("a", "x = 1"), faulty))
    with pytest.raises(MercerError, match=cause):
        prepare(course, "hw")
    assert capsys.readouterr().err == ""


def test_a_picture_in_a_solution_is_not_released(tmp_path):
    secret, given = (base64.b64encode(each).decode() for each in (b"the model answer", b"the question"))
    source = "![](attachment:the%20task.png)\n### BEGIN SOLUTION\n![](attachment:key.png)\n### END SOLUTION"
    attachments = {"key.png": {"image/png": secret}, "the task.png": {"image/png": given}}
    release(load_course(make_course(tmp_path, written("why", source) | {"attachments": attachments})), "hw")
    released = (tmp_path / "release/hw/hw.ipynb").read_text()
    assert given in released and secret not in released


@pytest.mark.parametrize("root", ["/home/nobody/course", "empty"])
def test_a_stale_root_is_named(tmp_path, root):
    (tmp_path / "empty").mkdir()
    make_course(tmp_path, answer("a", "x = 1"), config=f"c.CourseDirectory.root = {root!r}")
    with pytest.raises(MercerError, match=r"c\.CourseDirectory\.root"):
        load_course(tmp_path).assignments()


def test_each_option_that_is_not_honoured_is_named(tmp_path):
    config = "import mercer\nmercer.configure(c)\nc.Execute.timeout = 9\nc.Execute.allow_errors = True\n"
    assert list(unheeded_options(load_course(make_course(tmp_path, config=config)))) == []
    config += "c.Execute.kernel_name = 'other'\nc.CourseDirectory.max_file_size = 5"
    [notice] = unheeded_options(load_course(make_course(tmp_path, config=config)))
    assert "c.Execute.kernel_name, c.CourseDirectory.max_file_size" in notice


@pytest.mark.parametrize(("copy", "wanted"), [("print(2)", "print(2)"), ("one = 11", "# YOUR CODE")])
def test_an_answer_in_a_copied_cell_belongs_to_its_heading(tmp_path, copy, wanted):
    cells = [
        text("# One"),
        answer("a", "one = 1"),
        plain_test("a-1", "assert one"),
        text("# Two"),
        answer("b", "print(2)"),
    ]
    [prepared] = prepare(load_course(make_course(tmp_path, *cells)), "hw")
    work = fill(json.loads(json.dumps(prepared.released)), a="one = 1")
    work["cells"][4] = work["cells"][1] | {"id": "copy", "source": copy}
    rebuilt, _ = rebuild(prepared.master, work)
    assert find(rebuilt, "a")["source"] == "one = 1" and find(rebuilt, "b")["source"].startswith(wanted)


def test_a_file_with_a_masters_name_is_that_masters(tmp_path):
    head = [cell("# Week 3"), locked("setup", "import math"), cell("# Run every cell before you hand in")]
    ideas = [cell(f"# try idea {n} here") for n in range(3)]
    make_course(tmp_path, *head, answer("a", "a = 1"), plain_test("t", "assert a == 1"))
    save(
        tmp_path / "source/hw/more.ipynb",
        notebook(*head, answer("a", "b = 2"), plain_test("t", "assert b == 2"), *ideas),
    )
    first, second = prepared = prepare(course := load_course(tmp_path), "hw")
    save(tmp_path / "in/hw.ipynb", fill(first.released, a="a = 1"))
    work = fill(second.released, a="b = 2")
    for each in work["cells"][5:]:
        each["source"] = "print(1)"
    save(tmp_path / "in/more.ipynb", work)
    notebooks = read_submission(tmp_path / "in", assemble(course, "hw", prepared)).notebooks
    assert {name: find(each, "a")["source"] for name, each in notebooks.items()} == {"hw": "a = 1", "more": "b = 2"}


@pytest.mark.e2e
def test_a_master_may_run_its_sibling(tmp_path, grade_class):
    make_course(tmp_path, locked("load", "%run lib.ipynb"), plain_test("t", "assert twice(2) == 4"))
    save(tmp_path / "source/hw/lib.ipynb", notebook(answer("a", "def twice(v): return 2 * v")))
    release(course := load_course(tmp_path), "hw")
    main, library = (each.released for each in prepare(course, "hw"))
    for student, code in {"right": "twice = lambda v: v + v", "wrong": "twice = abs"}.items():
        save(tmp_path / f"submitted/{student}/hw/hw.ipynb", main)
        save(tmp_path / f"submitted/{student}/hw/lib.ipynb", fill(library, a=code))
    results = grade_class(tmp_path)[1]
    assert [(each.tests[0].score, each.tests[0].judged) for each in results.values()] == [(1, True), (0, True)]
