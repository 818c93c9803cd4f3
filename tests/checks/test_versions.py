import hashlib

import numpy as np
import pytest
import sympy as sp

from mercer_checks.versions import Version, show_problem


def test_an_id_gives_the_seed_that_the_manual_promises_for_ever():
    assert Version("ab1234", "salt").seed("rings") == int(
        hashlib.sha256(b'["salt", "ab1234", "rings"]').hexdigest()[:8], 16
    )
    assert Version("Иван", "salt").seed("x") == int(
        hashlib.sha256(rb'["salt", "\u0438\u0432\u0430\u043d", "x"]').hexdigest()[:8], 16
    )
    assert Version("ab1234", "salt").pick("rings", None, range(1000)) == Version("ab1234", "salt").seed("rings") % 1000


@pytest.mark.parametrize(("typed", "meant"), [(" AB12\n", "ab12"), ("ＡＢ１２", "ab12"), (1234, "1234")])
def test_the_way_an_id_is_typed_does_not_matter(typed, meant):
    assert Version(typed, "salt") == Version(meant, "salt")


def test_only_the_common_version_has_the_common_numbers():
    assert [Version(*each).pick("a", 0, [1, 2]) for each in (("", "salt"), (" ", "salt"), ("ab12", ""))] == [0, 0, 0]
    picks = {tuple(Version(str(n), salt).pick(name, 0, [1, 2]) for name in "ab" for salt in "st") for n in range(200)}
    assert len(picks) == 16 and not any(0 in each for each in picks)


def test_slips_are_named():
    with pytest.raises(TypeError, match="between quotes"):
        Version(None, "salt")
    with pytest.raises(TypeError, match="no fixed order"):
        Version("", "salt").pick("a", "x", {"y", "z"})


def test_a_problem_is_typeset(capsys):
    show_problem(r"$@K, @p, \frac{@{a}}{@b}$ @@", K=np.eye(2), p=(-1, 0.5), a=sp.sqrt(2), b="n")
    matrix = r"\begin{pmatrix} 1 & 0 \\ 0 & 1 \end{pmatrix}"
    assert capsys.readouterr().out == rf"${matrix}, \left(-1, 0.5\right), \frac{{\sqrt{{2}}}}{{n}}$ @" + "\n"
