"""How large a game may grow before it is refused."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from numbers import Real

from chains._base.errors import ChainError

MAX_STATES, MAX_MOVES, MAX_BYTES = 1_200_000, 25_000_000, 2_500_000_000


@dataclass(frozen=True)
class Limits:
    """Limits bound the states and moves of one game, and the bytes that the process gains while it explores it."""

    states: float = MAX_STATES
    moves: float = MAX_MOVES
    bytes: float = MAX_BYTES

    def with_states(self, states: float, name: str = "max_states") -> "Limits":
        """Return these limits with another number of states. More states come with room for their moves and bytes."""
        scale = _positive(states, name) / max(self.states, MAX_STATES)
        return Limits(states, self.moves * max(scale, 1), self.bytes * max(scale, 1))


_DEFAULT = Limits()
_GIVEN: ContextVar[Limits | None] = ContextVar("limits", default=None)


def limits_given() -> Limits | None:
    """Return the limits of the enclosing `limits` block, or None if no block has set any."""
    return _GIVEN.get()


def limits_in_force(max_states: float | None = None) -> Limits:
    """Return the limits that apply here and now. A `max_states` that is given overrides them."""
    found = _GIVEN.get() or _DEFAULT
    return found if max_states is None else found.with_states(max_states)


@contextmanager
def limits(*, states: float | None = None, moves: float | None = None, bytes: float | None = None) -> Iterator[None]:
    """Change how large a game may be, for all that is built inside the `with` block, in this thread.

    Args:
        states: 1,200,000 by default. Raising it raises the other two in proportion, unless they are given.
        moves: 25,000,000 by default.
        bytes: The memory that exploring one game may take; 2.5 GB by default.

    >>> from chains import Chain
    >>> with limits(states=10):
    ...     Chain.explore(0, lambda k: [(k + 1, 1)], until=100)
    Traceback (most recent call last):
    chains.TooLarge: The game has more than max_states=10 states...
    """
    new = limits_in_force() if states is None else limits_in_force().with_states(states, "states")
    given = {name: _positive(value, name) for name, value in (("moves", moves), ("bytes", bytes)) if value is not None}
    token = _GIVEN.set(replace(new, **given) if given or states is not None else _GIVEN.get())
    try:
        yield
    finally:
        _GIVEN.reset(token)


def _positive(value: float, name: str) -> float:
    if not isinstance(value, Real) or not float(value) >= 1:
        raise ChainError(f"{name} must be a positive number, not {ascii(value)[:40]}.")
    return value
