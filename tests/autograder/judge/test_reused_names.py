"""A data course uses `df` from first to last, and its students overwrite what they were given."""

from support import answer, cell, locked, plain_test


def hidden(code):
    return f"### BEGIN HIDDEN TESTS\n{code}\n### END HIDDEN TESTS"


TIPS = [
    locked(
        "data", "import pandas as pd\ndf = pd.DataFrame({'bill': [10, 20, 50], 'tip': [1.0, 4, 5], 'n': [2, 3, 6]})"
    ),
    answer("first", "df = df.drop(columns='bill').assign(bill=df.bill)"),
    plain_test("first-right", "assert len(df) == 3"),
    cell("df = pd.DataFrame({'bill': [10, 20, 50], 'tip': [1.0, 4, 5], 'n': [2, 3, 6]})"),
    answer("share", "df['share'] = df.tip / df.bill"),
    plain_test("share-right", "assert df['share'].tolist() == [0.1, 0.2, 0.1]"),
    cell("df = df[df['n'] <= 4]"),
    answer("mean", "mean = df.tip.mean()"),
    plain_test("mean-right", "assert mean == df.tip.mean()"),
]
RIGHT = {"first": "pass", "share": "df['share'] = df.tip / df.bill", "mean": "mean = df.tip.mean()"}


def test_a_given_cell_does_not_make_a_spoilt_column_the_judges(mark):
    assert {test.status for test in mark(TIPS, **RIGHT).values()} == {"passed"}
    tests = mark(TIPS, **RIGHT | {"share": "df['tip'] = df['share'] = df.tip / df.bill"})
    assert (tests["share-right"].status, tests["mean-right"].status) == ("passed", "undecided")


def test_an_answer_that_changes_a_table_in_place_is_not_told_anothers_error(mark):
    message = mark(TIPS, **RIGHT | {"first": "df.haed()", "share": "df['share'] = df.tip"})["share-right"].message
    assert "The test failed" in message and "haed" not in message


def test_a_skipped_exercise_is_told_so_though_its_name_has_a_value(mark):
    cells = [answer("a", "result = 1"), answer("b", "result = 2"), plain_test("b-right", "assert result == 2")]
    assert "holds no work" in mark(cells, a="result = 1")["b-right"].message


def test_a_hidden_part_that_breaks_on_the_students_own_variable_costs_no_mark(mark):
    cells = [
        locked("setup", "import statistics as stats"),
        answer("middle", "middle = 2"),
        plain_test("middle-right", hidden("assert middle == stats.median([1, 2, 9])")),
    ]
    test = mark(cells, middle="stats = [1, 2, 9]\nmiddle = stats[1]")["middle-right"]
    assert (test.status, test.score) == ("undecided", None) and "changed a name" in test.message
    assert mark(cells, middle="stats = [1, 2, 9]\nmiddle = stats[2]")["middle-right"].status == "failed"
