"""The reading of the arguments of questions, with refusals that say which one was wrong."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from numbers import Integral
from typing import Any

from chains._base.errors import ChainError
from chains._documents.names import quoted
from chains._expressions.parser import read_scalar
from chains._numbers.ratio import Number, Ratio, Scalar

CONDITION_HINT = "Only Rules take a condition as text. Give a chain a function, such as lambda state: state == 10."


def exact(value: Any, role: str) -> Scalar:
    try:
        return read_scalar(value)
    except ChainError as error:
        raise ChainError(f"{role} {quoted(value)} is refused: {str(error).rstrip('.')}.") from None


def rational(value: Any, role: str) -> Number:
    number = exact(value, role)
    if type(number) is Ratio:
        raise ChainError(f"{role} {quoted(value)} is refused: a rational number is needed.")
    return number


def quantile_level(value: Any) -> Number:
    level = rational(value, "The level")
    if not 0 <= level <= 1:
        raise ChainError(f"A quantile's level lies between 0 and 1, such as 0.99, not {quoted(value)}.")
    return level


def whole(value: Any, role: str, least: int, most: int | None = None) -> int:
    if not isinstance(value, Integral) or int(value) < least or (most is not None and int(value) > most):
        limits = f"of at least {least}" if most is None else f"from {least} to {most:,}"
        raise ChainError(f"{role} must be a whole number {limits}, not {quoted(value)}.")
    return int(value)


def hashable(value: Any) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True


def is_collection(value: Any) -> bool:
    """Tell whether a value can only be several states, and not one."""
    return isinstance(value, range | Iterator) or (isinstance(value, Iterable) and not hashable(value))


def ending_test(until: Any) -> Callable[[Any], Any] | None:
    """Return `until` as a function of the state."""
    if until is None or callable(until):
        return until
    if isinstance(until, range):
        return lambda state: state in until
    if is_collection(until):
        states = list(until)
        if not all(map(hashable, states)):
            raise ChainError(f"`until` lists something that cannot be a state: {quoted(states)}.")
        return frozenset(states).__contains__
    if isinstance(until, frozenset):  # a state, or a set of states
        return lambda state: state == until or state in until
    return lambda state: state == until


def refuse_mistaken_until(until: Any, states: Sequence[Hashable]) -> None:
    """Refuse the slips in `until` that would silently give a game that never ends."""
    if isinstance(until, tuple) and until not in states and any(part in states for part in until):
        raise ChainError(f"until={quoted(until)} is read as one state. For several, write a set.")
    if isinstance(until, list) and tuple(until) in states and not any(part in states for part in until):
        raise ChainError(f"until={quoted(until)} is read as several states. For one, write {quoted(tuple(until))}.")
    if is_written_condition(until) and until not in states:
        raise ChainError(f"until={quoted(until)} is read as a state. {CONDITION_HINT}")


def is_written_condition(value: Any) -> bool:
    return isinstance(value, str) and any(sign in value for sign in "<>=")
