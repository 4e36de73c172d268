"""A question as the keys of a claim, or the options of the command, spell it."""

from collections.abc import Mapping
from typing import Any

from analytic._quantity.python_puzzle import PythonPuzzle
from chains import ChainError, Question, Rules, RulesTotal
from chains._api.access import STATISTICS, question_of, with_symbol
from chains._base.errors import place, refuse_unknown
from chains._expressions.parser import read_scalar
from chains._numbers.convert import to_sympy

OBSERVED_KEYS = ("final", "highest", "lowest", "long_run")
"""Each is a method of a puzzle, and takes an expression in the state."""
QUESTION_KEYS = ("ask", "of", "cost", "event", "given", "until", "stopped_after", *OBSERVED_KEYS)


def read_puzzle(puzzle: Rules | PythonPuzzle, keys: Mapping[str, Any]) -> Rules | PythonPuzzle:
    """Return the game that the keys ask about. A new name as the horizon, or under `of`, becomes a parameter."""
    if keys.get("until") is not None:
        puzzle = puzzle.until(keys["until"])
    for key in ("stopped_after", "of"):
        name = keys.get(key)
        if isinstance(name, str) and name.isidentifier() and name not in puzzle.parameters:
            with place(key):
                is_real = key == "of" and (asked := STATISTICS.get(str(keys.get("ask")))) and asked.has_real_argument
                puzzle = with_symbol(puzzle, name) if is_real else puzzle.declaring(**{name: "integer"})
    if keys.get("stopped_after") is not None:
        puzzle = puzzle.stopped_after(keys["stopped_after"])
    return puzzle if keys.get("given") is None else puzzle.given(keys["given"])


def read_total(puzzle: Rules | PythonPuzzle, keys: Mapping[str, Any]) -> RulesTotal:
    """Return the steps of the game that `read_puzzle` gave, unless a key names another total."""
    match _subject(keys):
        case "cost":
            return puzzle.total(keys["cost"])
        case "final" | "highest" | "lowest" as key:
            with place(key):
                return getattr(puzzle, key)(keys[key])
    return puzzle.steps()


def read_question(puzzle: Rules | PythonPuzzle, keys: Mapping[str, Any]) -> Question:
    statistic, argument = _statistic(keys), keys.get("of")
    refuse_unknown("question", [statistic], STATISTICS)
    if (argument is None) == STATISTICS[statistic].takes_argument:
        names = ", ".join(name for name, kind in STATISTICS.items() if kind.takes_argument)
        raise ChainError(f"`of` gives the number for {names}, and goes with nothing else.")
    if (keys.get("event") is None) == (statistic == "probability"):
        raise ChainError("`event` names the ending for a probability, and goes with nothing else.")
    if (keys.get("long_run") is None) == (statistic == "long_run"):
        raise ChainError('`long_run` names what to average, as in long_run = "k == 0", and goes with no other `ask`.')
    puzzle = read_puzzle(puzzle, keys)
    if statistic == "probability":
        return puzzle.probability(keys["event"])
    if statistic == "long_run":
        with place("long_run"):
            return puzzle.long_run(keys["long_run"])
    total = read_total(puzzle, keys)
    if argument is None:
        return question_of(total, statistic)
    with place("of"):
        if statistic == "pgf":
            return total.pgf(argument)
        return question_of(total, statistic, argument if isinstance(argument, str) else to_sympy(read_scalar(argument)))


def _subject(keys: Mapping[str, Any]) -> str | None:
    """Return the one key that says what is counted."""
    named = [key for key in ("cost", *OBSERVED_KEYS) if keys.get(key) is not None]
    if named[1:] or (named and named != ["cost"] and keys.get("event") is not None):
        raise ChainError(f"`{named[0]}` and `{[*named, 'event'][1]}` ask different things. Keep one.")
    return named[0] if named else None


def _statistic(keys: Mapping[str, Any]) -> str:
    statistic = str(keys.get("ask", "mean"))
    return "long_run" if _subject(keys) == "long_run" and statistic == "mean" else statistic


def label(keys: Mapping[str, Any]) -> str:
    """Return the question in a few words, which are the user's own."""
    subject = _subject(keys)
    total = "steps" if subject is None else str(keys[subject])
    if subject in ("final", "highest", "lowest"):
        total = f"{subject} {total}"
    text = STATISTICS[_statistic(keys)].label.format(total=total, argument=keys.get("of", keys.get("event")))
    changes = (key for key in ("until", "stopped_after", "given") if keys.get(key) is not None)
    return text + "".join(f" {key.replace('_', ' ')} {keys[key]}" for key in changes)


def open_parameters(question: Question, at: Mapping[str, Any]) -> list[str]:
    """Return the integer parameters that have no value yet."""
    kinds = question.rules.parameters
    refuse_unknown("parameter", at, kinds)
    return [name for name, kind in kinds.items() if kind == "integer" and name not in at]
