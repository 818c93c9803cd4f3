"""Kernels on strings. The test supplies the kernel, as a slow Python function; the checks supply awkward text."""

import itertools
import math
import numbers
import string
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from mercer_checks.answers import NO_RETURN, WRONG_SHAPE, refuse_blank
from mercer_checks.calls import Handle, kind_of
from mercer_checks.checking import CALLING_SECONDS, Unreadable, check
from mercer_checks.maths import misconceptions as known
from mercer_checks.maths.algebra import reading, showing
from mercer_checks.maths.parsing.arithmetic import mp
from mercer_checks.maths.topics.functions import call
from mercer_checks.maths.topics.psd import negative_form
from mercer_checks.verdict import Misconception, Verdict, failed, passed

Kernel = Callable[..., float]

_M = Misconception
LAST_DROPPED = _M("last-ngram-dropped", "Left out the last n-gram", "How many n-grams has a string of length n?")
TAILS = _M(
    "short-tails", "Counted the short pieces at the end", "A slice that runs past the end is silently cut short."
)
PADDED = _M("padded", "Padded the string", "The kernel adds nothing before or after the text.")
REPEATS = _M("repeats-miscounted", "Miscounted repeated n-grams", "Every occurrence counts, overlapping ones too.")
SHORT = _M("short-strings", "Mishandled strings with no n-gram", "A string shorter than n has the zero vector.")
SIZE_IGNORED = _M("n-ignored", "Wrote it for some n only", "Follow this n through each slice and range.")
SPACES = _M(
    "spaces-mishandled", "Mishandled spaces or punctuation", "The kernel counts spaces and marks, at the ends too."
)
CASE = _M("case-mishandled", "Mishandled capital letters", "Treat capitals as the kernel does, in every alphabet.")
NOT_ASCII = _M(
    "ascii-only", "Counted bytes, or dropped letters outside ASCII", "Slice the str itself: do not encode it."
)
MARKS = _M(
    "marks-mishandled", "Dropped vowel signs, or joined them to their letters", "Each code point is a character."
)
NORMAL_FORM = _M(
    "normal-form",
    "Used another normal form of Unicode, or none",
    "Cleaning can change a text's characters and its length. Use the text as the kernel cleans it, and no other.",
)
NOT_NORMALISED = _M("not-normalised", "Returned the raw kernel", "Divide by the lengths of both feature vectors.")
NO_ROOT = _M("length-not-rooted", "Divided by the squared lengths", "k(s, s) is the square of a length.")
ZERO_LENGTH = _M("zero-length", "Mishandled a zero feature vector", "Where either length is 0, the entry is 0.")
PSD_SAMPLE = _M(
    "psd-sample", "Chose strings whose matrix is PSD", "This K is PSD, so no c will do. Change the strings."
)

_MAX_LENGTH, _MAX_STRINGS = 200, 12
_PLAIN = ("tea", "steam", "team", "pear")
_REPEATING = ("aaaa", "banana", "ananas")
# Each row brings in one new difficulty, so a failure there names it, unless it also occurs without that difficulty.
_TRAPS: tuple[tuple[Misconception | None, Sequence[str]], ...] = (
    (REPEATS, _REPEATING),
    (SHORT, ("ab", "a", "", "abc")),
    (SPACES, ("a b", "ab c", "abc", " ab", "ab ", "t-shirt, 2", "tshirt 3")),
    (CASE, ("Tea", "tea", "TEA")),
    (NOT_ASCII, ("чаша", "чашка", "কলম", "কমল")),
    (CASE, ("Чашка", "чашка", "ЧАШКА")),
    (MARKS, ("সুতির", "সুতা", "সতর", "চার্জার")),
    (CASE, ("Straße", "strasse", "Maß")),  # casefold goes further than lower
    (NORMAL_FORM, ("чай", "чаи\u0306", "чаи", "কোট", "ক\u09c7\u09beট", "শা\u09dcি", "শা\u09a1\u09bcি", "5 m²", "5 m2")),
    (None, ("tea 🍵🍵", "র\u200d্যাক", "র্যাক", "ЧЕ\u0308РНЫЙ чай, 100 г", "Чёрный Чай", "কালো চা, black TEA")),
)


