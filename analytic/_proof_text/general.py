"""The argument for any finite game: it ends, and its linear equations have the solution that was checked."""

from analytic._checker.check import Derivation
from analytic._proof_text.answer import the_answer
from analytic._proof_text.ending import why_it_ends
from analytic._proof_text.equations import EquationsText
from analytic._proof_text.idea import idea_of
from analytic._proof_text.notation import Argument, Notation
from analytic._proof_text.opening import tidied
from analytic._proof_text.parts import split_total
from chains._display.rules import rules_in_words
from chains._documents.blocks import Block, Heading


def by_equations(derivation: Derivation, notation: Notation, is_direct: bool = False) -> Argument:
    """Return the argument. If it `is_direct`, its unknowns are means of a final value, or else it raises Unchecked."""
    equations = EquationsText(derivation, notation, is_direct=is_direct)
    body = [*equations.blocks(), *the_answer(equations)]
    ending = why_it_ends(derivation, notation) if notation.needs_ending and not notation.counts_down else ()
    remarks = split_total(derivation, notation)
    return Argument(idea_of(derivation, notation), [*recast(notation), *ending, *body], remarks=remarks)


def recast(notation: Notation) -> list[Block]:
    """Return the rules that were checked, if the argument is about these and they have a variable of our own."""
    posed, game = notation.posed, tidied(notation.game, notation)
    blocks: list[Block] = []
    if posed.added is not None and not notation.counts_down:
        opening = "We recast the question, with one more variable. "
        costs = [*filter(None, [notation.problem.cost])]
        blocks += [Heading("Another game"), *rules_in_words(game, costs, opening, notation.shorthand.legend(game, ""))]
    if game.words.values and not notation.derives_values:
        blocks.append("Where a formula needs a number, the names of values count as 0, 1 and so on, in their order.")
    return blocks
