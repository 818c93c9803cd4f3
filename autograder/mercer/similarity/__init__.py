"""Evidence of copying: what a few submissions share and the rest of the class does not. It changes no mark."""

from mercer.similarity.evidence import Similarity, document
from mercer.similarity.search import find_similar

__all__ = ["Similarity", "document", "find_similar"]
