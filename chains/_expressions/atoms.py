"""The tightest level of the grammar: numbers, names, brackets, functions and sums."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from chains._expressions.cursor import Cursor
from chains._expressions.dots import Run
from chains._expressions.gamma import gamma_function
from chains._expressions.numerals import read_numeral
from chains._expressions.tokens import FACTOR_STARTS, Token
from chains._expressions.tree import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Add,
    Div,
    Expr,
    Mul,
    Name,
    Number,
    Pow,
    call,
)
from chains._expressions.unrolled import multiplied, summed
from chains._expressions.vocabulary import CONSTANTS, FUNCTION_WORDS
from chains._expressions.words import PRODUCTS, SUMS

_BRACKETS = {"(": ")", "[": "]", "{": "}", "⌊": "⌋", "⌈": "⌉", "|": "|"}
_ENCLOSED = {"⌊": "floor", "⌈": "ceil", "|": "abs"}


class Atoms(Cursor, ABC):
    """The grammar of atoms. What is inside one is read by the looser levels, which the parser supplies."""

    @abstractmethod
    def choice(self) -> Any: ...

    @abstractmethod
    def sum(self) -> Any: ...

    @abstractmethod
    def product(self) -> Any: ...

    @abstractmethod
    def power(self) -> Any: ...

    def atom(self) -> Any:
        token = self.next
        if self.take("number"):
            whole, rest = self.numeral(token), self.proper_fraction(token)
            return whole if rest == ZERO else self.build(token, Add, (whole, rest))
        if self.take("word"):
            return self.word(token)
        if self.take("frac"):
            top, bottom = self.argument(), self.argument()
            return self.build(token, Div, top, bottom)
        if self.take("binom"):
            return self.build(token, call, "binomial", self.argument(), self.argument())
        if not self.take(*_BRACKETS):
            self.fail("the text ends too soon" if token.kind == "end" else f"{token.text} is not expected here")
        value = self.choice()
        self.need(_BRACKETS[token.kind])
        return (
            self.build(token, call, _ENCLOSED[token.kind], self.as_number(value, token))
            if token.kind in _ENCLOSED
            else value
        )

    def numeral(self, token: Token) -> Expr:
        at = self.tokens.index(token) if re.fullmatch("0[0-9]{2}(\\.[0-9]*)?", token.text) else 0
        before = [other.kind for other in self.tokens[max(at - 2, 0) : at]]
        if before[-1:] == ["number"] or (before == ["number", ","] and not token.spaced):
            self.fail("this looks like a group of thousands. Write the number without separators", token)

        def read() -> Expr:
            numeral = read_numeral(token.text, ".")
            assert numeral
            return Number(numeral.value)

        return self.build(token, read)

    def proper_fraction(self, whole: Token) -> Expr:
        """Read the rest of a mixed number, as in 59 1/2 or 59\\frac{1}{2}. Return 0 if there is none."""
        at, tokens = self.at, list(self.tokens) if self.next.kind == "frac" else self.tokens
        top: Expr = ZERO
        bottom: Expr = ZERO
        if self.ahead(3) == ["number", "/", "number"]:
            top, bottom = self.numeral(self.need("number")), self.after("/", self.script)
        elif self.has_plain_fraction() and self.take("frac"):
            top, bottom = self.argument(), self.argument()
        read = [whole, *(token for token in self.tokens[at : self.at] if token.kind not in ("frac", "/", "{", "}"))]
        proper = isinstance(top, Number) and isinstance(bottom, Number) and top.value < bottom.value
        if proper and all(token.text.isdigit() for token in read) and len(read) <= 3:
            return self.build(whole, Div, top, bottom)
        self.at, self.tokens = at, tokens
        return ZERO

    def has_plain_fraction(self) -> bool:
        """Tell whether a \\frac comes next whose two arguments are bare numbers."""
        shape = "".join({"frac": "F", "number": "1", "{": "{", "}": "}"}.get(kind, "?") for kind in self.ahead(7))
        packed = shape.startswith("F1") and len(self.tokens[self.at + 1].text) > 1
        return packed or bool(re.match(r"F(1|\{1\}){2}", shape))

    def argument(self) -> Expr:
        """Read one argument of a LaTeX command. Without braces it is one character, as in \\frac12."""
        token = self.next
        if token.kind == "number" and token.text.isdigit() and len(token.text) > 1:
            self.tokens[self.at] = replace(token, text=token.text[1:], position=token.position + 1)
            return Number(int(token.text[0]))
        return self.script()

    def script(self) -> Expr:
        self.deeper()
        token = self.take("number")
        value = self.numeral(token) if token else self.number(self.atom)
        self.depth -= 1
        return value

    def word(self, token: Token) -> Any:
        name = token.text
        if self.names and name in self.names:
            return Name(self.names[name])
        if name in SUMS and (name not in PRODUCTS or self.next.kind in ("(", "_", "^")):
            return self.summation(token)
        if name in FUNCTION_WORDS and (len(name) > 1 or self.next.kind in ("(", "_") or self.has_order(token)):
            return self.application(token)
        if name == "Gamma" and self.next.kind == "(":
            return self.build(token, gamma_function, self.script())
        if name in CONSTANTS and (self.names is not None or name in ("pi", "EulerGamma")):
            return CONSTANTS[name]
        if name.lower() in ("true", "false"):
            return TRUE if name.lower() == "true" else FALSE
        if name.lower() in ("nan", "inf", "infinity", "oo"):
            self.fail("this is not a finite number", token)
        if self.names is not None:
            self.unbound.append(token)
        return Name(name)

    def application(self, token: Token) -> Expr:
        function, fewest, most = FUNCTION_WORDS[token.text]
        if token.text == "sqrt" and self.next.kind == "[":
            order = self.build(token, Div, ONE, self.script())
            return self.build(token, Pow, self.script(), order)
        order_first = [self.after("^", self.script)] if self.has_order(token) else []
        subscript = [self.after("_", self.subscript)] if order_first or self.next.kind == "_" else self.base(token)
        if subscript and len(token.text) == fewest == 1:
            orders = order_first or ([self.after("^", self.script)] if self.has_order(token) else [])
            return self.build(token, function, *subscript, *orders)
        exponent = self.script() if self.take("^") else ONE  # as in ln^2 n
        arguments = self.arguments() if self.next.kind == "(" else [self.bare_argument(token)]
        if not fewest <= len(arguments + subscript) <= most:
            count = f"{fewest} to {most}" if most > fewest else fewest
            self.fail(f"{token.text} takes {count} {'arguments' if most > 1 else 'argument'}", token)
        value = self.build(token, function, *arguments, *subscript)
        return value if exponent == ONE else self.build(token, Pow, value, exponent)

    def base(self, function: Token) -> list[Expr]:
        """Read the base of log2(n) or log10(n), which would otherwise be the logarithm of 2 or 10, times n."""
        if function.text != "log" or self.next.text not in ("2", "10") or self.next.spaced:
            return []
        after = self.tokens[self.at + 1]
        if after.kind in FACTOR_STARTS and after.kind != "(" and after.spaced:
            self.fail("this is ambiguous: log2 n may be log_2(n) or log(2)*n. Write one of those")
        return [self.script()] if after.kind == "(" else []

    def has_order(self, function: Token) -> bool:
        """Tell whether the order of a harmonic number comes next, as in H^{(2)}_n and H_n^{(2)}."""
        return function.text == "H" and (self.ahead(2) == ["^", "("] or self.ahead(3) == ["^", "{", "("])

    def subscript(self) -> Expr:
        doubled = self.ahead(2) == ["number", "word"] and not self.tokens[self.at + 1].spaced  # H_2n
        return self.build(self.next, Mul, (self.script(), self.script())) if doubled else self.script()

    def bare_argument(self, function: Token) -> Expr:
        """Read an argument that has no round brackets, as in ln 2n or \\sqrt{2}."""
        if function.text not in ("ln", "log", "exp", "sqrt"):
            self.fail(f"{function.text} needs its arguments in brackets")
        return (
            self.script()
            if function.text == "sqrt"
            else self.subscript()
            if self.ahead(2) == ["number", "word"]
            else self.number(self.power)
        )

    def arguments(self) -> list[Expr]:
        self.need("(")
        values = [self.number(self.choice)]
        while self.take(","):
            values.append(self.number(self.choice))
        self.need(")")
        return values

    def summation(self, token: Token) -> Expr:
        """Read sum(term, k, 1, n), Sum(term, (k, 1, n)), \\sum_{k=1}^n term or Σ_{k=1..n} term, or such a product."""
        known = len(self.unbound)
        if self.take("("):
            term = self.number(self.choice)
            self.need(",")
            grouped, index = self.take("("), self.need("word")
            low = self.after(",", self.sum)
            self.need(",")
            high = self.upper_limit(self.sum)
            for _ in range(2 if grouped else 1):
                self.need(")")
        else:
            index, low, high = self.limits()
            term = self.number(self.product)
        if index.text in CONSTANTS or index.text in (low if high is None else low + high).names:
            self.fail("the index of a sum needs a name of its own", index)
        self.unbound[known:] = [other for other in self.unbound[known:] if other.text != index.text]
        return self.build(token, multiplied if token.text in PRODUCTS else summed, Run(term, index.text, low, high))

    def limits(self) -> tuple[Token, Expr, Expr | None]:
        """Read the index of a sum and its range, from a subscript and a superscript in either order, or 1 ≤ k ≤ n."""
        highs = [self.upper_limit(self.script)] if self.take("^") else []
        self.need("_")
        closing = _BRACKETS[(self.take("(") or self.need("{")).kind]
        if not highs and self.ahead(4)[1:] == ["<=", "word", "<="]:
            low, _, index = self.number(self.sum), self.need("<="), self.need("word")
            self.need("<=")
            high = self.upper_limit(self.sum)
            self.need(closing)
            return index, low, high
        index = self.need("word")
        if self.take(">="):
            low, highs = self.number(self.sum), highs or [None]
        else:
            low = self.after("==", self.sum)
        if not highs and self.take(".."):
            highs = [self.upper_limit(self.sum)]
        self.need(closing)
        if not highs:
            self.need("^")
            highs = [self.upper_limit(self.script)]
        return index, low, highs[0]

    def upper_limit(self, rule: Callable[[], Any]) -> Expr | None:
        """Read the upper limit of a sum by this rule. Return None if it is infinity."""
        for spelling in (["oo"], ["{", "oo", "}"], ["{", "+", "oo", "}"]):
            if [token.text for token in self.tokens[self.at : self.at + len(spelling)]] == spelling:
                self.at += len(spelling)
                return None
        return self.number(rule)
