"""Conditions as an SMT-LIB script. Each atom becomes an unknown, with axioms that are true of it.

Any point at which the conditions hold gives a model, so `unsat` shows that there is none. A comparison is put by the
signs of its factors, which keeps most of them linear, and may be true or false where it divides by zero.
"""

from collections.abc import Callable, Collection, Iterator

from analytic._checker.normal_form import constant, factored, normal
from chains._expressions.meaning import evaluator
from chains._expressions.spelling import text_of
from chains._expressions.tree import (
    ZERO,
    Add,
    And,
    Call,
    Compare,
    Div,
    Expr,
    If,
    Mul,
    Name,
    Neg,
    Not,
    Number,
    Or,
    Pow,
    Sum,
    Truth,
    any_of,
    call,
)
from chains._numbers.functions import FUNCTIONS

MAX_DEGREE = 64
MAX_TURNS = 20
_CONNECTIVES = {And: "and", Or: "or", Not: "not"}
_RELATIONS = {"==": "=", "!=": "distinct"}


def is_whole(expr: Expr, integers: Collection[str]) -> bool:
    """Tell whether the form of an expression alone makes it an integer."""
    match expr:
        case Number(value):
            return isinstance(value, int)
        case Name(name):
            return name in integers
        case Add() | Neg() | Mul() | Call("min" | "max" | "abs" | "mod"):
            return all(is_whole(part, integers) for part in expr.parts)
        case If(_, then, otherwise):
            return is_whole(then, integers) and is_whole(otherwise, integers)
        case Pow(base, Number(int(power))):
            return power >= 0 and is_whole(base, integers)
    return isinstance(expr, Call) and expr.function in FUNCTIONS and FUNCTIONS[expr.function].is_whole


