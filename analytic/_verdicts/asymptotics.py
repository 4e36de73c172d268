"""Judge what a claim says of large sizes: an approximate formula, or one with an O-term."""

import re
from collections.abc import Callable

import sympy

from analytic._claims.amounts import read_amount
from analytic._claims.reading import Claim, Order
from analytic._formula.expansion import Expander, eventual_branches
from analytic._formula.series import NoExpansion, Series, size
from analytic._verdicts.numbers import TOLERANCE, printed_as
from analytic._verdicts.verdict import Verdict
from chains._documents.formulas import formula_text

DEPTHS = (3, 6, 10)


def judge_growth(claim: Claim, true: sympy.Expr, n: sympy.Symbol, noun: str = "the answer") -> Verdict:
    """Judge a claim about large sizes. A formula with a period is right only if it is so for each remainder."""
    verdicts = []
    bound = claim.order.bound if claim.order else sympy.S.One
    for claimed, whole, limit in eventual_branches(sympy.Tuple(claim.expr, true, bound), n):
        if claim.order is None:
            verdicts.append(_judge_ratio(claim, claimed - whole, whole, n, noun))
        else:
            verdicts.append(_judge_order(claim, Order(claim.order.symbol, limit), whole - claimed, n, noun))
    return next((verdict for verdict in verdicts if not verdict), verdicts[-1])


def eventual_sign(difference: sympy.Expr, n: sympy.Symbol) -> set[int]:
    """Return the signs that the difference keeps for all large n, one for each remainder if it has a period."""
    signs = set()
    for (branch,) in eventual_branches(sympy.Tuple(difference), n):
        expansions = (Expander(n, depth).of(branch) for depth in DEPTHS)
        series = next((series for series in expansions if series.terms or series.error is None), None)
        if series is None or (series.terms[1:] and size(series.terms[1][0]) == size(series.terms[0][0])):
            raise NoExpansion("Which side is the larger at large sizes could not be decided.")
        leading = series.terms[0][1] * series.terms[0][0].at(sympy.Dummy(positive=True) + 3) if series.terms else 0
        sign = sympy.sign(leading)
        if not sign.is_Integer:
            raise NoExpansion("Which side is the larger at large sizes could not be decided.")
        signs.add(int(sign))
    return signs


def _leading(series: Series, n: sympy.Symbol) -> str:
    """Return the largest term as text, with any others of its size, as (-1)^n is beside 1."""
    largest = size(series.terms[0][0])
    return formula_text(sympy.Add(*(c * scale.at(n) for scale, c in series.terms if size(scale) == largest)))


def _expanded(
    error: sympy.Expr, measure: sympy.Expr, n: sympy.Symbol, smaller: Callable[[tuple, tuple], bool], matter: str
) -> tuple[Series, Series]:
    """Expand both until the error's leading term shows, or all of it is seen to be `smaller` than the measure."""
    for depth in DEPTHS:
        small, large = (Expander(n, depth).of(expr) for expr in (error, measure))
        if large.terms and (small.terms or small.error is None or smaller(size(small.error), size(large.terms[0][0]))):
            return small, large
    raise NoExpansion(f"Whether {matter} could not be decided.")


def _judge_ratio(claim: Claim, difference: sympy.Expr, true: sympy.Expr, n: sympy.Symbol, noun: str) -> Verdict:
    error, whole = _expanded(difference, true, n, tuple.__lt__, "the relative error tends to 0")
    if error.order is None or size(error.order) < size(whole.terms[0][0]):
        first = f"; its error is about {_leading(error, n)}" if error.terms else ""
        return Verdict("approximate", f"Its relative error tends to 0{first}.", claim, _brief="ratio tends to 1")
    behaviour = f"{noun} behaves like {_leading(whole, n)}"
    if _has_rounded_constant(claim, error, whole):
        reason = f"{behaviour[0].upper()}{behaviour[1:]}, whose constant it gives to the digits printed."
        return Verdict("approximate", reason, claim, _brief="leading term")
    return Verdict("wrong", f"Its relative error does not tend to 0: {behaviour}.", claim)


def _has_rounded_constant(claim: Claim, error: Series, whole: Series) -> bool:
    """Tell whether the claim is the leading term with its constant rounded, as 1.645 n^2 is for pi^2 n^2/6."""
    scale, true = whole.terms[0]
    if not error.terms or error.terms[0][0] != scale or not (true.is_number and error.terms[0][1].is_number):
        return False
    decimals = re.findall(r"[0-9]*\.[0-9]+", claim.text)
    printed = [claim] if claim.numeral else [number for digits in decimals for number in read_amount(digits)]
    claimed = sympy.expand(true + error.terms[0][1])
    close = abs(claimed - true) <= TOLERANCE * abs(true)
    return bool(close) and any(number.expr == abs(claimed) and printed_as(number, abs(true)) for number in printed)


def _judge_order(claim: Claim, order: Order, left_out: sympy.Expr, n: sympy.Symbol, noun: str) -> Verdict:
    """Judge an O-term that stands for `left_out`, which is the answer less the rest of the claim."""
    term = order.shown().text
    smaller = tuple.__le__ if order.symbol == "O" else tuple.__lt__
    rest, bound = _expanded(left_out, order.bound, n, smaller, f"the rest is {term}")
    if order.bound.free_symbols - {n}:
        raise NoExpansion(f"{term} is judged as {n} grows. Give values to its other symbols.")
    limit = size(bound.terms[0][0])
    if rest.terms:
        found = size(rest.terms[0][0])
        holds = {"O": found <= limit, "o": found < limit, "Θ": found == limit, "Ω": found >= limit}[order.symbol]
        if holds and order.symbol in "ΘΩ" and rest.terms[1:] and size(rest.terms[1][0]) == found:
            raise NoExpansion(f"Whether the rest is {term} could not be decided: its largest terms oscillate.")
        behaviour = f"behaves like {_leading(rest, n)}"
    else:
        holds = order.symbol in "Oo"
        behaviour = "is 0" if rest.error is None else f"is of order {formula_text(rest.error.at(n))} at most"
    subject = f"{noun[0].upper()}{noun[1:]}" if claim.expr == 0 else f"What it leaves out of {noun}"
    reason = f"{subject} {behaviour}, which is {term}." if holds else f"{subject} {behaviour}, which is not {term}."
    if holds:
        return Verdict("approximate", reason, claim, _brief=f"{term} holds")
    hint = "Its decimals were taken as exact. If one is a rounded constant, such as γ, write the constant."
    return Verdict("wrong", reason, claim, hints=(hint,) if re.search(r"\.[0-9]{2}", claim.text) else ())
