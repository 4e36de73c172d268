"""The top of a page: its title, the story, the rules and their picture, the theorem and its idea."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

import sympy

from analytic._certificates.views import tree_of
from analytic._checker.check import Derivation
from analytic._formula.formula import Formula
from analytic._proof_text.conditions import pinned, regions_of
from analytic._proof_text.explicit import is_one_trial
from analytic._proof_text.long_formulas import WIDEST, width
from analytic._proof_text.notation import Argument, Notation
from analytic._proof_text.picture import picture_of
from analytic._proof_text.posed import Posed
from analytic._proof_text.simplify import evident
from chains._api.access import conditions_of, phrase_of
from chains._display.rules import declared, outcomes, rules_in_words
from chains._display.story import count_called, step_called, steps_called, told
from chains._documents.blocks import Block, Line, Math, Statement, Strong, reworded
from chains._documents.latex_printer import is_indicator
from chains._documents.plain import line_text
from chains._documents.shorthand import shorthand
from chains._documents.values import maths, prose
from chains._rules.measure import total_named
from chains._rules.named_values import Word
from chains._rules.symbolic import Move
from chains._rules.view import SympyMove, SympyRules

Worded = TypeVar("Worded", Line, list[Block])
LONGEST_TITLE, MOST_TESTS, MOST_ROWS = 40, 10, 5
_UNNAMED = {"result", "total", "count"}
"""The names of a cost that was read from Python, and had no telling name there."""
_ASKS = re.compile(r"\?|\b(Find|Show|Compute|Calculate|Determine|Prove)\b")


def in_own_words(blocks: Worded, posed: Posed) -> Worded:
    """Return the blocks with the story's word for a step, as in "the number of tosses"."""
    said = steps_called(posed.question.rules.description) if "steps" not in posed.costs else "steps"
    blocks = reworded(blocks, "number of steps", f"number of {said}")
    if re.search(r"\bgames\b", posed.question.rules.description):  # Such a story needs that word for itself.
        return reworded(blocks, r"(?<=\b[Tt]he )game\b(?![^“]*”)", "process")
    return blocks


def _in_words(posed: Posed) -> str:
    """Return what is asked, if that takes no formula and no name that a reader of Python made up."""
    asked = line_text(in_own_words(phrase_of(posed.question), posed))
    return asked if asked.replace(" ", "").isalpha() and not _UNNAMED & {*posed.costs} else ""


def title_of(posed: Posed) -> str:
    """Return the puzzle's own title with the statistic that is asked for, or else the whole question."""
    question, asked = posed.question, _in_words(posed)
    if not (title := question.rules.title):
        asked = re.sub(r"\*(?=\d)", "·", line_text(phrase_of(question))).replace("==", "=").replace("*", "")
        return asked[:1].upper() + asked[1:]
    is_telling = (
        len(asked) < LONGEST_TITLE and posed.costs and not any(cost.lower() in title.lower() for cost in posed.costs)
    )
    part = "the variance" if question.statistic == "variance" else asked * bool(is_telling)
    return f"{title}: {part}" if part and not any(mark in title for mark in ":?") else title


def opening(formula: Formula, notation: Notation, argument: Argument, derivation: Derivation) -> list[Block]:
    """Return the blocks for the game and its picture, the theorem, its idea, and the letter for a ratio."""
    posed, description = notation.posed, _with_question(notation.posed)
    game = argument.game or tidied(posed.game, notation)
    with shorthand(notation.shorthand.in_letters):
        model = _model(game, description, notation, argument)
        pictures = argument.pictures or picture_of(derivation, game, notation)
        if _hides_state(game, description, argument):
            words = {"0": maths(Word("play")), "1": maths(Word("end"))}
            pictures = [
                replace(each, states=[state and words[state.text] for state in each.states]) for each in pictures
            ]
        theorem = _theorem(formula, argument, notation)
        return [*told(description, posed.game), *in_own_words([*model, *pictures, *theorem], posed)]


def _hides_state(game: SympyRules, description: str, argument: Argument) -> bool:
    return argument.is_stateless and is_one_trial(game) and f"`{game.variables[0]}`" not in description


def _model(game: SympyRules, description: str, notation: Notation, argument: Argument) -> list[Block]:
    """Return the rules in words and a table, and how they bear on the description."""
    costs, letters, name = notation.posed.costs, notation.shorthand, Strong("The model.")
    if _hides_state(game, description, argument):
        blocks: list[Block] = [(name, " Each step has one of these outcomes:"), outcomes(game, costs)]
    else:
        has_end = letters.flag is None and not notation.posed.is_round and argument.game is None
        blocks = rules_in_words(game, costs, (name, " "), letters.legend(game, description), has_end)
    if unnamed := _UNNAMED & {*costs}:
        cost = unnamed.pop()
        first = "that amount plus " * (game.opening_costs.get(cost, 0) != 0)
        blocks.append(f"The quantity that we study, the {cost}, is {first}the sum of what the moves add.")
    if letters.flag is not None and f"`{letters.flag}`" in description:
        blocks.append("We write “end” for every state in which the game is over.")
    return blocks


def _with_question(posed: Posed) -> str:
    """Return the description, with the question at the end of its first paragraph if it asks none and words will do."""
    description, asked = posed.question.rules.description.strip(), _in_words(posed)
    first, gap, rest = description.partition("\n\n")
    is_open = asked and first.endswith(".") and not _ASKS.search(description)
    return f"{first} What is {asked}?{gap}{rest}" if is_open else description


