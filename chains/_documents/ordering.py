"""The order in which a mathematician writes terms, factors and bounds."""

from itertools import permutations

import sympy


class InOrder(sympy.Add):
    """A sum whose terms are printed in the order given, when it is built with `evaluate=False`."""


def _growth(term: sympy.Expr) -> tuple[float, ...]:
    """Return a rough size at large arguments: exponential rate, degree, power of the logarithm, and a tie-break."""
    rate = degree = logs = custom = 0.0
    for factor in sympy.Mul.make_args(term):
        base, power = factor.as_base_exp()
        if base.is_number:
            rate += float(sympy.log(abs(base).evalf(5) or 1)) * _direction(power) if not power.is_number else 0
        elif isinstance(base, sympy.log | sympy.harmonic) and power.is_Rational:
            logs += float(power) * (len(base.args) == 1)
        elif power.is_Rational:
            degree += float(power) * (max(_growth(part)[1] for part in base.args) if base.is_Add else 1)
            custom += float(power) * (base.is_Symbol and base.name in ("n", "N"))  # n + k, not k + n
    return round(rate, 4), degree, logs, custom


def _direction(exponent: sympy.Expr) -> int:
    return -1 if exponent.could_extract_minus_sign() else 1


def ordered_terms(expr: sympy.Expr) -> list[sympy.Expr]:
    """Return the terms with the largest first, but as 1 - p rather than -p + 1."""
    if isinstance(expr, InOrder):
        return list(expr.args)
    terms = sorted(sympy.Add.make_args(expr), key=lambda term: sympy.default_sort_key(term.as_coeff_Mul()[1]))
    terms = sorted(terms, key=lambda term: (_growth(term), not term.could_extract_minus_sign()), reverse=True)
    terms.sort(key=lambda term: term.has(sympy.Piecewise))
    negative = [term.could_extract_minus_sign() for term in terms]
    if not negative[0] or all(negative):
        return terms
    if len(terms) > 2 and all(term.as_coeff_Mul()[1].is_Symbol or term.is_Number for term in terms):
        leading = [term for term in terms if not term.is_Number and not term.could_extract_minus_sign()]
        if leading:  # k - n + 1
            return [*leading, *(term for term in terms if term not in leading)]
    return terms[::-1] if not negative[-1] else [terms.pop(negative.index(False)), *terms]


def ordered_factors(factors: list[sympy.Expr]) -> list[sympy.Expr]:
    """Order factors as numbers, constants, variables, brackets, functions; but a law as C(n, k) p^k (1 - p)^(n - k)."""
    is_law = any(isinstance(factor, sympy.binomial) for factor in factors)

    def rank(factor: sympy.Expr) -> int:
        base, exponent = factor.as_base_exp()
        if is_law and not exponent.is_number and not base.is_number:
            return 5 + base.is_Add
        return [factor.is_Number, factor.is_number, base.is_Symbol or base.is_number, base.is_Add, True].index(True)

    return sorted(sorted(factors, key=sympy.default_sort_key), key=rank)


def chained(expr: sympy.And) -> list[tuple[sympy.Basic, ...]]:
    """Return the parts of a conjunction, with a <= b and b <= c put together as one pair."""
    left = sorted(expr.args, key=sympy.default_sort_key)
    groups: list[tuple[sympy.Basic, ...]] = []
    for low, high in permutations([part for part in left if hasattr(part, "lts")], 2):
        if low in left and high in left and low.gts == high.lts and not low.gts.is_number:
            groups.append((low, high))
            left = [part for part in left if part not in (low, high)]
    return [*groups, *((part,) for part in left)]
