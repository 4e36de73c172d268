"""Users' states and names as short, harmless text."""

import unicodedata
from collections.abc import Iterable
from itertools import islice

from chains._numbers.printing import rational_text

LONGEST_NAME = 80


def printable(text: str) -> str:
    """Spell out the control characters of a text, so that it cannot steer a terminal or break a line."""
    if text.isprintable():
        return text
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cf", "Cs", "Zl", "Zp") else c for c in text)


def shortened(text: str, length: int = LONGEST_NAME) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."


def quoted(value: object) -> str:
    """Return a value as it would be typed, for messages."""
    try:
        text = rational_text(value) if type(value) is int else repr(value)
    except ValueError:  # it holds an integer too long for Python to print
        text = f"<a long {type(value).__name__}>"
    return shortened(printable(text))


def state_name(state: object) -> str:
    """Return a state as it is shown in tables and pictures."""
    if isinstance(state, str) and state:
        return shortened(printable(state))
    if isinstance(state, frozenset):
        return shortened("{" + ", ".join(sorted(map(state_name, state))) + "}")
    return quoted(state)


def listed(states: Iterable[object], most: int = 6) -> str:
    names = [state_name(state) for state in islice(states, most + 1)]
    return ", ".join([*names[:most], "..."] if len(names) > most else names)


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