class Translation:
    """A translation gathers one script. `positive` tells whether every term of a sum is above 0."""

    def __init__(self, integers: Collection[str], positive: Callable[[Sum], bool]) -> None:
        self.integers, self.positive = integers, positive
        self.unknowns: dict[Expr, str] = {}
        self.is_linear = True
        self._assertions: list[str] = []
        self._whole_polynomials: dict[str, None] = {}
        self._free_truths = 0

    def add(self, condition: Expr) -> None:
        self._assertions.append(self._condition(normal(condition)))

    def script(self, relaxed: bool = False) -> str:
        """Return the script. If `relaxed`, integers become reals, which admits more but makes products decidable."""
        sorts = {
            u: "Int" if is_whole(atom, self.integers) and not relaxed else "Real" for atom, u in self.unknowns.items()
        }
        sorts |= {f"t{number}": "Bool" for number in range(self._free_truths)}
        gaps = [f"(or (<= {x} (- 1)) (= {x} 0) (>= {x} 1))" for x in self._whole_polynomials] if relaxed else []
        declarations = [f"(declare-const {name} {sort})" for name, sort in sorts.items()]
        return "\n".join([*declarations, *(f"(assert {formula})" for formula in (*self._assertions, *gaps))])

    def _condition(self, expr: Expr) -> str:
        if isinstance(expr, Truth):
            return text_of(expr)
        if isinstance(expr, Compare):
            return self._comparison(expr.relation, expr.left)
        return f"({_CONNECTIVES[type(expr)]} {' '.join(map(self._condition, expr.parts))})"

    def _comparison(self, relation: str, difference: Expr) -> str:
        scale, polynomials = factored(difference)
        factors = [(self._number(polynomial), power) for polynomial, power in polynomials]
        for (polynomial, _), (text, _) in zip(polynomials, factors, strict=True):
            if is_whole(polynomial, self.integers):
                self._whole_polynomials[text] = None
        if [power for _, power in factors] == [1]:
            sides = f"{factors[0][0]} 0" if scale > 0 else f"0 {factors[0][0]}"
            return f"({_RELATIONS.get(relation, relation)} {sides})"
        at_zero, flipped, otherwise = (
            text_of(Truth(evaluator(Compare(relation, Number(x), ZERO))({}))) for x in (0, -scale, scale)
        )
        flips = "false"
        for text, power in factors:
            flips = f"(xor {flips} (< {text} 0))" if power % 2 else flips
        formula = f"(ite {flips} {flipped} {otherwise})"
        for text, power in sorted(factors, key=lambda factor: -factor[1]):
            formula = f"(ite (= {text} 0) {at_zero if power > 0 else self._free_truth()} {formula})"
        return formula

    def _free_truth(self) -> str:
        self._free_truths += 1
        return f"t{self._free_truths - 1}"

    def _number(self, expr: Expr) -> str:
        """Return the text of a polynomial in normal form."""
        match expr:
            case Number(value):
                return text_of(expr) if value >= 0 else f"(- {text_of(Number(-value))})"
            case Add(terms):
                return f"(+ {' '.join(map(self._number, terms))})"
            case Mul(factors):
                self.is_linear &= sum(not isinstance(factor, Number) for factor in factors) == 1
                return f"(* {' '.join(map(self._number, factors))})"
            case Pow(base, Number(int(power))) if 1 < power <= MAX_DEGREE:
                return self._number(Mul((base,) * power))
        if expr not in self.unknowns:
            self.unknowns[expr] = f"u{len(self.unknowns)}"
            for axiom in self._axioms(expr):
                self.add(axiom)
        return self.unknowns[expr]

    def _axioms(self, u: Expr) -> Iterator[Expr]:
        match u:
            case If(condition, then, otherwise):
                yield from (~condition | u.equals(then), condition | u.equals(otherwise))
            case Call("abs", (x,)):
                yield from (u >= 0, u.equals(x) | u.equals(-x))
            case Call("min" | "max" as extreme, values):
                yield any_of(u.equals(value) for value in values)
                yield from (u <= value if extreme == "min" else u >= value for value in values)
            case Call("floor", (x,)):
                yield (u <= x) & (x < u + 1)
                if _may_divide_by_zero(x):  # these three need no product
                    yield from ((x < turns) | (x >= turns + 1) | u.equals(turns) for turns in (-1, 0, 1))
            case Call("ceil", (x,)):
                yield u.equals(-call("floor", -x))
            case Call("mod", (a, b)):
                yield u.equals(a - b * call("floor", a / b))
                if b.names:  # as round a ring
                    yield (b <= 0) | ((u >= 0) & (u < b))
                    yield from ((a < t * b) | (a >= (t + 1) * b) | u.equals(a - t * b) for t in _turns(a))
            case Call(name, (x, *_)) if name in FUNCTIONS and (start := FUNCTIONS[name].positive_from) is not None:
                yield (x < start) | (u >= 1)
            case Call("binomial", (n, k)):
                yield from ((k < 0) | (k > n) | (u >= 1), ((k >= 0) & (k <= n)) | u.equals(0))
                if (polynomial := binomial_polynomial(n, k)) is not None:
                    yield (n < k) | u.equals(polynomial) | call("floor", n).differs(n)
            case Sum(_, _, low, high) if self.positive(u):
                yield (high < low) | (u > 0)
            case Pow() if _has_plain_exponent(u):
                yield from self._power_axioms(u)

    def _power_axioms(self, u: Pow) -> Iterator[Expr]:
        b, e = u.parts
        yield b.equals(0) | u.differs(0)
        yield b.differs(0) | (e <= 0) | u.equals(0)
        yield e.differs(0) | u.equals(1)
        yield (b <= 0) | ((u > 0) & _same_sign(u - 1, (b - 1) * e))
        for w in [other for other in self.unknowns if _has_plain_exponent(other) and other != u]:
            c, f = w.parts
            yield e.differs(f) | (b <= 0) | (c <= 0) | _same_sign(u - w, (b - c) * e)
            yield b.differs(c) | (b <= 0) | _same_sign(u - w, (b - 1) * (e - f))
            if b == c and (gap := constant(e - f)) is not None and abs(gap) <= MAX_DEGREE:
                yield b.equals(0) | u.equals(b**gap * w)


def _turns(a: Expr) -> range:
    """Return how many times a remainder may wrap round. A step of 6 goes six times round the smallest ring."""
    steps = [abs(int(term.value)) for term in (a.terms if isinstance(a, Add) else ()) if isinstance(term, Number)]
    most = min(max([1, *steps]), MAX_TURNS)
    return range(-most, most + 1)


def _may_divide_by_zero(form: Expr) -> bool:
    return isinstance(form, Div) and not isinstance(form.bottom, Number)


def _has_plain_exponent(atom: Expr) -> bool:
    """Tell whether this is a power whose exponent varies and has no pole, where axioms could contradict each other."""
    return isinstance(atom, Pow) and bool(atom.exponent.names) and not _may_divide_by_zero(atom.exponent)


def _same_sign(a: Expr, b: Expr) -> Expr:
    return ((a < 0) & (b < 0)) | (a.equals(0) & b.equals(0)) | ((a > 0) & (b > 0))


def binomial_polynomial(n: Expr, k: Expr) -> Expr | None:
    """Return C(n, k) for a small fixed k as a polynomial, such as n (n - 1)/2. It holds for whole n from 0 up."""
    count = constant(k)
    if count is None or not 0 <= count <= MAX_DEGREE:
        return None
    return Mul(tuple((n - i) / (i + 1) for i in range(count))) if count else Number(1)
