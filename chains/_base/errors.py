"""The errors by which input is refused."""

import difflib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager


class ChainError(ValueError):
    """Input was refused. The message names the place and the fix.

    >>> from chains import Chain
    >>> try:
    ...     Chain.from_matrix([[0.5, 0.4], [0, 1]], start=0)
    ... except ChainError as error:
    ...     print(error)
    The probabilities from state 0 sum to 9/10, not 1: 1/10 is missing...
    """

    __module__ = "chains"
    _places: tuple[str, ...] = ()
    """The places that were put in front of the message, outermost first."""
    _unknown: str = ""
    """The name that does not exist, if that is the fault."""


class TooLarge(ChainError):
    """The request is past a stated limit. The message says which, and `limits` raises those on a game's size.

    >>> from chains import Chain
    >>> try:
    ...     Chain.explore(0, lambda k: [(k + 1, 1)], until=100, max_states=10)
    ... except TooLarge as error:
    ...     print(error)
    The game has more than max_states=10 states...
    """

    __module__ = "chains"


class Undefined(ChainError):
    """An expression has no value at the given point."""


def refuse_unknown(kind: str, names: Iterable[str], known: Collection[str]) -> None:
    """Refuse the first of the names that does not exist."""
    for name in names:
        if name not in known:
            raise unknown_name(kind, name, known)


def unknown_name(kind: str, name: object, known: Iterable[str]) -> ChainError:
    """Return the error for a name that does not exist, which suggests the likeliest one that does."""
    names = sorted(known)
    close = difflib.get_close_matches(str(name)[:80], names, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    choices = ", ".join(map(repr, names[:30])) or "none"
    error = ChainError(
        f"Unknown {kind} {repr(name) if len(repr(name)) < 80 else repr(name)[:76] + '...'}.{hint} Known: {choices}."
    )
    error._unknown = str(name)
    return error


def placed(error: ChainError, where: str) -> ChainError:
    """Put the place where the error arose in front of its message, and return the error."""
    message = str(error)
    error.args = (f"{where}: {message}{'' if message.endswith(('.', '?')) else '.'}",)
    error._places = (where, *error._places)
    return error


@contextmanager
def place(where: str) -> Iterator[None]:
    """Prefix any refusal with a place, and make one of nesting too deep for Python."""
    try:
        yield
    except ChainError as error:
        raise placed(error, where) from None
    except RecursionError:
        raise TooLarge(f"{where}: this is nested too deeply. Flatten it.") from None
