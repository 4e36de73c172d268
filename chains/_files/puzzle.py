"""Read a puzzle file, which holds Rules in TOML."""

import re
import tomllib
from collections.abc import Callable, Collection
from contextlib import suppress
from decimal import Decimal
from typing import Any, TypeVar

from chains._base.errors import ChainError, placed, refuse_unknown
from chains._documents.names import printable
from chains._rules.schema import KEYS, MOVE_KEYS

Built = TypeVar("Built")

SEARCHED_LINES = 400
"""In a longer file, finding the line of a mistake would be slow."""


def read(text: str, make_rules: Callable[..., Built]) -> Built:
    try:
        keys = _lowered(tomllib.loads(text, parse_float=Decimal), KEYS)  # a claim's 83.20 keeps its digits
    except tomllib.TOMLDecodeError as error:
        raise _syntax_error(str(error), text) from None
    except (ValueError, ArithmeticError):
        raise ChainError("a number is too long for TOML. Put it in quotes.") from None
    if isinstance(keys.get("format"), str) and re.fullmatch("[0-9]", keys["format"]):
        keys["format"] = int(keys["format"])
    if isinstance(keys.get("moves"), list):
        keys["moves"] = [_lowered(move, MOVE_KEYS) for move in keys["moves"]]
    try:
        refuse_unknown("key", keys, KEYS)
        return make_rules(**keys)
    except ChainError as error:
        line = _line_blamed(error, text)
        raise (placed(error, f"line {line}") if line else error) from None


def _lowered(table: Any, known: Collection[str]) -> Any:
    """Return a table with the format's own keys in lower case, unless that would merge two."""
    if not isinstance(table, dict):
        return table
    lowered = {key.lower() if key.lower() in known else key: value for key, value in table.items()}
    return lowered if len(lowered) == len(table) else table


def _syntax_error(message: str, text: str) -> ChainError:
    match = re.fullmatch(r"(.*) \(at (line ([0-9]+), column [0-9]+)\)", message, re.DOTALL)
    if not match:
        return ChainError(f"this is not TOML: {printable(message)}.")
    line = text.split("\n")[int(match[3]) - 1]
    advice = ""
    if re.search("[“”‘’]", line):
        advice = ' Use straight quotes (").'
    elif "\u00a0" in line:
        advice = " Replace its non-breaking spaces with ordinary ones."
    elif re.match(r"""[^=]*=\s*[^\s"'\[]""", line) and "overwrite" not in message:
        advice = ' Formulas, fractions and words go in quotes, as in probability = "1/2".'
    return ChainError(f"{match[2]}: this is not TOML: {printable(match[1])}.{advice}")


def _line_blamed(error: ChainError, text: str) -> int | None:
    """Return the line of the key that a refusal is about, or of the table around it."""
    unknown_key = error._unknown if type(error) is ChainError else ""  # the parser's names are no keys
    names = " ".join([*error._places, unknown_key]).lower().replace(".", " ").split()
    path = ["moves", *names[1:]] if names[:1] == ["move"] and error._places else names
    # tomllib keeps no positions, so a key is found where it first enters a growing part of the text.
    lines, deepest, blamed, complete = text.split("\n")[:SEARCHED_LINES], 0, None, 0
    for count in range(1, len(lines) + 1):
        for closing in ("", "\n]"):
            with suppress(tomllib.TOMLDecodeError):
                depth = _depth(tomllib.loads("\n".join(lines[:count]) + closing), path)
                if depth > deepest:
                    deepest, blamed = depth, complete + 1
                complete = count
    return blamed if deepest == len(path) or len(lines) < SEARCHED_LINES else None


def _depth(value: Any, path: list[str]) -> int:
    """Count how many of the path's keys can be followed. Lists are numbered from 1."""
    items = enumerate(value, 1) if isinstance(value, list) else value.items() if isinstance(value, dict) else ()
    parts = {str(key).lower(): part for key, part in items}
    return 1 + _depth(parts[path[0]], path[1:]) if path and path[0] in parts else 0
