import json
import random

import pytest

import damage
from damage import CELLS, RIGHT, WRONG, damaged, solve
from mercer.base.errors import NotGradable
from mercer.intake import read_notebook, rebuild
from support import answer, cell, fill, find, locked, notebook, plain_test, text, written


@pytest.fixture
def mend(assignment, valid):
    def mend(content, assignment=assignment):
        rebuilt, repairs = rebuild(assignment.masters[0], read_notebook(json.dumps(content).encode(), "hw")[0])
        valid(rebuilt, assignment)
        return rebuilt, repairs

    return mend


def position(content, grade_id):
    return content["cells"].index(find(content, grade_id))


def sources(content):
    return [each["source"] for each in content["cells"]]


def test_undamaged_work_has_no_repairs_and_gets_its_hidden_tests(mend, released, solved, earned):
    solved["cells"].insert(5, cell("print(norm((1, 2)))", tags=["skip-execution"]))
    rebuilt, repairs = mend(solved)
    assert (earned(rebuilt), repairs) == (31, [])
    assert "norm((8, 15))" in find(rebuilt, "norm-large")["source"]
    assert rebuilt["cells"][5]["source"] == "print(norm((1, 2)))"
    assert (earned(mend(released)[0]), mend(released)[1]) == (0, [])


@pytest.mark.parametrize(("edits", "trials"), [(1, 500), (2, 2000), (3, 1000)])
@pytest.mark.e2e
def test_damage_that_keeps_the_answers_keeps_the_score(assignment, released, earned, valid, edits, trials):
    for seed in range(trials):
        rng = random.Random(seed)
        content, score = solve(released, rng.sample(sorted(WRONG), rng.randrange(3)))
        data, steps = damaged(content, rng, edits)
        rebuilt, _ = rebuild(assignment.masters[0], read_notebook(data, "hw")[0])
        assert earned(rebuilt) == score, (seed, steps)
        assert find(rebuilt, "why")["source"] != "YOUR ANSWER HERE", (seed, steps)
        assert all(part in "".join(sources(rebuilt)) for part in RIGHT["why"].split("\n")), (seed, steps)
        if seed % 20 == 0:
            valid(rebuilt, assignment)


def test_no_damage_earns_a_blank_notebook_anything(assignment, released, earned):
    for seed in range(200):
        data, steps = damaged(released, random.Random(seed))
        assert earned(rebuild(assignment.masters[0], read_notebook(data, "hw")[0])[0]) == 0, (seed, steps)


def test_a_deleted_test_is_restored_and_listed(mend, solved):
    del solved["cells"][position(solved, "total-value")]
    assert mend(solved)[1] == ["added the test cell total-value, which was not in the notebook"]


def test_an_edit_to_a_test_or_to_given_data_does_not_count(mend, solved, earned):
    cheat = fill(solved, setup="points = [(3, 4), (5, 12)]\nscale = 1", count="count = 3", **{"count-value": "pass"})
    rebuilt, repairs = mend(cheat)
    assert earned(rebuilt) == 23
    assert "restored the edited locked cell setup" in repairs


@pytest.mark.parametrize("host", ["count-value", "setup", "total"])
@pytest.mark.parametrize("form", ["{given}\ncount = len(points)", "count = 2\n{given}"])
def test_an_answer_typed_into_another_cell_counts(mend, released, solved, earned, host, form):
    typed = form.format(given=find(solved, host)["source"])
    assert earned(mend(fill(solved, count=find(released, "count")["source"], **{host: typed}))[0]) == 31


def test_no_break_spaces_are_mended_in_code_but_not_in_its_strings(mend, solved, earned):
    pasted = fill(solved, norm=RIGHT["norm"].replace(" ", "\u00a0"), count="count = len('a\u00a0b'.split(' ')) + 1")
    assert earned(mend(pasted)[0]) == 31


