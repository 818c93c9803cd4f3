import gzip
import io
import json
import subprocess
import sys
import tarfile
from dataclasses import replace

import pytest

from damage import RIGHT, as_bytes, spread, zipped
from mercer.base.errors import NotGradable
from mercer.intake import limits, read_submission
from support import answer, fill, find, notebook, plain_test, text


@pytest.fixture
def read(tmp_path, assignment):
    def read(files, assignment=assignment):
        spread(tmp_path, files)
        return read_submission(tmp_path, assignment, [".ipynb_checkpoints", "*.pyc"])

    return read


def test_the_usual_folder_has_no_repairs_and_only_the_students_files(read, solved, tmp_path):
    (tmp_path / "link.py").symlink_to(__file__)
    litter = {"._hw.ipynb": b"x", "__MACOSX/hw.ipynb": b"x", "a.pyc": b"", ".ipynb_checkpoints/hw.ipynb": b"{"}
    got = read({"hw.ipynb": solved, "data/x.csv": b"1", "timestamp.txt": b"2030-01-01", **litter})
    assert (got.files, got.repairs) == ({"data/x.csv": b"1"}, ())


@pytest.mark.parametrize("name", ["hw (1).ipynb", "HW.IPYNB", "hw.ipynb.json", "hw.txt", "hw", "a/b/作业.ipynb"])
def test_a_notebook_is_found_under_any_name(read, solved, earned, name):
    got = read({name: solved})
    assert (earned(got.notebooks["hw"]), got.repairs) == (31, (f"graded {name} as hw.ipynb",))


def test_files_in_nested_archives_lie_beside_the_notebook(read, solved, earned):
    got = read({"work.zip": zipped({"in.zip": zipped({"hw/hw.ipynb": solved, "hw/util.py": b"1", "../../up": b"2"})})})
    assert earned(got.notebooks["hw"]) == 31
    assert got.files == {"util.py": b"1", "work.zip/in.zip/up": b"2"}


def test_a_tar_is_opened_without_its_links(read, solved):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as tar:
        link, entry = tarfile.TarInfo("link"), tarfile.TarInfo("hw.ipynb")
        link.type, link.linkname, entry.size = tarfile.SYMTYPE, "hw.ipynb", len(as_bytes(solved))
        tar.addfile(link)
        tar.addfile(entry, io.BytesIO(as_bytes(solved)))
    got = read({"hw.tar.gz": data.getvalue()})
    assert (find(got.notebooks["hw"], "count")["source"], got.files) == (RIGHT["count"], {})


@pytest.mark.parametrize(("name", "pack"), [("hw.zip", lambda data: zipped({"a": data})), ("hw.tgz", gzip.compress)])
def test_an_archive_that_unpacks_past_the_limit_is_refused(read, monkeypatch, name, pack):
    monkeypatch.setattr(limits, "SUBMISSION_BYTES", limits.MB)
    with pytest.raises(NotGradable, match="over the limit of 1 MB"):
        read({name: pack(bytes(2 * limits.MB))})


@pytest.mark.parametrize("other", ["hw (1).ipynb", "mine/hw.ipynb", ".ipynb_checkpoints/hw-checkpoint.ipynb"])
def test_the_solved_copy_wins_over_a_blank_one(read, released, solved, earned, other):
    assert earned(read({"hw.ipynb": released, other: solved}).notebooks["hw"]) == 31


def test_the_copy_that_holds_all_the_work_wins(read, solved, earned):
    assert earned(read({"hw.ipynb": fill(solved, count=""), "b.ipynb": solved}).notebooks["hw"]) == 31


def test_the_right_name_wins_over_a_backup_and_says_so(read, solved, earned):
    got = read({"hw.ipynb": solved, "hw-Copy1.ipynb": fill(solved, count="count = 3")})
    assert (earned(got.notebooks["hw"]), got.repairs) == (31, ("left aside hw-Copy1.ipynb, another copy",))


@pytest.mark.parametrize(
    "names", [("a.ipynb", "b.ipynb"), ("hw.ipynb", "hw final.ipynb"), ("hw.ipynb", "hw (1).ipynb")]
)
def test_competing_copies_are_for_a_person(read, solved, names):
    with pytest.raises(NotGradable, match="Several notebooks"):
        read({names[0]: solved, names[1]: fill(solved, count="count = 3")})


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("mine.ipynb", b'{"cells": [', "cut short"),
        ("hw.py", b"x = 1", "hw.py"),
        ("w.zip", b"PK\3\4", "cannot be opened"),
    ],
)
def test_a_blank_notebook_is_no_zero_while_the_work_may_be_in_another_file(read, released, name, data, cause):
    with pytest.raises(NotGradable, match=cause):
        read({"hw.ipynb": released, name: data})


def test_a_folder_without_a_notebook_says_what_it_holds(read):
    with pytest.raises(NotGradable, match=r"holds essay\.docx"):
        read({"essay.docx": b"PK\3\4", "timestamp.txt": b""})


@pytest.fixture(scope="module")
def two_parts(release, norms):
    second, content = release(
        text("# Part two"), answer("count", "n = 1"), plain_test("n-1", "assert n == 1"), name="p2"
    )
    return replace(norms[0], masters=norms[0].masters + second.masters), fill(content, count="n = 1")


def test_swapped_names_are_sorted_out_by_content(read, two_parts, solved, earned):
    got = read({"hw.ipynb": two_parts[1], "p2.ipynb": solved}, two_parts[0])
    assert {name: earned(each) for name, each in got.notebooks.items()} == {"hw": 31, "p2": 1}


def test_one_missing_notebook_is_blank_but_an_unreadable_one_is_not(read, two_parts, solved, earned):
    got = read({"hw.ipynb": solved}, two_parts[0])
    assert (earned(got.notebooks["p2"]), got.repairs) == (
        0,
        ("graded p2.ipynb as blank, because it was not submitted",),
    )
    with pytest.raises(NotGradable, match="is empty"):
        read({"second.ipynb": b""}, two_parts[0])


def test_a_single_file_is_read_and_left_as_it_was(tmp_path, assignment, solved, earned):
    (path := tmp_path / "upload.bin").write_bytes(data := json.dumps(solved).encode("utf-16"))
    assert earned(read_submission(path, assignment).notebooks["hw"]) == 31
    assert path.read_bytes() == data


def test_an_unrelated_notebook_beside_the_work_is_harmless(read, solved):
    assert read({"hw.ipynb": solved, "notes.ipynb": notebook(text("Notes"))}).repairs == ()


def test_intake_imports_no_heavy_library():
    code = "import sys, mercer.intake; print({'nbformat', 'nbgrader', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
