"""The grammar. Text becomes a tree by recursive descent, and is never run as Python."""

from collections.abc import Callable
from typing import Any

import sympy

from chains._base.errors import ChainError
from chains._expressions.atoms import Atoms
from chains._expressions.cursor import Names
from chains._expressions.dots import find_run
from chains._expressions.patterns import is_linear
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tokens import FACTOR_STARTS, Token
from chains._expressions.tree import (
    ONE,
    RELATIONS,
    Add,
    And,
    Compare,
    Div,
    Expr,
    If,
    Neg,
    Not,
    Number,
    Or,
    Pow,
    all_of,
    call,
    product_of,
    sum_of,
)
from chains._expressions.unrolled import multiplied, summed
from chains._numbers.convert import to_scalar
from chains._numbers.limits import MAX_CASES
from chains._numbers.ratio import Scalar

Factor = tuple[Expr, list[Expr]]
"""A factor, and what it is then divided by."""


def number_tree(text: str, names: Names = None, glosses: list[str] | None = None) -> Expr:
    """Read a number or formula as it is written, except that its parts without variables are worked out.

    What each run of dots is taken for is added to `glosses`:

    >>> glosses = []
    >>> number_tree("1 + 3 + ... + 99", glosses=glosses), glosses
    (Number(value=2500), ['sum(2*k + 1, k, 0, 49)'])
    """
    parser = _Parser(text, names)
    parser.glosses = [] if glosses is None else glosses
    return parser.whole(lambda: parser.number(parser.choice))


def condition_tree(text: str, names: Names = None) -> Expr:
    parser = _Parser(text, names)
    return parser.whole(lambda: parser.truth(parser.choice))


def range_trees(text: str, names: Names = None) -> tuple[Expr, Expr]:
    parser = _Parser(text, names)
    return parser.whole(parser.range)


def parse_expression(text: str, names: Names = None) -> sympy.Expr:
    """Read a number or formula as a sympy expression.

    >>> parse_expression("n(n+1)/2 + nH_n", ["n"])
    n*(n + 1)/2 + n*harmonic(n)
    """
    return as_sympy(number_tree(text, names))


def read_scalar(value: Any) -> Scalar:
    """Return the exact scalar that a user's number, formula or text stands for."""
    if not isinstance(value, str):
        return to_scalar(value)
    tree = number_tree(value)
    return tree.value if isinstance(tree, Number) else to_scalar(as_sympy(tree))


def _fraction(factors: list[Expr], divisors: list[Expr]) -> Expr:
    """Return the quotient with one division at the end, which keeps the rest in integers."""
    return Div(product_of(factors), product_of(divisors)) if divisors else product_of(factors)


def _joined(factors: list[Factor]) -> Expr:
    return _fraction([top for top, _ in factors], [bottom for _, bottoms in factors for bottom in bottoms])


