"""What a name or a printed label claims about a number."""

import functools
import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|%")
_TEST = re.compile(
    r"\b(test(ing|set)?(?! (size|fraction|ratio|split|\w+ =))|held ?out|hold ?out|unseen|out of sample"
    r"|generali[sz]ation|new (data|customers|samples|rows))\b"
)
_TRAINING = re.compile(r"\b(train(ing|set)?|tr|in sample|resubstitution|apparent)\b")
_FOLDS = re.compile(r"\b(cv|cross|folds?|val|valid|validation|validated|inner|mean test scores?)\b")
_DENIAL = re.compile(r"\b(not|no|never|isn t|aren t|rather than|instead of|unlike|vs|versus)\b")
_PROBABILITY = re.compile(
    r"\b(prob|probs|probas?|probabilit(y|ies)|likelihoods?|chances?|posteriors?)\b"
    r"|\b(confiden(t|ce)|sure|certain(ty)?|likely|risk)\b.*%|%.*\b(confiden(t|ce)|sure|certain(ty)?|likely|risk)\b"
)
_P_OF = re.compile(r"\bPr?\([^)]|^p_(?!te|tr|val)[a-z]")  # P(fraud), p_churn

_PARTS = {
    "train": re.compile(r"train|(\b|_|^x)tr(\b|_)"),
    "validation": re.compile(r"(?<![er])val(?!u|s)|(\b|_)dev(\b|_)"),
    "test": re.compile(r"(?<!la)test|(\b|_|^x)te(\b|_)|hold_?out"),
}


@functools.lru_cache(maxsize=1024)
def part_named(name: str) -> str | None:
    """Which part of the data a variable's name claims to hold."""
    parts = [part for part, pattern in _PARTS.items() if pattern.search(name.lower())]
    return parts[0] if len(parts) == 1 else None


def says_training(label: str) -> bool:
    return bool(_TRAINING.search(_words(label)))


def says_folds(label: str) -> bool:
    return bool(_FOLDS.search(_words(label)))


def says_test(label: str) -> bool:
    text = _words(label)
    return bool(_TEST.search(text)) and not _TRAINING.search(text) and "not" not in text.split()


def says_probability(label: str) -> bool:
    text = _words(label)
    return bool(_PROBABILITY.search(text) or _P_OF.search(label)) and not _DENIAL.search(text)


def _words(label: str) -> str:
    return " ".join(_WORD.findall(label)).lower()