def test_an_import_added_to_a_locked_cell_is_kept(mend, solved, earned):
    setup = "import operator\n" + find(solved, "setup")["source"]
    assert earned(mend(fill(solved, setup=setup, count="count = operator.add(1, 1)"))[0]) == 31


def test_an_answer_moved_up_for_another_to_use_stays_above_it(mend, solved, earned):
    content = fill(solved, total="total = 18 * count")
    content["cells"].insert(3, content["cells"].pop(position(content, "count")))
    assert earned(mend(content)[0]) == 31


def test_a_copy_below_the_test_is_an_experiment(mend, solved, earned):
    solved["cells"].append(find(fill(solved, count="count = 99"), "count"))
    rebuilt, _ = mend(solved)
    assert (earned(rebuilt), find(rebuilt, "count")["source"]) == (31, RIGHT["count"])
    assert sources(rebuilt)[-1] == "count = 99"


def test_a_blank_notebook_pasted_after_the_solved_one_changes_nothing(mend, released, solved, earned):
    solved["cells"] += released["cells"]
    assert earned(mend(solved)[0]) == 31


@pytest.mark.parametrize("form", ["My answer:\n\n{}\n\nI think.", "Like so:\n```python\n{}\n```\nDone.", "{}"])
@pytest.mark.parametrize("name", ["norm", "count"])
def test_an_answer_written_in_a_text_cell_counts_and_is_listed(mend, released, solved, earned, name, form):
    content = fill(solved, **{name: find(released, name)["source"]})
    content["cells"].insert(position(content, name), text(form.format(RIGHT[name])))
    rebuilt, repairs = mend(content)
    assert (earned(rebuilt), find(rebuilt, name)["source"]) == (31, RIGHT[name])
    assert f"took the answer to {name} from a cell of text" in repairs


def test_a_stray_stub_below_the_answer_does_not_undo_it(mend, released, solved, earned):
    solved["cells"].insert(position(solved, "norm") + 1, cell(find(released, "norm")["source"]))
    assert earned(mend(solved)[0]) == 31


@pytest.mark.parametrize("kind", ["markdown", "raw"])
def test_an_answer_made_into_text_and_split_is_joined(mend, solved, earned, kind):
    head, rest = RIGHT["total"].split("\n", 1)
    find(solved, "total").update(source=head, cell_type=kind)
    solved["cells"].insert(position(solved, "total") + 1, cell(rest, kind))
    assert earned(mend(solved)[0]) == 31


def test_the_head_of_an_answer_merged_into_its_question_is_joined(mend, solved, earned):
    head, body = RIGHT["norm"].split("\n", 1)
    solved["cells"][position(solved, "norm") - 1]["source"] += f"\n\n{head}"
    solved["cells"][position(solved, "norm")] = cell(body)
    assert earned(mend(solved)[0]) == 31


def test_the_tail_of_an_answer_merged_into_the_next_goes_back(mend, solved, earned):
    head, tail = RIGHT["total"].rsplit("\n", 1)
    rebuilt, repairs = mend(fill(solved, total=head, count=f"{tail}\n\n{RIGHT['count']}"))
    assert (earned(rebuilt), repairs) == (31, ["joined the parts of the split answer cell total"])


def test_prose_merged_into_given_code_spoils_neither(mend, solved, earned):
    del solved["cells"][position(solved, "why")]
    solved["cells"][1]["source"] += f"\n\n{RIGHT['why']}"
    rebuilt, _ = mend(solved)
    assert earned(rebuilt) == 31
    assert "may be in one of the student's own cells" in find(rebuilt, "why")["source"]


def test_a_note_never_replaces_an_answer(mend, solved, earned):
    content = fill(solved, count="count = 3")
    content["cells"].insert(position(content, "count"), text("Or perhaps:\n\ncount = 2"))
    assert (earned(mend(content)[0]), mend(content)[1]) == (23, [])