@check(CALLING_SECONDS)
def check_string_features(
    function: object, kernel: Kernel, sizes: Sequence[int] = (3, 1, 2, 4, 5, 9, 20), *, name: str = "the function"
) -> Verdict:
    """`function(text, n)` returns a dict of features, whose inner products are `kernel(s, t, n)`. Any keys will do."""
    claim, usual = f"the features from {name} reproduce the kernel", sizes[0]
    groups = [(None, _PLAIN, usual), *((trap, texts, usual) for trap, texts in _TRAPS)]
    groups += [(SIZE_IGNORED, _PLAIN + _REPEATING, n) for n in sizes[1:]]
    groups += [(None, (*_TRAPS[-1][1], "A b", ""), n) for n in sizes[1:]]
    outcomes = iter(call(function, [{"text": text, "n": n} for _, texts, n in groups for text in texts]))
    pairs = 0
    for trap, texts, n in groups:
        features = {}
        for text, outcome in zip(texts, outcomes, strict=False):
            if outcome.error:
                return failed(claim, f"{name}({_show(text)}, {n}) raised {outcome.error}", trap)
            features[text] = _features(outcome.value, text)
        products = {
            (s, t): _inner(features[s], features[t]) for s, t in itertools.combinations_with_replacement(texts, 2)
        }
        if wrong := next(_differences(products, kernel, n), None):
            s, t = wrong
            yours, wanted = showing.apart(products[wrong], kernel(s, t, n))
            detail = showing.paragraphs(
                f"At s = {_show(s)}, t = {_show(t)}, n = {n}:",
                showing.equations(("φ(s)·φ(t)", yours), ("k(s, t)", wanted)),
                *(f"Your features of {_show(text)} are {_listed(features[text])}" for text in dict.fromkeys(wrong)),
                "" if n == usual else f"Every string tried with n = {usual} is right.",
            )
            if texts is _PLAIN:
                trap = _edge_cause(products, kernel, n)
            elif trap and not _is_to_blame(trap, function, kernel, wrong, n):
                trap = None
            return failed(claim, detail, trap).or_hint("List the n-grams by hand, and compare them with your features.")
        pairs += len(products)
    return passed(claim, "tested", f"It is right on {pairs} pairs of strings, in Latin, Cyrillic and Bengali script.")


@check(CALLING_SECONDS)
def check_normalised_gram(function: object, kernel: Kernel, *, name: str = "the function") -> Verdict:
    """`function(A, B)` holds the cosine of the features of each string in A and each in B, or 0 if one has none."""
    claim = f"{name} is the normalised Gram matrix"
    mixed = ["Чёрный чай", "কালো চা পাতা", "black tea"]
    lists = [(["banana"], ["ananas", "banana"]), (_REPEATING, _PLAIN), (_REPEATING, ("nana", "aaaaa", "bandana"))]
    lists += [
        (mixed, mixed),
        (mixed, ["ЧЕ\u0308РНЫЙ", "চা পাতা", "Tea"]),
        (["ab", "tea", ""], ["tea", "ab"]),
        (["a"], ["a"]),
        (["ক\u09c7\u09be", "ন\u09df"], ["ন\u09df", "tea"]),  # the normal form changes their lengths
    ]
    calls = [{"A": list(A), "B": list(B)} for A, B in lists]
    for (A, B), outcome in zip(lists, call(function, calls), strict=False):
        start = f"With A = [{', '.join(map(_show, A))}] and B = [{', '.join(map(_show, B))}],\n"
        raw = np.array([[kernel(s, t) for t in B] for s in A], dtype=float)
        squares = np.outer([kernel(s, s) for s in A], [kernel(t, t) for t in B])
        if outcome.error:
            return failed(claim, f"{start}{name} raised {outcome.error}", None if squares.all() else ZERO_LENGTH)
        gram = reading.float_array(outcome.value)
        if gram.shape != raw.shape:
            hint = "It has a row for each string in A, and a column for each in B."
            cause = known.TRANSPOSED if gram.shape == raw.T.shape else WRONG_SHAPE
            return failed(claim, f"{start}{name} returned shape {gram.shape}, not {raw.shape}.", cause, hint=hint)
        right = np.isclose(gram * np.abs(gram) * squares, raw * np.abs(raw), rtol=1e-5, atol=1e-12)
        if len(wrong := np.argwhere(~np.where(squares > 0, right, gram == 0))):
            i, j = wrong[0]
            values = (("k(s, t)", raw[i, j]), ("k(s, s)", kernel(A[i], A[i])), ("k(t, t)", kernel(B[j], B[j])))
            wanted = showing.number(raw[i, j] / math.sqrt(squares[i, j]) if squares[i, j] else 0, 9)
            pair = f"s = {_show(A[i])}, t = {_show(B[j])}"
            detail = f"{start}your entry for {pair} is {showing.number(gram[i, j], 9)}, not {wanted}, where\n"
            detail += showing.equations(*((label, showing.number(value)) for label, value in values))
            causes = ((ZERO_LENGTH, not squares[i, j]), (NOT_NORMALISED, np.allclose(gram, raw)))
            fitting = (cause for cause, fits in (*causes, (NO_ROOT, np.allclose(gram * squares, raw))) if fits)
            hint = "Which of those three differs in yours? A length counts all of a string's n-grams, shared or not."
            return failed(claim, detail, next(fitting, None)).or_hint(hint)
    return passed(claim, "tested", f"It is right on {len(lists)} pairs of lists.")


