"""The order in which answers are marked, and who marks which."""

import functools
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass

_AHEAD = 4  # answers that are kept for a marker, and that their page has ready
_PATIENCE = 20  # seconds, after which those of a page that has gone silent are free again


@functools.lru_cache(maxsize=32)
def similar_together(texts: frozenset[str]) -> dict[str, int]:
    """A place for each text. Runs of letters compare formulas, code and any language alike."""
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics.pairwise import cosine_distances

    ordered = sorted(text for text in texts if text.strip())
    if len(ordered) > 2:
        counts = TfidfVectorizer(analyzer="char_wb", ngram_range=(4, 4), sublinear_tf=True).fit_transform(ordered)
        tree = linkage(squareform(cosine_distances(counts), checks=False), "average")
        ordered = [ordered[index] for index in leaves_list(tree)]
    return dict.fromkeys(texts, len(ordered)) | {text: place for place, text in enumerate(ordered)}


@dataclass(frozen=True)
class _Share:
    marker: str
    question: str
    answers: list[str]
    time: float


class Shares:
    """The next few answers of each open page. This only spares double work: the gradebook guards the marks."""

    def __init__(self) -> None:
        self._by_page: dict[str, _Share] = {}

    def of_others(self, page: str, question: str) -> dict[str, str]:
        """Markers by answer."""
        recent = time.monotonic() - _PATIENCE
        others = (share for other, share in self._by_page.items() if other != page and share.time > recent)
        return {answer: share.marker for share in others if share.question == question for answer in share.answers}

    def renew(
        self, page: str, marker: str, question: str, answers: Sequence[str], unmarked: Collection[str], at: str
    ) -> list[str]:
        """The free answers from the one that the page is `at`. A newcomer starts in the middle of what is left."""
        taken = self.of_others(page, question)
        free = [answer for answer in answers if answer in unmarked and answer not in taken]
        middle = len(free) // 2 if taken else 0
        start = len({*answers[: answers.index(at)]} & {*free}) if at in answers else middle
        share = (free[start:] + free[:start])[:_AHEAD]
        self._by_page[page] = _Share(marker, question, share, time.monotonic())
        return share

    def give_up(self, page: str) -> None:
        self._by_page.pop(page, None)
