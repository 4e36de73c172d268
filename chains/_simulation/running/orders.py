"""The orders in which a set's members are taken. Python fixes none, so a law must be the same for all.

Each way of ordering takes the machine, the size of a set and its only possible orders, if those are known. It gives
the places of the sorted members.
"""

import itertools
import random
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from chains._simulation.values.context import Oversize

Ordering = Callable[[Any, int, list[tuple[int, ...]]], Sequence[int]]

MAX_PERMUTED = 5
MAX_WEIGHT = 2**20


def are_ascending(members: list[Any]) -> bool:
    """Tell whether each member is an int that has its own slot in the smallest table that CPython could give them."""
    slots = 8
    while 5 * len(members) >= 3 * (slots - 1):
        slots *= 2
    return all(isinstance(member, int | np.integer) and 0 <= member < slots for member in members)


def slot_orders(members: list[Any]) -> list[tuple[int, ...]]:
    """Return the order of the ints in a table of each size, or nothing if two of them may want one slot."""
    if not all(type(member) is int and member >= 0 for member in members):
        return []
    if len({member % 8 for member in members}) < len(members):
        return []
    sizes = [8 << doublings for doublings in range(min(max(members).bit_length(), 64) + 1)]
    return sorted({tuple(sorted(range(len(members)), key=lambda k: members[k] % size)) for size in sizes})


def drawn_orders() -> Ordering:
    """Return an ordering that draws from all orders, with weights that have no pattern and are new at every fork.

    The law is a rational function of the weights, and is constant just if the order makes no difference.
    """
    weights = random.Random(0)

    def order(machine: Any, size: int, possible: list[tuple[int, ...]]) -> Sequence[int]:
        machine.is_due |= bool(machine.orders)  # Otherwise the orders of one move would multiply.
        if size > MAX_PERMUTED and not possible:
            raise Oversize("a set has too many orders")
        orders = possible or _permutations(size)
        return orders[machine.weighted(lambda: [weights.randint(1, MAX_WEIGHT) for _ in orders])]

    return order


def trial_order(trial: int) -> Ordering:
    """Return the ordering of one trial. Successive trials put each member in each place.

    The row is reversed or not by the state and the draws so far. With one order throughout, a symmetry of the game
    could hide the difference, and with more the states would multiply.
    """

    def order(machine: Any, size: int, possible: list[tuple[int, ...]]) -> Sequence[int]:
        row, turn = _shuffled(size), trial % size
        is_reversed = hash((trial, machine.state_number, *machine.taken())) % 251 % 2
        return (row[turn:] + row[:turn])[:: -1 if is_reversed else 1]

    return order


@cache
def _permutations(size: int) -> list[tuple[int, ...]]:
    return list(itertools.permutations(range(size)))


@cache
def _shuffled(size: int) -> list[int]:
    return random.Random(size).sample(range(size), size)
