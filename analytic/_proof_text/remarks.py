"""What follows a proof: the formula at the puzzle's own size and for large sizes, and how it was checked."""

import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain

import sympy

from analytic._formula.formula import Formula
from analytic._proof_text.long_formulas import WIDEST, width
from analytic._quantity.domain import Point
from chains import ChainError, Question
from chains._base.deadline import OutOfTime, time_limit
from chains._display.rules import point
from chains._documents.blocks import Block, Line, Math, SmallPrint, Strong, joined
from chains._documents.values import maths, prose, shown
from chains._expressions.evaluate import value_at
from chains._numbers.convert import to_scalar

LONGEST_NUMBER, LONGEST_CHECKED = 24, 11
"""In letters."""
CHECKED_SIZES, DIGITS = 4, 6
TRIED_CHANCES = (sympy.Rational(3, 5), sympy.Rational(2, 5), sympy.Rational(1, 5))
"""Where to evaluate a formula in one real parameter, if the puzzle names no value."""
SECONDS = 2.0
"""The processor time that a remark may take. A page is complete without it."""

_EXPANSIONS = {
    "harmonic": Math(
        r"H_m = \ln m + \gamma + \frac{1}{2m} - \frac{1}{12m^2} + \cdots", "H(m) = ln(m) + γ + 1/(2*m) - ..."
    ),
    "squares": Math(
        r"H_m^{(2)} = \frac{\pi^2}{6} - \frac{1}{m} + \frac{1}{2m^2} - \cdots", "H(m, 2) = pi^2/6 - 1/m + ..."
    ),
}
_LEAN = " Lean's kernel also accepted it, from the standard axioms alone and with real parameters taken as rationals."


def in_figures(question: Question, formula: Formula) -> list[Block]:
    """Return a paragraph with the value at the puzzle's own size and the asymptotic form, where there are such."""
    sentences = []
    for sentence in (_own_size, _asymptotic):
        with suppress(ChainError, OutOfTime), time_limit(SECONDS):
            sentences.append(sentence(question, formula))
    name = Strong("In figures." if any(sentences[:1]) else "Growth.")
    return [(name, " ", joined([*filter(None, sentences)], " "))] if any(sentences) else []


def _own_size(question: Question, formula: Formula) -> Line:
    names = {x.name for x in formula.parameters}
    stated = (claim.get("at", {}) for claim in question.rules.claims if {*claim.get("at", ())} == names)
    domain, told = formula._domain, dict(re.findall(r"\b(\w+) = (\d{1,6})\b(?![./]\d)", question.rules.description))
    named = [{name: sympy.Integer(told[name]) for name in names}] if names and names <= {*told} else []
    tries = (dict.fromkeys(names, chance) for chance in TRIED_CHANCES if len(names) <= 1 and not domain.integers)
    admitted = (at for at in tries if domain.admits((), {name: to_scalar(value) for name, value in at.items()}))
    if (at := next(chain(stated, named, admitted), None)) is None or (
        (value := formula(**at)).is_Integer and not names
    ):
        return ()
    sizes: list[Line] = [maths(sympy.Eq(x, sympy.Rational(str(at[x.name])))) for x in formula.parameters]
    figure = shown(value, DIGITS) if len(maths(value).text) <= LONGEST_NUMBER else _decimal(value)
    opening = prose("For example, if {} then the", joined(sizes, last=" and ")) if sizes else "The"
    if question.statistic == "variance":
        return prose(
            "{} variance is {}, so the standard deviation is {}.", opening, figure, _decimal(sympy.sqrt(value), 3)
        )
    return prose("{} answer is {}.", opening, figure)


def _decimal(value: sympy.Expr, digits: int = DIGITS) -> Line:
    both = shown(value, digits)
    if " ≈ " in both.text:
        return "about ", Math(both.latex.rpartition(r"\approx")[2], both.text.rpartition(" ≈ ")[2])
    return Math(both.latex.rpartition("= ")[2], both.text.rpartition("= ")[2])


def _asymptotic(question: Question, formula: Formula) -> Line:
    if len(formula.parameters) != 1 or formula._domain.reals or not (reason := _why_it_grows(formula.expr)):
        return ()
    (n,), leading = formula.parameters, formula.asymptotic(1)
    # Only the expansion of a harmonic number is cited to more than its first term.
    longer = formula.asymptotic(3) if formula.expr.has(sympy.harmonic) else leading
    if (
        (leading.is_Rational and leading == longer)
        or sympy.expand(longer - formula.expr) == 0
        or width(leading) > WIDEST / 2
    ):
        return ()
    if leading == longer or width(longer) > WIDEST / 2:
        growth = prose("asymptotic to {}", _with_one_root(leading))
    else:
        growth = maths(longer), Math(r"{} + \cdots", " + ...")
    if question.statistic == "variance":
        root = sympy.sqrt(leading.xreplace({n: (size := sympy.Dummy(positive=True))})).xreplace({size: n})
        return prose(
            "{} for large {} the variance is {}, and the standard deviation is asymptotic to {}.",
            reason,
            n,
            growth,
            _with_one_root(root),
        )
    return prose("{} for large {} the answer is {}.", reason, n, growth)


