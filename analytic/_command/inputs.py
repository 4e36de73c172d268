"""The puzzle, parameters and question that the arguments name."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from analytic import catalogue
from analytic._command.choices import with_aim
from analytic._quantity.python_puzzle import PythonPuzzle
from analytic._verdicts.keys import QUESTION_KEYS, label, read_question
from analytic.catalogue._game_puzzle import GamePuzzle
from chains import Chain, ChainError, Game, Question, Rules, read
from chains._api.access import model_of
from chains._base.errors import place, unknown_name
from chains._documents.names import quoted
from chains._expressions.numerals import read_numeral
from chains._expressions.parser import parse_expression
from chains._model.symbols import symbol_names
from chains._numbers.convert import to_sympy

Puzzle = Rules | PythonPuzzle

_READING_OPTIONS = ("start", "weights", "repair", "decimal_mark", "encoding", "sheet", "columns")


def load(name: str, options: Namespace) -> Puzzle:
    return with_aim(_open(name, options), options)


def _open(name: str, options: Namespace) -> Puzzle:
    reading = {key: value for key in _READING_OPTIONS if (value := getattr(options, key, None))}
    if name in catalogue.names():
        if reading:
            raise ChainError(
                f"--{next(iter(reading)).replace('_', '-')} goes with a chain file, not a catalogue puzzle."
            )
        return catalogue.load(name)
    if not Path(name).suffix:
        raise unknown_name("puzzle", name, catalogue.names())
    found = read(name, **reading)
    if isinstance(found, Game):
        return GamePuzzle(lambda: found, Path(name).name, _kinds={})
    if not isinstance(found, Chain):
        return found
    kinds = dict.fromkeys(sorted(symbol_names(model_of(found).table)), "real")
    return PythonPuzzle(lambda **values: found.subs(**values) if values else found, Path(name).name, _kinds=kinds)


def split_claim(words: list[str], puzzle: Puzzle) -> tuple[str, list[str]]:
    """Return the one word that sets no parameter, and the others."""
    claims = [word for word in words if word.partition("=")[0] not in puzzle.parameters or "=" not in word]
    if not claims:
        raise ChainError('Give the claim after the parameters, as in: chains check glasses n=6 "83.2".')
    others = list(words)
    others.remove(claims[-1])
    return claims[-1], others


def parameters_of(words: list[str], puzzle: Puzzle) -> dict[str, Any]:
    parameters: dict[str, Any] = {}
    for word in words:
        name, equals, text = word.partition("=")
        if not equals:
            raise ChainError(f"{quoted(word)} is not a parameter, such as n=6. Put a claim with spaces in quotes.")
        if name not in puzzle.parameters:
            raise unknown_name("parameter", name, puzzle.parameters)
        if name in parameters:
            raise ChainError(f"The parameter {name} is given twice.")
        with place(f"The parameter {name}"):
            numeral = read_numeral(text)
            value = to_sympy(numeral.value) if numeral else parse_expression(text, puzzle.parameters)
        parameters[name] = int(value) if value.is_Integer else value
    return parameters


def question_keys(options: Namespace) -> dict[str, Any]:
    keys = {key: value for key in QUESTION_KEYS if (value := getattr(options, key, None)) is not None}
    return {"ask": "probability" if "event" in keys else "mean", **keys}


def question_in(options: Namespace) -> tuple[Question, str, str]:
    """Return the question that the options ask, the puzzle's title, and the question in a few words."""
    puzzle, keys = load(options.puzzle, options), question_keys(options)
    return read_question(puzzle, keys), puzzle.title or options.puzzle, label(keys)


def budget(options: Namespace) -> dict[str, Any]:
    return {} if options.seconds is None else {"seconds": options.seconds}