class _Parser(Atoms):
    """A parser with one method for each level of precedence, loosest first."""

    def range(self) -> tuple[Expr, Expr]:
        return self.number(self.sum), self.after("..", self.sum)

    def choice(self) -> Any:
        first, value = self.next, self.either()
        if token := self.take("choose"):
            return self.build(token, call, "binomial", self.as_number(value, first), self.number(self.sum))
        if token := self.take("over"):
            return self.build(token, Div, self.as_number(value, first), self.number(self.sum))
        cases = []
        while token := self.take("if"):
            cases.append((self.as_number(value, first), self.truth(self.either)))
            if len(cases) > MAX_CASES:
                self.fail(f"this is past the limit of {MAX_CASES} cases", token)
            self.need("else")
            value = self.number(self.either)
        for then, condition in reversed(cases):
            value = If(condition, then, value)
        return self.build(first, lambda: value) if cases else value

    def either(self) -> Any:
        return self.connected("or", Or, lambda: self.connected("and", And, self.comparison))

    def connected(self, word: str, connective: Any, rule: Callable[[], Any]) -> Any:
        first, parts = self.next, [rule()]
        while self.take(word):
            parts.append(self.truth(rule))
        return connective((self.as_truth(parts[0], first), *parts[1:])) if parts[1:] else parts[0]

    def comparison(self) -> Any:
        negations = 0
        while self.take("not"):
            negations += 1
        first, left, links = self.next, self.sum(), []
        while token := self.take(*RELATIONS):
            right = self.number(self.sum)
            links.append(self.build(token, Compare, token.kind, self.as_number(left, first), right))
            left = right
        value = all_of(links) if links else self.as_truth(left, first) if negations else left
        return Not(value) if negations % 2 else value

    def sum(self) -> Any:
        first, terms = self.next, [self.product()]
        terms += self.further_terms()
        while dots := self.take_dots():
            lead = [self.as_number(term, first) for term in terms]
            trail = [self.number(self.product)] if self.next.kind in FACTOR_STARTS else []
            terms = [self.build(dots, self.dotted_sum, lead, trail + self.further_terms())]
        return self.build(first, Add, (self.as_number(terms[0], first), *terms[1:])) if terms[1:] else terms[0]

    def further_terms(self) -> list[Expr]:
        terms = []
        while self.ahead(2)[1:] not in (["dots"], [".."]) and (token := self.take("+", "-")):
            term = self.number(self.product)
            terms.append(Neg(term) if token.kind == "-" else term)
        return terms

    def take_dots(self) -> Token | None:
        """Take the dots of a sum, with the sign before them, which may be left out."""
        return self.take("dots", "..") if self.take("+", "-") else self.take("dots")

    def dotted_sum(self, lead: list[Expr], trail: list[Expr]) -> Expr:
        run = find_run(lead, trail)
        if run.after and is_linear(trail[0]) and trail[0].names and is_linear(run.after[0]):
            raise ChainError("it is unclear where the last term ends. Put it in brackets, as in ... + (n - 1)")
        self.glosses.append(run.text("sum"))
        return sum_of([*run.before, summed(run), *run.after])

    def dotted_product(self, lead: list[Factor], trail: list[Factor]) -> Expr:
        """Build a product with dots. A divisor belongs to its factor, as in 1/2 * 3/4 * ..., or else to the whole."""
        try:
            run, divisors = find_run(*([_fraction([top], bottoms) for top, bottoms in s] for s in (lead, trail))), []
        except ChainError:
            if any(bottoms for _, bottoms in (*lead, *trail[:-1])):
                raise
            run, divisors = find_run(*([top for top, _ in side] for side in (lead, trail))), trail[-1][1]
        self.glosses.append(run.text("prod"))
        return _fraction([*run.before, multiplied(run), *run.after], divisors)

    def product(self) -> Any:
        first, lead = self.next, self.factors()
        if not self.has_dotted_factors():
            return self.build(first, _joined, lead) if lead[1:] or lead[0][1] else lead[0][0]
        self.take("*")
        dots = self.need("dots")
        self.take("*")
        if len(lead) == 1 and self.tokens[self.tokens.index(dots) - 1].kind == "number":
            self.fail("it is unclear whether the dots add or multiply. Put a sign on each side of them", dots)
        self.as_number(lead[0][0], first)
        return self.build(dots, self.dotted_product, lead, self.factors())

    def has_dotted_factors(self) -> bool:
        kinds = [*self.ahead(2), "end"]
        return kinds[:2] == ["*", "dots"] or (kinds[0] == "dots" and kinds[1] in ("*", *FACTOR_STARTS))

    def factors(self) -> list[Factor]:
        first, depth = self.next, self.depth
        factors: list[Factor] = [(self.signed(), [])]
        divided = False
        while not self.has_dotted_factors() and (
            (token := self.take("*", "/", "//", "%", "mod")) or self.next.kind in FACTOR_STARTS
        ):
            self.as_number(factors[0][0], first)
            if token is None:
                self.check_implied(divided)
            right = self.number(self.signed if token else self.power)
            if token is None or token.kind == "*":
                factors.append((right, []))
            elif token.kind == "/":
                self.build(token, Div, ONE, right)
                factors[-1][1].append(right)
            else:
                self.deeper()
                left = self.build(token, _joined, factors)
                whole = call("floor", left / right) if token.kind == "//" else call("mod", left, right)
                factors = [(self.build(token, product_of, [whole]), [])]
            divided = token is not None and token.kind != "*"
        self.depth = depth
        return factors

    def check_implied(self, divided: bool) -> None:
        after_bracket = self.tokens[self.at - 1].kind in (")", "}", "]", "!")
        if self.next.kind == "number" and not after_bracket and self.ahead(2) != ["number", "^"]:
            self.fail("an operator is missing before this number")
        after_decimal = self.tokens[self.at - 1].kind == "number" and "." in self.tokens[self.at - 1].text
        if after_decimal and self.ahead(3) == ["(", "number", ")"]:
            self.fail("this is ambiguous: 0.1(6) may be the recurring decimal 1/6, or 0.1*6. Write one of those")
        if divided and not self.next.spaced:
            self.fail("this is ambiguous: a/bc may be (a/b)*c or a/(b*c). Add brackets")

    def signed(self) -> Any:
        negative, first = False, self.at
        while token := self.take("+", "-"):
            negative ^= token.kind == "-"
        value = self.number(self.power) if self.at > first else self.power()
        return self.build(self.tokens[first], Neg, value) if negative else value

    def power(self) -> Any:
        self.deeper()
        first, value = self.next, self.atom()
        if token := self.take("!"):
            value = self.build(token, call, "factorial", self.as_number(value, first))
        if self.take("percent"):
            value = self.build(first, Div, self.as_number(value, first), Number(100))
        if token := self.take("^"):
            bare = (
                first.kind == "number" and self.ahead(2) == ["number", "word"] and not self.tokens[self.at + 1].spaced
            )
            if bare:
                self.fail("this is ambiguous: 2^3n may be 2^(3n) or (2^3)*n. Add brackets")
            value = self.build(token, Pow, self.as_number(value, first), self.number(self.exponent))
        self.depth -= 1
        return value

    def exponent(self) -> Any:
        if self.next.kind == "number" and self.ahead(2) != ["number", "^"]:
            return self.numeral(self.need("number"))  # never the start of a mixed number
        return self.signed()