@check()
def check_same_features(
    answer: object, kernel: Kernel, clean: Callable[[str], str] = str, *, holding: str = "", name: str = "the answer"
) -> Verdict:
    """The answer is two strings that differ even after `clean`, and yet have the same features, not all 0.

    Both must have the text `holding` in them.
    """
    claim = f"{name} is two different strings with the same features"
    texts = _strings(sorted(answer, key=str) if isinstance(answer, set) else answer)
    if len(texts) != 2:
        raise Unreadable(f"must be two strings, but it holds {len(texts)}.", WRONG_SHAPE)
    s, t = texts
    if lacking := [text for text in texts if clean(holding) not in clean(text)]:
        return failed(claim, f"Both must have {_show(holding)} in them, and {_show(lacking[0])} does not.")
    if clean(s) == clean(t):
        return failed(claim, f"To the kernel both are the same text, {_show(clean(s))}.")
    ss, tt, st = kernel(s, s), kernel(t, t), kernel(s, t)
    if not math.isclose(ss + tt, 2 * st):
        detail = f"‖φ(s) − φ(t)‖² = k(s, s) + k(t, t) − 2 k(s, t) = {ss:g} + {tt:g} − 2·{st:g}, which is not 0."
        return failed(claim, detail, hint="Can two stretches of a string change places without any feature noticing?")
    if not ss:
        return failed(claim, "Both have the zero vector. Find two that have some features.", SHORT)
    return passed(claim, "proved", f"k(s, s) = k(t, t) = k(s, t) = {ss:g}")


@check()
def check_string_refutation(
    strings: object, coefficients: object, similarity: Kernel, *, using: str = "", name: str = "the refutation"
) -> Verdict:
    """The Gram matrix K of the strings has cᵀKc < 0 for the coefficients c, so `similarity` is not a kernel.

    The string `using`, if given, must be one of them, and cᵀKc must not be negative without it.
    """
    texts, c = _strings(strings), reading.vector(coefficients, {})
    if len(c) != len(texts):
        raise Unreadable(f"has {len(texts)} strings but {len(c)} coefficients.", WRONG_SHAPE)
    if using and using not in texts:
        return failed(f"{name} uses {_show(using)}", "It is not among your strings.")
    K = np.array([[similarity(s, t) for t in texts] for s in texts], dtype=float)
    rows = [[mp.mpf(entry) for entry in row] for row in K.tolist()]
    inputs = [*c, *reading.entries(K, {}).flat]
    verdict = negative_form(f"{name} has cᵀKc < 0", rows, c, inputs, f"Your strings give K = {showing.rounded(K)}.")
    if not verdict and np.linalg.eigvalsh(K)[0] > -1e-9 * np.abs(K).max(initial=1):
        return failed(verdict.claim, verdict.detail, PSD_SAMPLE, latex=verdict.latex)
    if verdict and using:
        rest = np.array([0 if text == using else float(each) for text, each in zip(texts, c, strict=True)])
        if (form := rest @ K @ rest) < -1e-9 * (rest @ rest):
            detail = f"With 0 for its coefficient, cᵀKc is still {form:.4g}, so the other strings do all the work."
            return failed(f"{name} needs {_show(using)}", detail)
    return verdict


