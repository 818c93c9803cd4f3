"""Brackets in text that has not been parsed yet."""


def depth_at(text: str, position: int) -> int:
    """How many brackets are open there."""
    opened, closed = (sum(text.count(mark, 0, position) for mark in marks) for marks in ("([{⟨", ")]}⟩"))
    return opened - closed
