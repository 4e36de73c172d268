"""What to change in a game that is too large, going by what grew."""

from collections import deque
from collections.abc import Mapping
from numbers import Number
from typing import Any

from chains._simulation.running.draw_notes import described
from chains._simulation.values.cards import Card, DealtArray
from chains._simulation.values.columns import Column
from chains._simulation.values.counters import HiddenCount
from chains._simulation.values.domains import Symmetry
from chains._simulation.values.tokens import Token


def named(name: str) -> str:
    """Return a variable's name as code, and the description of a value that has no name as it is."""
    return f"`{name}`" if name.isidentifier() else name


def advice(grown: Mapping[str, Any], symmetry: Symmetry) -> str:
    """Return advice for the variables that took the most values, with a space after it, or "" if none fits."""
    numbers = [name for name, value in grown.items() if isinstance(value, Number | HiddenCount)]
    others = {name: value for name, value in grown.items() if name not in numbers and value is not None}
    for name, value in others.items():
        kinds = set(map(type, value)) if isinstance(value, list | tuple | deque) else set()
        if Card in kinds or type(value) is DealtArray:
            return f"Too many of the cards or draws in {named(name)} are remembered. Read each once, and keep a tally. "
        if Token in kinds:
            return f"The order of {named(name)} is kept. If only its repeats matter, use a set or a Counter. "
        if isinstance(value, Column):
            return (
                f"Every count in {named(name)} is kept. Ask only whether one reaches a bound, as in max(counts) >= 3. "
            )
    if others and symmetry.told_apart:
        values, line = max(symmetry.told_apart, key=lambda found: len(found[0]))
        return (
            f"Line {line} tells the values {described(values)} apart, so states that only rename them are not merged. "
            "They would be, if the values were only tested for equality and used as keys. "
        )
    if others:
        return (
            f"Keep less in {named(next(iter(others)))}: a count or a total, or its items sorted if any order will do. "
        )
    if len(numbers) > 1:
        return (
            f"Each combination of {named(numbers[0])} and {named(numbers[1])} is a state. "
            f"If only their sum or difference matters, keep that. {_UNBOUNDED}"
        )
    return _UNBOUNDED if numbers else ""


_UNBOUNDED = (
    "If it has no bound, end it at one, or give its moves to chains.Unbounded(start, step, until=...) "
    "and ask `derive`. "
)
