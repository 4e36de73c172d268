"""The puzzle, parameters and question that the arguments name."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from sympy import Symbol

from analytic import catalogue
from analytic._claims.puzzle import Ask, Model, Puzzle
from chains import Chain, ChainError, read
from chains._errors import unknown_name
from chains._exact.convert import to_sympy
from chains._notation.numerals import read_numeral
from chains._notation.parser import parse_expression
from chains._rules.schema import place
from chains._text.names import quoted

_READING_OPTIONS = ("start", "weights", "repair", "decimal_mark")


def load(name: str, options: Namespace) -> Puzzle:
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
    return _FileModel(lambda: found, Path(name).name) if isinstance(found, Chain) else found


class _FileModel(Model):
    """One chain. Its parameters are its symbols, if any."""

    @property
    def parameters(self) -> dict[str, str]:
        return dict.fromkeys(sorted(symbol.name for symbol in _symbols(self.build())), "real")

    def __call__(self, **parameters: Any) -> Chain:
        return self.build().subs(**parameters) if parameters else self.build()


def _symbols(chain: Chain) -> set[Symbol]:
    table = chain._table
    amounts = [amount for cost in table.costs.values() for amount in (*cost.amounts, cost.opening)]
    scalars = {*amounts, *table.start.values(), *(table.weights.tolist() if table.symbolic else ())}
    return {symbol for scalar in scalars for symbol in to_sympy(scalar).free_symbols}


def split_claim(words: list[str], puzzle: Puzzle) -> tuple[str, list[str]]:
    """The one word that sets no parameter, and the others."""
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


def ask_of(options: Namespace) -> Ask:
    statistic = options.ask or ("mean" if options.event is None else "probability")
    return Ask(statistic, options.of, options.cost, options.event, options.given, options.until)
