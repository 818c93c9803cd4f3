import contextlib

import nbformat
import pytest

from support import ROOT

NAMES = ["01_feature_maps", "02_psd", "03_closure", "04_rbf_taylor", "05_dual_kkt"]


def cells_of(name):
    return nbformat.read(ROOT / "solutions" / name / f"{name}.ipynb", 4).cells


def picture_outputs(cells, capfd, spoil=lambda value: value):
    """What each picture cell prints, after `spoil` has had its way with every name that an answer cell binds."""
    namespace, printed = {}, []
    for cell in cells:
        tags = cell.metadata.get("tags", [])
        if cell.cell_type != "code" or "mercer-judged" in tags:
            continue
        before = set(namespace)
        capfd.readouterr()
        exec(cell.source, namespace)
        if "mercer-picture" in tags:
            out, err = capfd.readouterr()
            assert not err
            printed.append(out)
        elif cell.metadata.nbgrader.solution and cell.metadata.nbgrader.grade_id != "student_id":
            for name in set(namespace) - before:
                with contextlib.suppress(NameError):
                    namespace[name] = spoil(namespace.pop(name))
    return printed


def undefined(value):
    raise NameError


@pytest.mark.parametrize("name", NAMES)
def test_the_solution_is_drawn(name, capfd):
    printed = picture_outputs(cells_of(name), capfd)
    assert len(printed) >= 3
    assert all(text.startswith("[") for text in printed)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("spoil", "says"), [(undefined, "No answer yet"), (lambda _: "(", "Your answer cannot")])
def test_a_missing_or_malformed_answer_is_excused(name, spoil, says, capfd):
    cells = [cell for cell in cells_of(name) if cell.id != "picture_nearest"]  # that one shows no answer
    assert all(text.startswith(says) for text in picture_outputs(cells, capfd, spoil))
