"""Brackets for what paper leaves unbracketed: how far a function, a slash or an exponent reaches."""

import re

from mercer_checks.checking import UnknownNotation, Unreadable
from mercer_checks.maths.parsing import guesses
from mercer_checks.maths.parsing.notation import Token, written
from mercer_checks.maths.parsing.vocabulary import TRIGONOMETRIC
from mercer_checks.readings import choose, guess

Tokens = list[Token]

_OPEN, _CLOSE, _END = Token("OPEN", "("), Token("CLOSE", ")"), Token("", "")
_SIMPLE = ("NUMBER", "NAME", "CONSTANT")
_STARTS = (*_SIMPLE, "OPEN", "BAR_OPEN", "CALL", "BINARY", "FUNCTION", "ARBITRARY")
_ROOTS = ("sqrt", "cbrt")
_REMAINDERS = ("the remainder of the last term", "that of the whole sum")
_POWERS_OF_TEN = ("a factor of the quotient", "a part of the divisor")
_MIXED = re.compile(r"([1-9]\d*) (?:(\d+) / (\d+)(?![\d.]| [\^!])|(frac|vulgar) \{ (\d+) \} \{ (\d+) \})")


def bracketed(tokens: Tokens) -> Tokens:
    """The same formula, in which every function has brackets. What is malformed is left for the grammar to refuse."""
    reader, done = _Reader(_with_factorials(tokens)), []
    while reader.next is not _END:
        done += reader.sequence() + reader.take()
    return done


def _with_factorials(tokens: Tokens) -> Tokens:
    """Usually ! takes what stands just before it. But the writer of 2n! or n-k! may mean all that touches it."""
    done: Tokens = []
    for token in tokens:
        start = len(done) - 1
        for kinds in (
            (_SIMPLE, (*_SIMPLE, "SIGN")) if token.kind == "BANG" and done and done[-1].kind in _SIMPLE else ()
        ):
            before = start
            while start > 0 and done[start].tight and done[start - 1].kind in kinds:
                start -= 1
            start += done[start].kind == "SIGN"
            is_free = start < before and [_END, *done][start].kind not in ("POWER", "UNDER")
            whole, meant = written(done[start:]), f"{written(done[start:-1])}({done[-1].text}!)"
            if is_free and choose(f"! {len(kinds)}", f"{whole}!", meant, f"({whole})!", usual=True):
                done[start:] = _group(done[start:])
                break
        done.append(token)
    return done


def _group(tokens: Tokens) -> Tokens:
    return [_OPEN, *tokens, _CLOSE]


def _reaches(kind: str, head: str, near: Tokens, far: Tokens, *, usual: bool) -> bool:
    """Whether `head` takes in `far` as well as `near`."""
    one, other, whole = written(near), written(far), written(near + far)
    piece = f"{head}{' ' * head[-1].isalpha()}{whole}"
    return bool(choose(kind, piece, f"{head}({one}) {other}", f"{head}({whole})", usual=usual))


