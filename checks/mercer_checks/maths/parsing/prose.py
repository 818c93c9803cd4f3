"""The words around a formula and inside it, as in "The answer is 2x for x > 0"."""

import re

from mercer_checks.maths.parsing.trees import Names
from mercer_checks.maths.parsing.vocabulary import WORDS
from mercer_checks.readings import choose, guess, overlook

_PHRASES = {
    r"(?i)\ball real(s| numbers)$": "Reals",
    r"(?i)\b(no (real )?(solution|root)s?|the empty set)$": "emptyset",
    r"(?i)(?<![a-z])(per ?cent(age)?|pct)\b": "%",
    r"(?i)\b(negative|minus) (?=infinity\b)": "-",
    r"(?i)\b(positive|plus) (?=infinity\b)": "+",
    r"%\s*of\b": "% *",
    r"(?<=[\d)])\s*deg(rees?)?\b(?!\s*\()": "°",
    r"(?<=[\w)}])\s+(rad(ians?)?|dollars?|euros?)$": "",
    r"(?<![^=:])\s*([\d,]*\d) (?:in|out of) ([\d,]*\d)$": r" \1/\2",
    r"(^|[=≈:(,]|\b(?:is|are|equals|or|and))\s*(?:approximately|about|roughly)\s+(?=[-\d])": r"\1 ",
    r"^(\w) is (?=[-\d])": r"\1 = ",
    r"\s#\s*[A-Za-z]{3}.*$": "",
    r"[,;]\s*(?=(if|for|when|else|otherwise)\b)": " ",
}
_NO_UNIT = re.compile(r"(?<=[\w)}])\s+(?:square |sq\.? |cubic )?units?(?:\s*\^[({]?[23][)}]?)?$")
_EXCEPT = re.compile(r"(?i)\ball real(?:s| numbers),? except(?: for)? ([^<>{}\[\]()]+)$")
_OPENING = re.compile(
    r"(?:(?:(?i:so|thus|hence|therefore|then|return)\b,?|[∴=≈]|[^\W\d]\w*\s*(?:[←↦]|:=))\s*)+"
    r"|\(?(?P<part>[a-d])\) +(?![-+*/^=<>])"
    r"|lambda (?P<arguments>[\w, ]+):\s*"
    r"|(?P<words>[A-Za-z][\w'-]*(?: +[A-Za-z][\w'-]*){0,12}?)(?: +(?:is|are|equals)\b:?\s*|:\s+)"
    r"|(?P<hyphenated>\w+-[a-z]{4,})\s*=\s*"
)
# "f(t) = … t …" and "t ↦ … t …"
_BINDING = re.compile(r"(?:\w'*\()?(?P<letter>[A-Za-z])(?:\)\s*:?=|\s*↦).*(?<![A-Za-z])(?P=letter)(?![A-Za-z])")
# With one of these, the words change what the formula says.
QUALIFIER = re.compile(
    r"(?i)\b(not|no(?= )|never|neither|nor|none|nothing|cannot|\w+n't|if|unless|except|but|either|or (the|it)"
    r"|wrong|incorrect|twice|double|times|plus|minus|outside|complement|(half|negative|opposite|reciprocal) (of|the)"
    r"|(than|most|least|above|below|over|under|false)\s*$)\b"
)


def without_prose(text: str, names: Names) -> str:
    """The text less the words that only introduce it, and with the phrases that have a sign put into it."""
    text = text.strip().rstrip(".; \n")
    for phrase, sign in _PHRASES.items():
        if not any(len(name) > 1 and name in phrase and re.search(rf"\b{name}\b", text) for name in names):
            text = re.sub(phrase, sign, text).strip()
    if not {"unit", "units"} & set(names):
        text = _NO_UNIT.sub("", text)
    text = _EXCEPT.sub(
        lambda found: "Reals∖{" + re.sub(r",? (and|or) ", ", ", re.sub(r"\w *=", "", found[1])) + "}", text
    )
    if names and (bound := _BINDING.match(text)) and (letter := bound["letter"]) not in names:
        guess(f"“{letter}” was read as a symbol of its own, though it may rename the exercise's.")
    while (opening := _OPENING.match(text)) and _only_introduces(opening, names):
        text = text[opening.end() :]
    return _with_remark(_conclusion(text, names), names)


def _conclusion(text: str, names: Names) -> str:
    """The last step of "2x = 6 ⇒ x = 3". Between inequalities in different symbols, the arrow is logic."""
    *steps, last = re.split("[⇒⇔∴]", text)
    if not steps or not all(re.search("[<>=]", step) for step in (steps[0], last)):
        return text
    first, final = ({name for name in names if name in step} for step in (steps[0], last))
    is_working = first == final or not re.search("[<>]", steps[0])
    if not is_working or choose("arrow", "⇒", "a step of working", "logic", usual=True):
        return text
    before, after = (len(re.findall(r"[,;∨]|\bor\b", re.sub(r"\(.*?\)", "", step))) for step in (steps[-1], last))
    if before > after:  # the arrow may lead on from the last of several cases alone
        overlook(steps[-1].strip())
    return last


def _with_remark(text: str, names: Names) -> str:
    """In "1/x, x > 0" and "1/x (x > 0)" the condition is a remark. After "y = 1/x" it may be part of a system."""
    remark = re.fullmatch(r"([^<>≠∈,;]*[\w)}\]])\s*(?:[,;]([^,;()]+)|\s\(([^,;()]+)\))", text)
    if not remark or not re.search("[<>≠]", condition := remark[2] or remark[3]):
        return text
    head = remark[1]
    is_closed = len(re.findall(r"[(\[{]", head)) == len(re.findall(r"[)\]}]", head))
    is_logic = re.search(r"(?i)\b(not|and|x?or|implies|iff|if|for|when)\b", head)
    is_equation = "=" in head and head.partition("=")[0].strip() in names
    return f"{head} if {condition}" if is_closed and not is_logic and not is_equation else text


def _only_introduces(opening: re.Match[str], names: Names) -> bool:
    rest = opening.string[opening.end() :]
    if opening["part"]:
        return opening["part"] not in names
    if opening["arguments"]:
        return set(re.findall(r"\w+", opening["arguments"])) <= set(names)
    if not (words := re.findall(r"[A-Za-z]+", opening["words"] or opening["hyphenated"] or "")):
        is_a_symbol = any(word in names for word in re.findall(r"(?i)\b(?:so|thus|hence|then|return)\b", opening[0]))
        return bool(rest) and not is_a_symbol  # S_o is spelled So
    following = re.findall(r"^[A-Za-z]{2,}\b(?![_:]|\s*[=(])", rest)  # "… is at most 4" and "… is not 4" say more
    return (
        bool(rest)
        and any(_is_prose(word, names) for word in words)
        and not any(map(QUALIFIER.search, (opening["words"] or opening["hyphenated"], *following)))
        and not any(_is_prose(word, names) or word == "at" for word in following if word.islower())
    )


def _is_prose(word: str, names: Names) -> bool:
    return len(word) > 1 and word not in WORDS and word not in names and not set(word) <= {*names, "e"}
