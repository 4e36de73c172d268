"""A puzzle file: Rules in TOML."""

import re
import tomllib
from collections.abc import Collection, Iterator
from decimal import Decimal
from typing import Any

from chains._errors import ChainError, unknown_name
from chains._files.source import Options, placed
from chains._rules.rules import FORMAT, KEYS, Rules
from chains._rules.schema import MOVE_KEYS
from chains._text.names import printable

Path = tuple[str, ...]
_KEY = r"""(?:[\w-]+|"[^"]*"|'[^']*')"""
_OPENING = re.compile(rf"\s*(\[?\[?)\s*({_KEY}(?:\s*\.\s*{_KEY})*)\s*[=\]]")


def read(text: str, options: Options) -> Rules:
    try:
        keys = _lowered(tomllib.loads(text, parse_float=Decimal), KEYS)  # a claim's 83.20 keeps its digits
    except tomllib.TOMLDecodeError as error:
        raise _syntax_error(str(error), text) from None
    except (ValueError, ArithmeticError):
        raise ChainError("a number is too long for TOML. Put it in quotes.") from None
    if keys.get("format") == str(FORMAT):
        keys["format"] = FORMAT
    if isinstance(keys.get("moves"), list):
        keys["moves"] = [_lowered(move, MOVE_KEYS) for move in keys["moves"]]
    try:
        for key in keys:
            if key not in KEYS:
                raise unknown_name("key", key, KEYS)
        return Rules(**keys)
    except ChainError as error:
        line = _line_blamed(str(error), text)
        raise (placed(error, f"line {line}") if line else error) from None


def _lowered(table: Any, known: Collection[str]) -> Any:
    """The table with the format's own keys in lower case, unless that would merge two."""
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


def _line_blamed(message: str, text: str) -> int | None:
    """The line of the key that a refusal begins with, such as "move 2: to.k: ", or of the table around it."""
    match = re.match(r"(?:move ([0-9]+): )?((?:[^\s:]+: )*)(?:Unknown (?:key|state variable) '([^']*)')?", message)
    assert match
    names = re.findall(r"[^\s:.]+", match[2]) + [match[3]] * bool(match[3])
    path = (*(("moves", match[1]) if match[1] else ()), *(name.lower() for name in names))
    lines = dict(reversed(list(_key_lines(text))))
    return next((lines[path[:size]] for size in range(len(path), 0, -1) if path[:size] in lines), None)


def _key_lines(text: str) -> Iterator[tuple[Path, int]]:
    """Each key and table with its line, which tomllib does not keep. Moves are numbered from 1."""
    table: Path = ()
    moves, listing = 0, False
    bare = re.sub(r"(?s)#[^\n]*|(\"\"\"|''').*?\1", lambda match: "\n" * match[0].count("\n"), text)
    for number, line in enumerate(bare.split("\n"), 1):
        if listing and line.lstrip().startswith("{"):
            moves += 1
            yield ("moves", str(moves)), number
        if not (match := _OPENING.match(line)):
            continue
        path = tuple(name.strip("\"'").lower() for name in re.findall(_KEY, match[2]))
        listing = (*table, *path) == ("moves",) and not match[1] and line.rstrip().endswith("[")
        if match[1]:
            moves += path == ("moves",)
            table = path = ("moves", str(moves), *path[1:]) if path[0] == "moves" else path
        else:
            path = (*table, *path)
        yield from ((path[:size], number) for size in range(1, len(path) + 1))
