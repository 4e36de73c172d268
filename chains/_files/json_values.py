"""Turn states into JSON values and back, and read JSON without loss."""

import json
import math
import numbers
import re
from collections.abc import Hashable
from fractions import Fraction
from typing import Any

import numpy as np
import sympy
from flint import fmpz

from chains._base.errors import ChainError
from chains._documents.names import quoted
from chains._files.cells import CellReader
from chains._files.grid import repeated
from chains._model.naming import Leaving, Timed
from chains._numbers.convert import to_fraction, to_sympy
from chains._numbers.printing import LONGEST_PRINTABLE_BITS, full_text


class JsonDecimal(str):
    """This text is a JSON number with a point or an exponent, as it was written."""

    __slots__ = ()
    __repr__ = str.__str__


def loads(text: str) -> Any:
    """Parse JSON with every digit kept. A json.JSONDecodeError is left for the caller to place."""
    return json.loads(
        text,
        parse_float=JsonDecimal,
        parse_constant=JsonDecimal,
        parse_int=lambda digits: int(fmpz(digits)) if len(digits) > 600 else int(digits),
        object_pairs_hook=_object,
    )


def dumps(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    for key in repeated(key for key, _ in pairs) if len(result) < len(pairs) else ():
        raise ChainError(f"the key {quoted(key)} occurs twice in {quoted(result)}. Keep one.")
    return result


def encoded(state: Any) -> Any:
    """Return a state as JSON. A tuple is a list, and what JSON lacks is named by a key, as in {"set": [1, 2]}."""
    if state is None or isinstance(state, str | bool) or (isinstance(state, float) and math.isfinite(state)):
        return state
    if isinstance(state, np.bool_):
        return bool(state)
    if isinstance(state, numbers.Integral):
        number = int(state)
        return number if number.bit_length() < LONGEST_PRINTABLE_BITS else {"integer": full_text(number)}
    if isinstance(state, Fraction | sympy.Rational):
        return {"fraction" if isinstance(state, Fraction) else "rational": full_text(state)}
    if isinstance(state, tuple):
        return [encoded(part) for part in state]
    if isinstance(state, frozenset):
        return {"set": sorted(map(encoded, state), key=dumps)}
    if isinstance(state, Leaving):
        return {"leaving": encoded(state.state)}
    if isinstance(state, Timed):
        return {"after": [encoded(state.state), state.time]}
    raise ChainError(
        f"no format holds a {type(state).__name__} such as {quoted(state)} in a state. "
        "Make states of numbers, text, tuples and frozensets, or pickle the chain."
    )


_NUMBERS = {"integer": lambda value: int(value.numerator), "fraction": to_fraction, "rational": to_sympy}


def decoded(value: Any) -> Hashable:
    if type(value) is JsonDecimal and math.isfinite(float(value)):
        return float(value)
    if isinstance(value, list):
        return tuple(map(decoded, value))
    if not isinstance(value, dict | JsonDecimal):
        return value
    kind, content = next(iter(value.items())) if isinstance(value, dict) and len(value) == 1 else ("", None)
    if kind == "set" and isinstance(content, list):
        return frozenset(map(decoded, content))
    if kind == "leaving":
        return Leaving(decoded(content))
    if kind == "after" and isinstance(content, list) and len(content) == 2 and type(content[1]) is int:
        return Timed(decoded(content[0]), content[1])
    shape = "-?[0-9]+" if kind == "integer" else "-?[0-9]+(/[0-9]+)?"
    if kind in _NUMBERS and isinstance(content, str) and re.fullmatch(shape, content):
        return _NUMBERS[kind](CellReader().amount(content))
    raise ChainError(f"{quoted(value)} is not a state. Use a number, text or a list of them.")