class _Reader:
    def __init__(self, tokens: Tokens) -> None:
        self.tokens, self.at = tokens, 0

    @property
    def next(self) -> Token:
        return self.ahead(0)

    def ahead(self, steps: int) -> Token:
        return self.tokens[self.at + steps] if self.at + steps < len(self.tokens) else _END

    def take(self, *kinds: str) -> Tokens:
        """The next token, if it is of one of these kinds."""
        if self.next is _END or (kinds and self.next.kind not in kinds):
            return []
        self.at += 1
        return [self.tokens[self.at - 1]]

    def sequence(self) -> Tokens:
        """Everything up to the closing bracket."""
        done: Tokens = []
        signs: Tokens = []
        previous: Tokens = []  # the factor that came just before, as it was typed
        side, is_a_sum = 0, False  # where this side of a relation, or this item, starts; and whether it has terms
        while self.next.kind not in ("", "CLOSE", "BAR_CLOSE"):
            if self.next.kind not in _STARTS:
                if self.next.text == "mod" and is_a_sum and choose("mod", "mod", *_REMAINDERS, usual=True):
                    done[side:] = _group(done[side:])
                is_a_sum = is_a_sum or (self.next.kind == "SIGN" and bool(previous))
                if self.next.kind not in ("SIGN", "TIMES"):
                    side, is_a_sum = len(done) + 1, False
                signs, previous = signs + [self.next] * bool(previous), []
                done += self.take()
                continue
            divides, start = bool(done) and done[-1].text in ("/", "//", "mod"), self.at
            factor = (not divides and self.mixed_number()) or self.factor()
            if previous and all(token.kind != "REPEAT" for token in done):
                guesses.weigh_product(previous, self.tokens[start : self.at], is_last=self.next is _END)
            if len(factor) == 1 and factor[0].kind == self.next.kind == "NUMBER":
                guess(f"“{factor[0].text} {self.next.text}” was read as two numbers.")
                raise Unreadable(
                    f"has two numbers side by side, before “{self.next.text}”. Put a comma or * between them."
                )
            if divides:
                is_a_coefficient = factor[0].kind == "NUMBER" and done[-1].tight  # 1/2 x
                factor = self.with_neighbours("slash", "…/", factor, _STARTS, spaced=not is_a_coefficient)
                factor = self.with_named_factors(factor)
                scaled = re.match(r"[×*] ?10 ?\^", written(self.tokens[self.at : self.at + 3]))  # 6/2×10^3
                if scaled and len(factor) == 1 and choose("scaled", "/…×10^…", *_POWERS_OF_TEN, usual=True):
                    factor = _group(factor + self.take() + self.factor())
            done, previous = done + factor, self.tokens[start : self.at]
        guesses.weigh_spacing(signs, self.tokens)
        return done

    def mixed_number(self) -> Tokens:
        found = _MIXED.match(" ".join(token.text for token in self.tokens[self.at : self.at + 8]))
        if not found or float(top := found[2] or found[5]) >= float(bottom := found[3] or found[6]):
            return []
        piece = f"{found[1]} {top}/{bottom}"
        if found[4] == "frac" and choose("mixed", piece, "a mixed number", "a product", usual=True):
            return []
        self.at += len(found[0].split())
        whole, top, bottom = (Token("NUMBER", digits) for digits in (found[1], top, bottom))
        return self.suffixes(_group([whole, Token("SIGN", "+"), top, Token("TIMES", "/"), bottom]))

    def with_neighbours(
        self, kind: str, head: str, near: Tokens, kinds: tuple[str, ...], *, spaced: bool = False
    ) -> Tokens:
        """Usually just `near`, as in 1/2x, e^2x and √2x. But its writer may mean the factors that touch it too."""
        start = self.at
        far: Tokens = []
        while (spaced or self.next.tight) and self.next.kind in kinds and len(far) < 20:
            far += (
                self.take()
                if self.next.kind in _SIMPLE and self.ahead(1).kind not in ("POWER", "BANG")
                else self.factor()
            )
        if far and _reaches(kind, head, near, far, usual=True):
            return self.suffixes(_group(near + far))
        self.at = start
        return near

    def with_named_factors(self, near: Tokens) -> Tokens:
        """Usually a divisor ends at a times sign. But the writer of J/mol·K may mean both units."""
        start = self.at
        far: Tokens = []
        while near[0].kind == "NAME" and self.next.text in ("*", "@") and self.ahead(1).kind == "NAME":
            far += self.take() + self.factor()
        may_be_units = far and all(token.kind != "BANG" for token in near + far) and guesses.may_be_units(near + far)
        if may_be_units and _reaches("dot", "…/", near, far, usual=True):
            return _group(near + far)
        self.at = start
        return near

    def with_terms(self, name: str, near: Tokens) -> Tokens:
        """Usually an argument ends at a sign. But the writer of √x+1, √b^2-4ac or ln x+1 may mean all that touches."""
        start = self.at
        far: Tokens = []
        while self.next.tight and len(far) < 40:
            if self.next.text in ("+", "-", "/", "*") and self.ahead(1).tight and self.ahead(1).kind in _SIMPLE:
                far += self.take()
            elif self.next.kind not in _SIMPLE or not far:
                break
            far += self.factor()
        is_new = name in _ROOTS or any(token.kind == "SIGN" for token in far)  # `argument` has weighed the rest
        if far and is_new and _reaches("terms", name, near, far, usual=True):
            return near + far
        self.at = start
        return near

    def factor(self) -> Tokens:
        base = {"FUNCTION": self.call, "ARBITRARY": self.arbitrary}.get(self.next.kind, self.atom)()
        if self.next.text in ("C", "choose") and self.next.kind == "CHOOSE" and self.chooses_between_neighbours():
            self.take()
            base = [Token("CALL", "binomial"), *_group([*base, Token("COMMA", ","), *self.atom()])]
        return self.suffixes(base)

    def chooses_between_neighbours(self) -> bool:
        """Usually it does in 5C2 p^2, and does not in n + 1 choose 2."""
        word, meanings = self.next.text, ["a choice from what touches it", "one from all that stands on each side"]
        is_letter = word == "C"
        return choose(word, word, *(meanings if is_letter else meanings[::-1]), usual=True) != is_letter

    def arbitrary(self) -> Tokens:
        """Of f'(g(x)), and of y'' with its argument left unsaid."""
        name, primes = self.take()[0].text, ""
        while self.next.text == "'":
            primes += self.take()[0].text
        if self.next.kind == "POWER" and re.match(r"\^([({][^(){}]*[)}]|-?\w)\(", written(self.tokens[self.at :])):
            raise UnknownNotation(f"{name}^…(…)")  # a power, an inverse, a derivative or a composition?
        called = self.next.text == "(" and not choose("call", f"{name}(…)", "a function", "a product", usual=True)
        argument = self.atom() if called else _group([Token("NAME", name)])
        while self.next.text == "'" and [token.kind for token in argument[1:-1]] == ["NAME"]:  # but not f(2x)'
            primes += self.take()[0].text
        return [Token("CALL", name + primes), *argument]

    def suffixes(self, base: Tokens) -> Tokens:
        while suffix := self.take("BANG", "TRANSPOSE", "UNIT"):
            base = base + suffix
        if not (power := self.take("POWER")):
            return base
        exponent = self.take("SIGN") + self.factor()
        if exponent and exponent[-1].kind in _SIMPLE:
            exponent = self.with_neighbours("exponent", f"{written(base)}^", exponent, ("NAME", "CONSTANT"))
        return base + power + self.past_a_sign(exponent)

    def past_a_sign(self, exponent: Tokens) -> Tokens:
        """Usually an exponent ends at a sign. But the writer of x^1/2, x^n-1, L^1-a or e^-t/RC may mean all of it."""
        last, sign, after = self.tokens[self.at - 1], self.next, self.ahead(1)
        goes_on = ("/",) if last.kind == "NUMBER" and last.text != "1" else ("/", "+", "-")
        if not (sign.text in goes_on and sign.tight and after.tight and {last.kind, after.kind} <= set(_SIMPLE)):
            return exponent
        depth = sum(token.kind == "POWER" for token in exponent)  # the two of e^-x^2/2 are separate doubts
        if not _reaches(f"exponent {sign.kind} {depth}", "…^", exponent, [sign, after], usual=True):
            return exponent
        self.take()
        rest = self.factor()
        rest = self.with_neighbours("slash", "…/", rest, _SIMPLE) if sign.text == "/" else rest
        return _group([*exponent, sign, *rest])

    def atom(self) -> Tokens:
        if opening := self.take("OPEN", "BAR_OPEN"):
            return opening + self.sequence() + self.take("CLOSE", "BAR_CLOSE")
        if word := self.take("CALL"):
            return word + self.atom()
        if word := self.take("BINARY"):
            return word + self.atom() + self.atom()
        return self.take(*_SIMPLE)

    def call(self) -> Tokens:
        name = self.take()[0].text
        name = name.lower() if name.lower() in (*TRIGONOMETRIC, "sqrt", "exp", "ln", "log") else name
        base = self.base() if name == "log" else []
        exponent = _group(self.take("SIGN") + self.atom()) if self.take("POWER") else []
        if re.sub(r"[(){} ]", "", written(exponent)) == "-1":
            if name not in TRIGONOMETRIC:
                raise UnknownNotation(f"{name}^-1")
            name, exponent = f"arc{name}", []
        if self.next.kind not in (*_STARTS, "SIGN") and self.next is not _END:
            raise UnknownNotation(f"{name}{self.next.text}")
        argument = self.atom() if self.next.text in ("(", "[", "{") else self.bare_argument(name)
        # LaTeX's braces are not printed, so \sin{x}^2 looks like sin x².
        unseen = [token.text for token in argument[:1] + argument[2:]] == ["{", "}"] and self.next.kind == "POWER"
        if (
            unseen
            and name not in _ROOTS
            and choose("braces", f"{name}{{…}}^", "a power of the result", "one of the argument")
        ):
            argument = _group(self.suffixes(argument))
        if base:
            argument = _group([*argument, Token("COMMA", ","), *base])
        call = [Token("CALL", name), *argument]
        return _group([*call, Token("POWER", "^"), *exponent]) if exponent else call

    def bare_argument(self, name: str) -> Tokens:
        return _group(self.with_terms(name, self.argument(name)))

    def base(self) -> Tokens:
        """Of log_2 n and log2(n), but not of log2 + 1."""
        if self.take("UNDER"):
            return self.atom()
        number, after = self.next, self.ahead(1)
        if not (number.kind == "NUMBER" and number.tight and after.kind in _STARTS):
            return []
        meanings = f"the logarithm to base {number.text}", f"the natural logarithm of {number.text}…"
        clear = after.kind == "OPEN" and after.tight
        return (
            [] if not clear and choose("log2", f"log{number.text}", *meanings, usual=not after.tight) else self.take()
        )

    def argument(self, name: str) -> Tokens:
        """Of a function without brackets: sin 2x is sin(2x), and sin x cos x ends at the cosine."""
        near = self.take("SIGN")
        closed = self.next.kind in ("BAR_OPEN", "FUNCTION", "OPEN")
        inner_call = self.next.kind == "FUNCTION"
        near += self.factor()
        if inner_call:
            return self.with_neighbours("inner call", name, near, ("NAME",))
        if name in _ROOTS:
            return near if closed else self.with_neighbours("root", name, near, ("NAME", "CONSTANT"))
        while not closed and near[-1:] != [Token("UNIT", "°", True)]:
            exponential = self.next.text in ("e", "E") and self.ahead(1).kind == "POWER"
            fraction = self.next.text in ("frac", "vulgar")
            if not exponential and self.next.text != "⟨" and (self.next.kind in (*_SIMPLE, "OPEN") or fraction):
                # The sine of a bare number is rare, and that of a multiple common.
                a_phase = any(token.text == "pi" for token in near)
                coefficient = name in TRIGONOMETRIC and (a_phase or all(token.kind != "NAME" for token in near))
                sure = self.next.kind in ("NAME", "CONSTANT") and (self.next.tight or coefficient)
                sure = sure or (coefficient and self.next.kind == "OPEN" and self.next.tight and len(near) == 1)
                start, far = self.at, self.factor()
                if not sure and not _reaches("argument", name, near, far, usual=False):
                    self.at = start
                    break
            elif self.next.text == "/" and self.next.tight and self.ahead(1).kind in _SIMPLE:
                start, usual = self.at, self.ahead(1).kind != "NUMBER"
                far = self.take() + self.factor()
                if not _reaches(f"quotient {usual}", name, near, far, usual=usual):
                    self.at = start
                    break
            elif self.next.text == "*" and self.ahead(1).kind in _SIMPLE and self.ahead(2).kind != "POWER":
                start, far = self.at, self.take() + self.factor()
                if not _reaches("times", name, near, far, usual=True):  # sin 2*x
                    self.at = start
                    break
            else:
                break
            near += far
        return near
