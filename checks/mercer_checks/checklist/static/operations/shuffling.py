"""Seeds, and the orders and samples that they decide."""

import functools
import random
from collections.abc import Hashable

from mercer_checks.checklist.static.state.contents import is_number, plain
from mercer_checks.checklist.static.state.machine import Machine
from mercer_checks.checklist.static.state.objects import Utility
from mercer_checks.checklist.static.state.values import LONGEST, Table, Unknown, Value


def seed_key(machine: Machine, seed: Value) -> Value:
    """What decides a shuffle: the same key gives the same order."""
    if isinstance(seed, Unknown | Table):
        return machine.remember(("seed", seed), lambda: f"unknown {machine.new_id()}")
    if is_number(plain(seed)):
        return plain(seed)
    state = (seed if isinstance(seed, Utility) else global_generator(machine)).params
    state["draws"] = state.get("draws", 0) + 1  # a generator moves on with each use
    return f"{state.get('seed')}.{state['draws']}"


def global_generator(machine: Machine) -> Utility:
    generator: Utility = machine.remember("generator", lambda: Utility("generator", "random"))
    return generator


def permutation(machine: Machine, count: int, key: Hashable) -> tuple[int, ...]:
    machine.spend(count // 20)
    return _permutation(count, str(key))


@functools.lru_cache(maxsize=256)
def _permutation(count: int, key: str) -> tuple[int, ...]:
    order = list(range(count))
    random.Random(key).shuffle(order)
    return tuple(order)


def with_repeats(count: int, total: int) -> list[int]:
    """Positions drawn with replacement. About 63% of the items turn up in a sample of their own number."""
    return random.Random(0).choices(range(total), k=min(count, LONGEST))
