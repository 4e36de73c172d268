"""Rules in words and a table, for Jupyter and for the opening of a proof."""

from __future__ import annotations

import inspect
import re
import textwrap
from collections.abc import Collection, Iterable, Iterator, Sequence

import sympy

from chains._documents.blocks import Block, Line, Listing, Math, TextTable, joined
from chains._documents.escape import latex_name
from chains._documents.shorthand import as_printed
from chains._documents.values import maths
from chains._rules.measure import total_named
from chains._rules.named_values import Word
from chains._rules.view import SympyMove, SympyRules

_TERM = r"(?:\d*[A-Za-zα-ω]|\d+)"
_BRACKET = rf"\({_TERM}(?: [-+] {_TERM})+\)"
_ATOM = rf"[⌊⌈]?(?:{_TERM}(?:{_BRACKET})?|{_BRACKET})[⌋⌉]?"
_FORMULA = re.compile(
    rf"(?<![^ (])(`\w+`|(?!a (?!and |[-+=])|[AI] ){_ATOM}(?:(?:/| [-+=] ){_ATOM})*)(?=[ ,;:?)-]|\.(?: |$))"
)
"""Such as n, z/2 + 1 or `coins` in the running text of a description, but not the English words a and I."""
_FLOORS = str.maketrans({"⌊": r"\lfloor ", "⌋": r"\rfloor ", "⌈": r"\lceil ", "⌉": r"\rceil "})


def describe_rules(
    game: SympyRules,
    description: str,
    costs: Sequence[str],
    flag: sympy.Symbol | None = None,
    legend: Line = (),
    is_endless: bool = False,
) -> list[Block]:
    """Return the rules in words and a table, with just these costs. A `flag` that marks the end goes unmentioned."""
    opening = (
        (("Let ", _parameters(game), ". ") if game.parameters else ()),
        _state(game, len(game.variables) - (flag is not None)),
        (legend, ". It starts at ") if legend else ", which starts at ",
        point(game.state(game.start.values())),
        ". ",
        *_named_values(game),
        *((note, " ") for note in game.notes),
        "Each step is one of these moves:" if flag or is_endless else _until(game),
    )
    blocks: list[Block] = [*_story(description, game), opening, _moves(game, costs)]
    if charges := [
        (maths(amount), f" to the {total_named(name)}")
        for name, amount in game.opening_costs.items()
        if amount and name in costs
    ]:
        blocks.append(("The opening of the game, before the first step, adds ", joined(charges, last=" and "), "."))
    return blocks


def _story(description: str, game: SympyRules) -> Iterator[Block]:
    """Yield the paragraphs of a description. What is indented after a blank line is a listing."""
    letters = {symbol.name for symbol in (*game.parameters, *game.variables)}
    # A listing that follows the first line is all the rest of the text, so its indentation would pass for a margin.
    text = description if re.match(r".*:\n\s*\n", description) else inspect.cleandoc(description)
    for number, part in enumerate(re.split(r"\n\s*\n(?=\S)|(?<=:)\n\s*\n", text)):
        if number and part.startswith("    "):
            yield Listing(textwrap.dedent(part).splitlines())
        elif part:
            pieces = _FORMULA.split(" ".join(part.split()))
            yield tuple(_set(piece, letters) if place % 2 else piece for place, piece in enumerate(pieces))


def _set(text: str, letters: Collection[str]) -> Line:
    """Return a run of letters, numbers and signs as maths, if its letters are the game's, and so a quoted name."""
    if text.startswith("`"):
        return maths(sympy.Symbol(text[1:-1])) if text[1:-1] in letters else text
    used = set(re.findall("[A-Za-zα-ω]", text))
    return (
        Math(re.sub("[α-ω]", lambda letter: latex_name(letter[0]) + " ", text.translate(_FLOORS)), text)
        if used and used <= {*letters}
        else text
    )


def _until(game: SympyRules) -> Line:
    end = "no move leads on" if game.until is None else maths(game.worded(game.until))
    return "The game ends when ", end, ". Until then, each step is one of these moves:"


def _state(game: SympyRules, size: int) -> Line:
    if not game.words.values:
        kind = {1: "integer", 2: "pair of integers", 3: "triple of integers"}.get(size, "tuple of integers")
        return f"The state is the {kind} ", point(game.variables)
    return "The state is ", point(game.variables)


def _named_values(game: SympyRules) -> Iterator[Line]:
    for words in dict.fromkeys(game.words.values.values()):
        variables = [maths(sympy.Symbol(name)) for name, own in game.words.values.items() if own == words]
        names = joined([maths(Word(word)) for word in words], last=" and ")
        yield (
            "The values of ",
            joined(variables, last=" and "),
            " are among ",
            names,
            ", which count as 0, 1 and so on where a formula needs a number. ",
        )
    if 0 < len(game.words.values) < len(game.variables):
        yield "The rest of the state is whole numbers. "


def _parameters(game: SympyRules) -> Line:
    """Return words such as "n be an integer and p be real, with n >= 1 and 0 < p < 1"."""
    kinds = []
    for real, one, many in ((False, "an integer", "integers"), (True, "a real number", "real numbers")):
        if group := [maths(p) for p in game.parameters if (p in game.reals) == real]:
            kinds.append((joined(group, last=" and "), " be ", many if group[1:] else one))
    return joined(kinds, " and "), (() if game.assume == sympy.true else (" with ", maths(game.assume)))


class State(sympy.Tuple):
    """The values of a game's variables, which a page's shorthand may shorten."""


def point(values: Iterable[sympy.Expr], is_state: bool = True) -> Math:
    parts = [maths(value) for value in (as_printed(State(*values)) if is_state else values)]
    if len(parts) == 1:
        return parts[0]
    return Math(rf"\left({', '.join(p.latex for p in parts)}\right)", f"({', '.join(p.text for p in parts)})")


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
            header.append(name)
            columns.append([maths(game.worded(move.costs.get(name, sympy.S.Zero))) for move in game.moves])
    return TextTable(header, list(zip(*columns, strict=True)))


def _condition(game: SympyRules, move: SympyMove) -> Line:
    parts: list[Line] = [
        ("for ", maths(index), " from ", maths(game.worded(low)), " to ", maths(game.worded(high)))
        for index, low, high in move.ranges
    ]
    if isinstance(move.when, sympy.Or) and all(isinstance(part, sympy.Ne) for part in move.when.args):
        parts.append(("unless ", maths(game.worded(sympy.And(*(~part for part in move.when.args))))))
    elif move.when != sympy.true:
        parts.append(("if ", maths(game.worded(move.when))))
    return joined(parts) or "always"