def tidied(game: SympyRules, notation: Notation) -> SympyRules:
    """Return the rules without the conditions that always hold in play, and with an end such as x >= n as x = n.

    Moves with the same condition come together.
    """
    notes = tuple(map(notation.shorthand.in_line, game.notes))
    if game.variables != notation.game.variables:
        notation = notation.for_game(game)
    rows = [row for pair in zip(game.inert.moves, game.moves, strict=True) for row in _rows(*pair, notation)]
    moves = tuple(row for when in dict.fromkeys(row.when for row in rows) for row in rows if row.when == when)
    # The rows leave out what holds in play, so they no longer show where a game with no `until` ends.
    until = None if game.until is None and notation.space.until == sympy.false else tree_of(notation.plain_end)
    return SympyRules(replace(game.inert, moves=moves or game.inert.moves, until=until), game.words, notes)


def _rows(inert: Move, move: SympyMove, notation: Notation) -> Iterator[Move]:
    """Yield a move as the table shows it: a row for each case of its probability, and none where it is never made."""
    playing = notation.space.playing
    if move.ranges or playing.implies(sympy.false):
        yield inert
        return
    tests = sorted(move.probability.atoms(sympy.Rel), key=str)
    cases = regions_of(playing.also(move.when), tests[:MOST_TESTS])
    cases = cases if len(cases) <= MOST_ROWS and len(tests) <= MOST_TESTS else [sympy.true]
    for case in cases if not playing.implies(~move.when) else ():
        facts, when = (
            playing.also(move.when, case),
            move.when if case == sympy.true else notation.plainly(playing, move.when & case),
        )
        named = {
            x: value
            for x, value in pinned(facts, notation.game.variables).items()
            if x.name in notation.game.words.values
        }
        to = {x.name: tree_of(value.xreplace(named)) for x, value in move.to.items()}
        if (chance := notation.chance(replace(move, probability=evident(facts, move.probability)))) != 0:
            yield replace(
                inert, to=to, when=tree_of(sympy.true if playing.implies(when) else when), probability=tree_of(chance)
            )


def _asked(notation: Notation) -> tuple[Line, list[Block]]:
    """Return the words for what is asked, and the blocks that name a quantity which is too long for them."""
    posed, game = notation.posed, notation.game
    asked, quantity = notation.shorthand.in_line(phrase_of(posed.question)), posed.final
    if posed.question.statistic == "long_run" and posed.observed is not None and is_indicator(posed.observed):
        value, event = posed.observed.args[0].args
        return prose("the long-run proportion of the time with {}", game.worded(event)) if value == 1 else asked, []
    if posed.question.statistic == "rate" and not conditions_of(posed.question.rules):
        total, step = total_named(*posed.costs or [None]), step_called(posed.question.rules.description)
        if total.startswith("number of "):
            return f"the long-run average {total} per {step}", []
        return f"the long-run average of what each {step} adds to the {total}", []
    if quantity is None or posed.question.measure is None or posed.question.measure.terms[0].kind != "final":
        return asked, []
    written = maths(game.worded(quantity))
    if quantity.is_Symbol and (count := count_called(posed.question.rules.description, quantity.name)):
        return _swapped(asked, written.text, (written, f" ({count})")), []
    if width(game.worded(quantity)) <= WIDEST / 3:
        return asked, []
    name = sympy.Symbol(notation.letter("RYZ"))
    ended = notation.space.parameters.for_all(*game.variables).also(notation.space.invariant, notation.space.until)
    return _swapped(asked, written.text, maths(name)), [
        "The result of the game is",
        notation.define(name, game.worded(notation.with_plain_cases(ended, quantity))),
    ]


def _swapped(line: Line, text: str, new: Line) -> Line:
    """Return the line with its first formula replaced, if that has this text. A condition may follow it."""
    parts = [*_flat(line)]
    place = next((n for n, part in enumerate(parts) if isinstance(part, Math)), None)
    return tuple(new if n == place and line_text(part) == text else part for n, part in enumerate(parts))


def _flat(line: Line) -> Iterator[Line]:
    yield from (part for inner in line for part in _flat(inner)) if isinstance(line, tuple) else [line]


def _theorem(formula: Formula, argument: Argument, notation: Notation) -> Iterator[Block]:
    """Yield the theorem and its idea. The first of them that needs the letter for a ratio explains it."""
    facts, stated, letters = notation.space.parameters, notation.stated(formula.expr), notation.shorthand
    stated = stated if argument.stated is None else argument.stated
    asked, naming = (argument.asked, []) if argument.asked else _asked(notation)
    scope = (declared(notation.game, formula._domain.phrase()), " Then") if formula.parameters else "In this game,"
    notation.confirm(formula.expr, stated, where=facts)
    ratio: Line = (
        maths(sympy.Eq(letters.ratio[0], notation.factored(letters.ratio[1]), evaluate=False)) if letters.ratio else ()
    )
    if letters.ratio and not facts.implies(sympy.Ne(letters.ratio[1], 0)):
        ratio = ratio, " and ", Math("0^0 = 1", "0^0 = 1")
    plain = maths(stated)
    with shorthand(letters.in_full):
        needs_ratio = maths(stated) != plain
        shown = notation.display(stated, where=facts, end="," if needs_ratio else ".")
    verb = (
        ", is" if conditions_of(notation.posed.question.rules) else " equals" if " is " in line_text(asked) else " is"
    )
    yield from naming
    yield Statement([prose("{} {}{}", scope, asked, verb), shown, *[prose("where {}.", ratio)] * needs_ratio])
    if formula._domain.remark:
        yield formula._domain.remark
    yield (
        Strong("Idea."),
        " ",
        argument.idea,
        prose(" In the proof we write {}.", ratio) if ratio and not needs_ratio else (),
    )
