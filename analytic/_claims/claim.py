"""Read a whole printed line: its subject, the sides of its chain of equalities, and the clause that follows."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

import sympy

from analytic._claims.amounts import DOTS, read_amount
from analytic._claims.clauses import FULL_STOP, LIMIT, without_cases, without_clause
from analytic._claims.expressions import Vocabulary
from analytic._claims.markup import RELATION, tidy, top_level, unmarked
from analytic._claims.prose import opening_of, without_opening
from analytic._claims.reading import Claim, Rarity, Reading
from analytic._claims.sides import Side, read_sides
from analytic._claims.variants import Variant, variants
from analytic._formula.formula import Formula
from chains import ChainError
from chains._documents.formulas import formula_text
from chains._documents.names import quoted
from chains._expressions import tree
from chains._expressions.from_sympy import as_tree
from chains._expressions.parser import condition_tree
from chains._expressions.reading import plain
from chains._expressions.spelling import text_of
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tokens import MAX_LENGTH
from chains._numbers.convert import to_scalar, to_sympy

LONGEST_LINE = 10_000
"""A longer text is read as one number or formula."""


def read_line(
    claim: Any,
    names: Collection[str],
    letters: Mapping[str, Any] | None = None,
    counted: str | None = None,
    fixed: Mapping[str, sympy.Expr] | None = None,
) -> list[Reading]:
    """Return the ways to read text, a number, an expression or a Formula. A float is the digits that it prints.

    `letters` says what the claim's own letters stand for, and `counted` is the unit of the answer.
    `fixed` holds parameters that are not among the `names`, since they have been given values.
    """
    if not isinstance(letters, Mapping | None):
        raise ChainError('`letters` gives each letter its meaning, as in {"N": "n", "q": "1 - p"}.')
    vocabulary = Vocabulary(names, {name: as_tree(value) for name, value in (fixed or {}).items()})
    vocabulary = vocabulary.defining(letters or {})
    if isinstance(claim, float | Decimal | sympy.Float):
        return _from_text(repr(float(claim)) if isinstance(claim, float) else str(claim), vocabulary, counted)[:1]
    if isinstance(claim, int) and not isinstance(claim, bool):
        claim = formula_text(to_sympy(claim), abbreviate=False)
    if isinstance(claim, str):
        return _from_text(claim, vocabulary, counted)
    side = _from_value(claim, vocabulary)
    return [Reading(side.text, (side,))]


def _from_value(claim: Any, vocabulary: Vocabulary) -> Claim:
    if isinstance(claim, tree.Expr):
        return Claim(text_of(claim), as_sympy(claim), parsed=claim)
    expr = claim._everywhere() if isinstance(claim, Formula) else claim
    if isinstance(expr, bool):
        raise ChainError("A claim is a number or a formula, not True or False.")
    expr = plain(expr, vocabulary.known) if isinstance(expr, sympy.Expr) else to_sympy(to_scalar(expr))
    if {symbol.name for symbol in expr.free_symbols}.isdisjoint([*vocabulary.fixed, *vocabulary.letters]):
        return Claim(formula_text(expr), expr)
    parsed = vocabulary.resolved(as_tree(expr))
    return Claim(formula_text(expr), as_sympy(parsed), parsed=parsed)


def exact_formula(claim: Any, names: Collection[str]) -> tree.Expr:
    """Return the one exact formula that is claimed, as it was parsed, for a proof."""
    first, *others = (reading for reading in read_line(claim, names) if reading.rarity == Rarity.USUAL)
    side = first.sides[-1]
    if any(s.approximate or s.margin is not None or s.relation != "=" for s in first.sides):
        raise ChainError("Only an exact claim can be proved. `check` judges an approximation or a bound.")
    if others or side.doubt:
        raise ChainError(f"{quoted(side.text)} can be read in more than one way. Write it as a fraction.")
    if first.sides[1:]:
        raise ChainError("A proof is of one formula. Give one side, or judge every link with check(...).prove().")
    if first.conditions:
        raise ChainError(
            "A proof is for all that the rules assume. Move the claim's condition to `assume`, "
            "or use check(...).prove(), which does so."
        )
    return side.formula


def _from_text(text: str, vocabulary: Vocabulary, counted: str | None) -> list[Reading]:
    if len(text) > LONGEST_LINE:
        amounts = read_amount(text) if len(text) <= MAX_LENGTH else []
        return [Reading(text.strip(), (side,)) for side in amounts or [vocabulary.claim(text)]]
    line, covered = without_cases(text)
    readings: list[Reading] = []
    errors = []
    for variant in variants(_one_equation(unmarked(line)), text, vocabulary):
        try:
            readings += _readings(tidy(text), variant, covered, vocabulary, counted)
        except ChainError as error:
            errors.append(error)
    if not readings:
        raise errors[0]
    readings.sort(key=lambda reading: reading.rarity)
    return [replace(r, rarity=Rarity.USUAL) if r.rarity == readings[0].rarity else r for r in readings]


def _readings(text: str, variant: Variant, covered: str, vocabulary: Vocabulary, counted: str | None) -> list[Reading]:
    """Return the readings of one wording. `covered` is the condition for one of its cases to apply, if it has any."""
    notes = list(variant.notes)
    body, vocabulary, conditions = without_clause(variant.text, vocabulary, notes)
    if covered:
        conditions += (vocabulary.resolved(condition_tree(covered, vocabulary.known)),)
    notes += [f"{letter} stands for {text_of(meaning)}." for letter, meaning in vocabulary.letters.items()]
    subject, chains = read_sides(without_opening(body, notes), vocabulary, counted, notes)
    stated = tidy(variant.text[len(opening_of(variant.text)) :])
    lines = [tuple(_if_exactly(side, stated) for side in line) for sides in chains for line in _choices(sides)]
    if LIMIT.search(variant.text):  # What is said of large sizes need not be so at small ones.
        lines += [tuple(replace(side, approximate=True) for side in line) for line in lines]
    return [
        Reading(text, line, tuple(notes), subject, conditions, max(variant.rarity, *(side.rarity for side in line)))
        for line in lines
    ]


def _if_exactly(side: Claim, stated: str) -> Claim:
    """Return the side with no allowance for rounding, if it is a short number that is called exact."""
    if "exactly" not in stated.lower() or not side.numeral or side.numeral.digits > 9 or re.search(DOTS, side.text):
        return side
    number = re.escape(side.text)
    is_exact = re.search(rf"(?<!almost )(?<!nearly )\b[Ee]xactly {number}|{number},? \(?exactly\b", stated)
    return replace(side, numeral=None) if is_exact else side


def _choices(sides: list[Side]) -> Iterator[tuple[Claim, ...]]:
    """Yield choices of one reading for each side. A line keeps to one convention, or just one side departs from it."""
    together = [[min(number, len(ways) - 1) for ways in sides] for number in range(max(map(len, sides)))]
    alone = [[n * (ways is one) for ways in sides] for one in sides for n in range(len(one))]
    for choice in dict.fromkeys(map(tuple, together + alone)):
        chosen = (ways[number] for ways, number in zip(sides, choice, strict=True))
        yield tuple(side for way in chosen for side in (way, way.also) if side)


def _one_equation(equations: list[str]) -> str:
    """Join rows that each begin with the same subject into one chain of equalities."""
    signs = [RELATION.search(top_level(equation)) for equation in equations]
    subjects = {tidy(equation[: sign.start()]) for equation, sign in zip(equations, signs, strict=True) if sign}
    if len(subjects) > 1:
        raise ChainError("The claim holds several equations. Give the one that states the answer.")
    rests = [equation[sign.start() :] for equation, sign in zip(equations[1:], signs[1:], strict=True) if sign]
    return " ".join(FULL_STOP.sub("", row) for row in (equations[0], *rests))