def _show(text: str) -> str:
    """Escaped where it would look just like another string."""
    return repr(text) if unicodedata.is_normalized("NFC", text) else ascii(text)


def _listed(features: Mapping[Any, Any]) -> str:
    pairs = (f"{_show(key) if isinstance(key, str) else repr(key)}: {count}" for key, count in features.items())
    return f"{{{', '.join(pairs)}}}"[:200]


def _strings(answer: Any) -> list[str]:
    refuse_blank(answer)
    if isinstance(answer, np.ndarray) or type(answer).__name__ == "Series":
        answer = answer.tolist()
    if not isinstance(answer, list | tuple) or not all(isinstance(text, str) for text in answer):
        raise Unreadable("needs a list of strings, such as ['one', 'two'].")
    if len(answer) > _MAX_STRINGS or any(len(text) > _MAX_LENGTH for text in answer):
        raise Unreadable(f"may have at most {_MAX_STRINGS} strings, of at most {_MAX_LENGTH} characters each.")
    return list(answer)


def _features(value: Any, text: str) -> dict[Any, Any]:
    if value is None:
        raise Unreadable(f"returned None for {_show(text)}.", NO_RETURN)
    if type(value).__name__ == "Series" and value.index.is_unique:
        value = value.to_dict()
    elif isinstance(value, Handle) and hasattr(value, "items"):  # a mapping of the student's own
        value = dict(value.items())
    if not isinstance(value, Mapping) or not all(isinstance(count, numbers.Real) for count in value.values()):
        raise Unreadable(f"returned a {kind_of(value)} for {_show(text)}, but must return a dict of numbers.")
    if not all(abs(count) < 1e100 for count in value.values()):
        raise Unreadable(f"returned a feature for {_show(text)} that is not finite.", known.NOT_FINITE)
    return dict(value)


def _inner(first: Mapping[Any, Any], second: Mapping[Any, Any]) -> float:
    return sum(float(count) * float(second.get(key, 0)) for key, count in first.items())


def _differences(products: Mapping[tuple[str, str], float], kernel: Kernel, n: int) -> Iterator[tuple[str, str]]:
    return (pair for pair, yours in products.items() if not math.isclose(yours, kernel(*pair, n), abs_tol=1e-9))


def _is_to_blame(trap: Misconception, function: object, kernel: Kernel, pair: tuple[str, str], n: int) -> bool:
    """Whether the pair has the trap's difficulty and, if that lies in its letters, is right once they are plain."""
    texts = [unicodedata.normalize("NFC", text.lower()) for text in pair]
    if trap is SIZE_IGNORED:
        return True
    if trap is SHORT:
        return any(len(text) < n for text in texts)
    if trap is REPEATS:
        return any(kernel(text, text, n) > len(text) - n + 1 for text in texts)
    letters = dict(zip(dict.fromkeys("".join(texts)), itertools.cycle(string.ascii_lowercase), strict=False))
    s, t = ("".join(letters[each] for each in text) for text in texts)
    outcomes = call(function, [{"text": text, "n": n} for text in (s, t)])
    if outcomes[-1].error:
        return False
    product = _inner(_features(outcomes[0].value, s), _features(outcomes[1].value, t))
    return not any(_differences({(s, t): product}, kernel, n))


def _edge_cause(products: Mapping[tuple[str, str], float], kernel: Kernel, n: int) -> Misconception | None:
    causes: list[tuple[Misconception, Kernel]] = [
        (LAST_DROPPED, lambda s, t, n: kernel(s[:-1], t[:-1], n)),
        (TAILS, lambda s, t, n: kernel(s, t, n) + sum(s[-m:] == t[-m:] for m in range(1, n))),
        (TAILS, lambda s, t, n: kernel(s, t, n) + (s[1 - n :] == t[1 - n :])),
        (PADDED, lambda s, t, n: kernel(f"#{s}#", f"#{t}#", n)),
        (PADDED, lambda s, t, n: kernel(s.center(len(s) + 2 * n - 2), t.center(len(t) + 2 * n - 2), n)),
    ]
    return next((cause for cause, wrong in causes if not any(_differences(products, wrong, n))), None)
