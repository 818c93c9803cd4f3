"""Random numbers that repeat in a regrade, and that are the same in the judge as beside the student's code."""

import contextlib
import functools
import itertools
import os
import random
from collections import deque
from collections.abc import Callable
from typing import Any, Literal

# When a cell starts `random` and NumPy's global generator anew. "unless seeded" spares one that a cell has seeded.
Reseed = Literal["always", "unless seeded", "never"]
_BLOCK, _MOST_BLOCKS, _AT_ONCE = 624, 20_000, 100
_entropy = random.Random(0)  # in place of the system's, for generators that are made without a seed
_starts: deque[list[int]] = deque(maxlen=6)  # states of the Mersenne Twister that this process was seeded to
_seeded: set[int] = set()
_seeds = deque([0], maxlen=1)


def seed_cell(seed: int, reseed: Reseed = "always") -> None:
    generators = _generators()
    _seeds.append(seed)
    _entropy.seed(seed)
    for which, generator in enumerate(generators):
        if reseed == "always" or (reseed == "unless seeded" and which not in _seeded):
            generator.seed(seed % 2**32)
            _seeded.discard(which)


def last_seed() -> int:
    return _seeds[0]


@functools.cache
def _generators() -> tuple[Any, Any]:
    """The two global ones, taken over on first use. They are kept, since students write `np.random.seed = 42`."""
    import numpy as np

    python_seed = random.Random.seed
    generators = random.seed.__self__, np.random.get_state.__self__  # type: ignore[attr-defined]

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        python_seed(self, _entropy.getrandbits(128) if a is None else a, version)

    def seed_global(which: int, /, *args: Any, **kwargs: Any) -> None:
        generators[which].seed(*args, **kwargs)
        _seeded.add(which)
        _starts.append(current()[which][0])

    def branch() -> None:
        _entropy.seed(_entropy.random())
        generators[0].seed()

    random.Random.seed = seed  # type: ignore[method-assign]
    random.seed, np.random.seed = functools.partial(seed_global, 0), functools.partial(seed_global, 1)
    np.random.bit_generator.randbits = _entropy.getrandbits  # type: ignore[attr-defined]
    if hasattr(os, "fork"):  # workers that a student forks must not all draw alike
        os.register_at_fork(before=_entropy.random, after_in_child=branch)
    return generators


def saved_for_fork() -> Callable[[], None]:
    """A function that undoes what a fork does to the generators."""
    states = [(generator, generator.getstate()) for generator in (_generators()[0], _entropy)]

    def put_back() -> None:
        for generator, state in states:
            generator.setstate(state)

    return put_back


def current() -> list[Any]:
    """Both global generators, each as its words, its place among them, and a normal draw that it holds in store."""
    _, (*words, place), normal = _generators()[0].getstate()
    _, key, position, has_normal, stored = _generators()[1].get_state()
    return [[words, place, normal], [key.tolist(), position, stored if has_normal else None]]


def restore(states: list[Any]) -> None:
    (words, place, normal), (key, position, stored) = states
    _generators()[0].setstate((3, (*words, place), normal))
    _generators()[1].set_state(("MT19937", key, position, stored is not None, stored or 0.0))


def follow(reported: Any) -> None:
    """Go on from the student's states, if drawing could have led to them. A made-up one could give a test all zeros."""
    states = current()
    with contextlib.suppress(TypeError, ValueError, IndexError, OverflowError):
        for which, (words, place, normal) in enumerate(reported):
            starts = map(tuple, (states[which][0], *_starts))
            if 0 <= place <= _BLOCK and abs(normal or 0) < 8 and _is_reached(frozenset(starts), tuple(words)):
                states[which] = [words, place, normal]
        restore(states)


@functools.lru_cache(maxsize=16)
def _is_reached(starts: frozenset[tuple[int, ...]], words: tuple[int, ...]) -> bool:
    """A block of draws is a state's words, scrambled one to one, so the draws are searched in place of the states."""
    import numpy as np

    def twister(key: tuple[int, ...], place: int) -> Any:
        made = np.random.MT19937(0)
        made.state = {"bit_generator": "MT19937", "state": {"key": np.array(key, np.uint32), "pos": place}}
        return made

    if words in starts:
        return True
    twisters, wanted = [twister(start, _BLOCK) for start in starts], twister(words, 0).random_raw(_BLOCK)
    for _, each in itertools.product(range(_MOST_BLOCKS // _AT_ONCE), twisters):
        blocks = each.random_raw((_AT_ONCE, _BLOCK))
        if (blocks[blocks[:, 0] == wanted[0]] == wanted).all(axis=1).any():
            return True
    return False
