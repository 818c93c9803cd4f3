"""A'B + AB' as logic: a sum is "or", a product "and", and a prime "not"."""

from mercer_checks.maths.parsing.notation import Token
from mercer_checks.maths.parsing.trees import Names, Proposition
from mercer_checks.readings import choose

_AND, _NOT = Token("AND", "&"), Token("NOT", "¬")
_MEANINGS = {"+": Token("OR", "∨"), "*": _AND, "1": Token("CONSTANT", "true"), "0": Token("CONSTANT", "false")}
_OF_LOGIC = ("OPEN", "CLOSE", "AND", "OR", "NOT", "IMPLIES")


def as_logic(stream: list[Token], names: Names) -> list[Token]:
    """The same tokens, unless the exercise has only propositions and these hold nothing but Boolean algebra."""
    if not names or not all(isinstance(symbol, Proposition) for symbol in names.values()):
        return stream
    if not all(token.kind in _OF_LOGIC or token.text in (*names, *_MEANINGS, "'", "true", "false") for token in stream):
        return stream
    done: list[Token] = []
    for token in (_MEANINGS.get(token.text, token) for token in stream):
        follows_an_operand = bool(done) and done[-1].kind in ("NAME", "CONSTANT", "CLOSE")
        if token.text == "'" and follows_an_operand:
            start = _start_of_last(done)
            done[start:] = [Token("OPEN", "("), _NOT, *done[start:], Token("CLOSE", ")")]
        else:
            done += [_AND] * (follows_an_operand and token.kind in ("NAME", "CONSTANT", "OPEN", "NOT")) + [token]
    is_arithmetic = done != stream and choose("boolean", "A sum or a product", "logic", "arithmetic", usual=True)
    return stream if is_arithmetic else done


def with_ranks(stream: list[Token]) -> list[Token]:
    """In programs "xor" binds more tightly than "or", and in many books less."""
    kinds = {token: token.text in ("⊕", "xor") for token in stream if token.kind == "OR"}
    if len(set(kinds.values())) < 2:
        return stream
    xor_is_nearer = not choose("xor", "a or b xor c", "a or (b xor c)", "(a or b) xor c")
    return [token._replace(kind="NEARER_OR") if kinds.get(token) is xor_is_nearer else token for token in stream]


def _start_of_last(tokens: list[Token]) -> int:
    depth = 0
    for at in reversed(range(len(tokens))):
        depth += (tokens[at].kind == "CLOSE") - (tokens[at].kind == "OPEN")
        if not depth:
            return at
    return 0