def test_an_example_in_the_given_text_is_not_an_answer(mend, release, earned):
    example = "For instance:\n\n```python\nx = 1\n```"
    assignment, content = release(text(example), answer("x", "x = 2"), plain_test("x-1", "assert x > 0"))
    content["cells"][0]["source"] = f"{example}\n\nI do not get this."
    assert earned(mend(content, assignment)[0]) == 0


def test_the_question_pasted_into_its_answer_is_taken_out(mend, solved, earned):
    rebuilt, repairs = mend(fill(solved, total=f"{CELLS[7]['source']}\n\n{RIGHT['total']}"))
    assert (earned(rebuilt), repairs) == (31, ["took the assignment's own text out of the answer cell total"])


def test_a_written_answer_typed_into_a_test_is_left_to_the_marker(mend, solved):
    content = fill(solved, **{"norm-small": "It is a root, you see.\n\n" + find(solved, "norm-small")["source"]})
    del content["cells"][position(content, "why")]
    assert "may be in one of the student's own cells" in find(mend(content)[0], "why")["source"]


def test_a_written_answer_beside_its_untouched_cell_reaches_the_marker(mend, solved):
    content = fill(solved, why="YOUR ANSWER HERE")
    content["cells"].insert(position(content, "why") + 1, text("Because of the root."))
    assert find(mend(content)[0], "why")["source"] == "Because of the root."


def test_written_answers_that_cannot_be_told_apart_are_both_shown(mend, release):
    assignment, content = release(CELLS[0], CELLS[3], written("one", "a"), written("two", "b"))
    content["cells"][2:] = [text("First this, then that.")]
    rebuilt, repairs = mend(content, assignment)
    assert sources(rebuilt)[2:] == ["First this, then that."] * 2
    assert any("could not tell" in repair for repair in repairs)


def test_a_fresh_notebook_with_only_the_answers_is_graded(mend, earned):
    code = [source for name, source in RIGHT.items() if name != "why"]
    assert earned(mend(notebook(*map(cell, code)))[0]) == 31
    assert earned(mend(notebook(cell("\n\n".join(code))))[0]) == 31


def test_work_from_before_the_tests_changed_has_no_old_test_in_it(mend, release, solved, earned):
    changed = {"total-value": plain_test("total-value", "assert total > 30", 4)}
    cells = [changed.get(each.get("id"), each) for each in CELLS if each.get("id") != "count-value"]
    assignment, _ = release(*cells, plain_test("squares-type", "assert type(squares) is list", 32))
    rebuilt, repairs = mend(solved, assignment)
    assert earned(rebuilt) == 31 - 8 + 32
    assert not {"assert count == 2", "assert total == 36"} & set(sources(rebuilt))
    assert len(repairs) == 1


@pytest.mark.parametrize("save", [lambda cells, rng: None, damage.lose_metadata, damage.lose_both])
@pytest.mark.parametrize("names", [("area", "area-value"), ("count", "count-value")], ids=["own ids", "same ids"])
def test_another_assignment_is_refused(mend, release, save, names):
    other = [
        text("# Circles"),
        locked("setup", "r = 2"),
        answer(names[0], "a = 1"),
        plain_test(names[1], "assert a > r"),
    ]
    content = fill(release(*other, answer("b", "b = 1"), plain_test("b-1", "assert b"))[1], **{names[0]: "a = 12"})
    save(content["cells"], None)
    with pytest.raises(NotGradable, match="not the assignment hw"):
        mend(content)


def test_a_conflict_inside_an_answer_is_for_a_person(mend, solved):
    with pytest.raises(NotGradable, match="count holds an unresolved git"):
        mend(fill(solved, count="<<<<<<< local\ncount = 2\n=======\ncount = 3\n>>>>>>> remote"))


def test_a_notebook_with_no_cells_is_not_a_zero(mend):
    with pytest.raises(NotGradable, match="no cells"):
        mend(notebook())
