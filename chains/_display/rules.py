"""Rules in words and a table, for Jupyter and for the opening of a proof."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import sympy

from chains._display.story import told
from chains._documents.blocks import Block, Line, Math, TextTable, joined
from chains._documents.latex_printer import is_indicator
from chains._documents.shorthand import as_printed
from chains._documents.values import maths
from chains._rules.measure import total_named
from chains._rules.named_values import Word
from chains._rules.view import SympyMove, SympyRules


def describe_rules(game: SympyRules, description: str) -> list[Block]:
    """Return the rules in words and a table."""
    declaring = (
        (declared(game, maths(game.assume) if game.assume != sympy.true else ()), " ") if game.parameters else ()
    )
    return [*told(description, game), *rules_in_words(game, game.costs, declaring)]


def rules_in_words(
    game: SympyRules, costs: Sequence[str], opening: Line = (), legend: Line = (), has_end: bool = True
) -> list[Block]:
    """Return the state, the start, the end and the moves, with just these costs. The `legend` explains the state."""
    text = (
        opening,
        ("The state is ", point(game.variables)),
        (legend, ". It starts at ") if legend else ", which starts at ",
        point(game.state(game.start.values())),
        ". ",
        *_named_values(game),
        *((note, " ") for note in game.notes),
        _until(game) if has_end else "Each step is one of these moves:",
    )
    blocks: list[Block] = [text, _moves(game, costs)]
    if charges := [
        (f"the {total_named(name)} is already ", maths(amount))
        for name, amount in game.opening_costs.items()
        if amount and name in costs
    ]:
        blocks.append(("Before the first step, ", joined(charges, last=" and "), "."))
    return blocks


def _until(game: SympyRules) -> Line:
    end = "no move leads on" if game.until is None else maths(game.worded(game.until))
    return "The game ends when ", end, ". Until then, each step is one of these moves:"


def _named_values(game: SympyRules) -> Iterator[Line]:
    for words in dict.fromkeys(game.words.values.values()):
        variables = [maths(sympy.Symbol(name)) for name, own in game.words.values.items() if own == words]
        names = joined([maths(Word(word)) for word in words], last=" or ")
        yield "Here ", joined(variables, last=" and "), " are each " if variables[1:] else " is ", names, ". "


def declared(game: SympyRules, condition: Line) -> Line:
    """Return a sentence such as "Let n be an integer and p be a real number with n >= 1 and 0 < p < 1."."""
    kinds: list[Line] = []
    for real, one, many in ((False, "an integer", "integers"), (True, "a real number", "real numbers")):
        if group := [maths(p) for p in game.parameters if (p in game.reals) == real]:
            kinds.append((joined(group, last=" and "), " " if kinds else " be ", many if group[1:] else one))
    return "Let ", joined(kinds, " and "), (", with " if kinds[1:] else " with ", condition) if condition else (), "."


class State(sympy.Tuple):
    """The values of a game's variables, which a page's shorthand may shorten."""


def point(values: Iterable[sympy.Expr], is_state: bool = True) -> Math:
    parts = [maths(_in_cases(value)) for value in (as_printed(State(*values)) if is_state else values)]
    if len(parts) == 1:
        return parts[0]
    return Math(rf"\left({', '.join(p.latex for p in parts)}\right)", f"({', '.join(p.text for p in parts)})")


def _in_cases(value: sympy.Expr) -> sympy.Expr:
    """Spell out both cases of a value such as 2 [k = 1], which as a state reads like "2, if k = 1"."""
    return sympy.Piecewise(*value.args[:1], (sympy.UnevaluatedExpr(0), True)) if is_indicator(value) else value


def outcomes(game: SympyRules, costs: Sequence[str]) -> TextTable:
    """Return the table of a game whose one variable is 1 once it is over, with words in place of that variable."""
    table = _moves(game, costs)
    fates = ("ends" if [*move.to.values()] == [1] else "goes on" for move in game.moves)
    return TextTable(
        ["the game", *table.header[1:]], [[fate, *row[1:]] for fate, row in zip(fates, table.rows, strict=True)]
    )


def _moves(game: SympyRules, shown: Sequence[str]) -> TextTable:
    header: list[Line] = [("next ", point(game.variables)), "probability"]
    columns: list[list[Line]] = [
        [point(game.state(move.to.values())) for move in game.moves],
        [maths(game.worded(move.probability)) for move in game.moves],
    ]
    if any(move.when != sympy.true or move.ranges for move in game.moves):
        header.append("applies")
        columns.append([_condition(game, move) for move in game.moves])
    for name in shown:
        if any(name in move.costs for move in game.moves):
            header.append(f"adds to the {total_named(name)}" if total_named(name) in (name, f"total {name}") else name)
            columns.append([maths(game.worded(move.costs.get(name, sympy.S.Zero))) for move in game.moves])
    return TextTable(header, list(zip(*columns, strict=True)))


def _condition(game: SympyRules, move: SympyMove) -> Line:
    parts: list[Line] = [
        (
            "for ",
            joined([maths(each[0]) for each in alike], last=" and "),
            " from ",
            maths(game.worded(low)),
            " to ",
            maths(game.worded(high)),
        )
        for (low, high), alike in groupby(move.ranges, key=lambda limits: limits[1:])
    ]
    if isinstance(move.when, sympy.Or) and all(isinstance(part, sympy.Ne) for part in move.when.args):
        parts.append(("unless ", maths(game.worded(sympy.And(*(~part for part in move.when.args))))))
    elif move.when != sympy.true:
        parts.append(("if ", maths(game.worded(move.when))))
    return joined(parts) or "always"
