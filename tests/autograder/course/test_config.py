import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from mercer.base.errors import MercerError
from mercer.base.names import bound_names, read_names
from mercer.course.config import load_course
from mercer_checks.cell_source import parse
from support import answer, make_course


@pytest.mark.parametrize(
    ("config", "seconds"),
    [
        ("", 30),
        ("c.ExecutePreprocessor.timeout = 5", 5),
        ("c.Execute.timeout = 7\nc.ExecutePreprocessor.timeout = 5", 7),
    ],
)
def test_nbgraders_timeout_is_the_limit_of_a_cell(tmp_path, config, seconds):
    assert load_course(make_course(tmp_path, config=config)).settings.cell_seconds == seconds


@pytest.mark.parametrize(
    ("config", "says"),
    [
        ("c.Mercer.memory = 5", "c.Mercer.memory is not a setting"),
        ("c.Mercer.memory_mb = '2G'", "must be a positive number"),
        ("c.Mercer.readable = '/data'", "must be a list of strings"),
        ("c.Mercer.execution = 'docker'", "one of auto, forked, kernel"),
        ("c.Execute.timeout = ", "cannot be loaded: SyntaxError"),
    ],
)
def test_a_bad_configuration_names_its_fault(tmp_path, config, says):
    with pytest.raises(MercerError, match=says):
        load_course(make_course(tmp_path, config=config))


def test_an_assignment_is_found_by_name_or_folder_and_a_slip_gets_advice(tmp_path):
    course = load_course(make_course(tmp_path, answer("a", "x = 1"), name="02_psd"))
    assert course.assignments() == course.assignments("source/02_psd/") == ["02_psd"]
    with pytest.raises(MercerError, match="Did you mean 02_psd"):
        course.assignments("02-psd")
    with pytest.raises(MercerError, match="mercer init"):
        load_course(tmp_path / "source").assignments()


def test_only_global_names_count():
    source = (
        "%time a, b = [i for i in rows], {k: 1 for k in c}\n!ls\nimport os\ndef f(p):\n    global g\n    g = q = p + r"
    )
    assert bound_names(source) == {"a", "b", "os", "f", "g"}
    assert read_names(source) == {"rows", "c", "r"}


def test_cells_can_be_parsed_in_several_threads_at_once():
    class Garbage:
        def __del__(self):
            time.sleep(0.0001)  # the collector calls this in the middle of a parse, and another thread takes over

    def count(depth):
        for _ in range(20):
            garbage = Garbage()
            garbage.cycle = garbage
        return count(depth - 1) if depth else len(parse("x = [1, (2, f(3))]\n" * 100).body)

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(count, [0, 1, 2] * 20)) == {100}