def _with_one_root(term: sympy.Expr) -> sympy.Expr:
    """Write sqrt(pi) sqrt(n) under one root sign, and sqrt(6)/6 as 1/sqrt(6)."""
    number, rest = term.as_coeff_Mul()
    roots = [factor for factor in sympy.Mul.make_args(rest) if factor.is_Pow and abs(factor.exp) == sympy.S.Half]
    if not roots:
        return term
    under, rest = sympy.Mul(*(root**2 for root in roots)), rest / sympy.Mul(*roots)
    if under.is_Integer and number.q % under == 0:
        return sympy.Mul(number * under * rest, sympy.Pow(sympy.sqrt(under), -1, evaluate=False), evaluate=False)
    root = sympy.Pow(under, sympy.S.Half, evaluate=False)
    return root if number * rest == 1 else sympy.Mul(number * rest, root, evaluate=False)


def _why_it_grows(expr: sympy.Expr) -> Line:
    """Return the standard result from which the asymptotic form follows, if a reader can be pointed to one."""
    if expr.has(sympy.Sum):
        term, (index, _, high) = (total := min(expr.atoms(sympy.Sum), key=str)).function, total.limits[0]
        ratio = sympy.simplify(term.xreplace({index: index + 1}) / term) if term.free_symbols == {index} else index
        if ratio.is_rational_function() and (limit := sympy.limit(ratio, index, sympy.oo)).is_Rational and limit > 1:
            return prose(
                "Read backward from {}, the sum is close to a geometric series with ratio {}. So",
                sympy.Eq(index, high),
                1 / limit,
            )
        return "As a further analysis of the sum shows, which we omit,"
    if orders := {part.args[1:] for part in expr.atoms(sympy.harmonic)}:
        cited = [_EXPANSIONS[name] for name, order in (("harmonic", ()), ("squares", (2,))) if order in orders]
        gamma = prose(", where {} is Euler's constant", sympy.EulerGamma) if () in orders else ()
        return prose("Since {}{},", joined(cited, last=" and "), gamma) if len(cited) == len(orders) else ()
    if expr.has(sympy.binomial, sympy.factorial):
        return "By Stirling's formula,"
    return "By Binet's formula," if expr.has(sympy.fibonacci) else ()


def checks(question: Question, formula: Formula, solves: Mapping[Point, sympy.Expr], by_lean: bool) -> list[Block]:
    """Return the close of a page: a few exact solves to hold the formula against, and what a program has checked."""
    domain = formula._domain
    places = [
        place
        for place in solves
        if place and len(maths(solves[place]).text) <= (LONGEST_CHECKED if solves[place].is_number else LONGEST_NUMBER)
    ]
    # A game with one of its sizes at the least is often too plain to test anything.
    places = sorted(sorted(places, key=lambda place: -min(place) if place[1:] else 0)[:CHECKED_SIZES])
    places = [
        place for place in places if sympy.cancel(value_at(formula.expr, domain.values(place)) - solves[place]) == 0
    ]
    sizes, values = (
        joined(parts, last=" and ")
        for parts in (
            [point(map(sympy.Integer, place), is_state=False) for place in places],
            [maths(solves[place]) for place in places],
        )
    )
    compared = prose(
        "Solving the game exactly for {} equal to {} gives {}, as the formula does.",
        *(point(domain.integers, is_state=False), sizes, values),
    )
    compared = compared if places else _at_a_half(formula, solves)
    source = f" {question.rules.source}" if question.rules.source and not question.rules.claims else ""
    caveat = f" {formula._caveat} The proof covers them all the same." if formula._caveat else ""
    origin = "Prepared with the program analytic-chains, which checked the theorem by exact algebra."
    return [
        *[(Strong("Check."), " ", compared)] * bool(compared),
        SmallPrint((origin, _LEAN * by_lean, caveat, source)),
    ]


def _at_a_half(formula: Formula, solves: Mapping[Point, sympy.Expr]) -> Line:
    """Return a sentence on the exact solve of a game with one chance in it and no size, where that chance is 1/2."""
    domain, half = formula._domain, sympy.S.Half
    if () not in solves or len(domain.reals) != 1 or not domain.admits((), {domain.reals[0].name: to_scalar(half)}):
        return ()
    value, place = solves[()].xreplace({domain.reals[0]: half}), sympy.Eq(domain.reals[0], half)
    return (
        prose("For {}, solving the game directly gives {}, as the formula does.", place, value)
        if value == formula(half)
        else ()
    )
