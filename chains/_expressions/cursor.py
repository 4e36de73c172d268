"""A position in the tokens of a text, with the limits and messages that every rule of the grammar shares."""

from collections.abc import Callable, Collection
from typing import Any

from chains._base.errors import ChainError, unknown_name
from chains._documents.escape import GREEK
from chains._expressions.percent import with_percents
from chains._expressions.to_sympy import folded
from chains._expressions.tokens import NotationError, Token, refusal, tokenize
from chains._expressions.tree import Expr, Number, is_condition
from chains._expressions.words import split_words
from chains._numbers.limits import MAX_WRITTEN_BITS

MAX_NESTING = 40

Names = Collection[str] | None
"""The variables that may appear. None admits any word as a variable."""


class Cursor:
    def __init__(self, text: str, names: Names) -> None:
        self.text, self.names = (
            text,
            None if names is None else {GREEK.get(name, name): name for name in names},
        )
        self.tokens = split_words(with_percents(text, tokenize(text)), names)
        self.at = self.depth = 0
        self.bits = 0
        self.unbound: list[Token] = []  # unknown names, which a sum may yet bind
        self.glosses: list[str] = []  # what each run of dots is taken for
        self.keeps_form = any(token.kind == "dots" for token in self.tokens)  # the pattern of 6/6 + 6/5 is in its form

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    def ahead(self, count: int) -> list[str]:
        return [token.kind for token in self.tokens[self.at : self.at + count]]

    def take(self, *kinds: str) -> Token | None:
        if self.next.kind not in kinds:
            return None
        self.at += 1
        return self.tokens[self.at - 1]

    def need(self, kind: str) -> Token:
        return self.take(kind) or self.fail(f"{'a name' if kind == 'word' else kind} is expected")

    def fail(self, problem: str, token: Token | None = None) -> Any:
        raise refusal(self.text, (token or self.next).position, problem)

    def build(self, token: Token, function: Callable[..., Expr], *arguments: Any) -> Expr:
        """Make a node, within the limits, and blame the token if that fails. Arithmetic on numbers is done at once."""
        try:
            written = function(*arguments)
            value = folded(written)
            if isinstance(value, Number):
                self.bits += max(abs(value.value.numerator), value.value.denominator).bit_length() - 1
        except NotationError:
            raise
        except (ValueError, TypeError, ArithmeticError) as error:
            self.fail(str(error).rstrip(".") if isinstance(error, ChainError) else "this has no real value", token)
        if self.bits > 6 * MAX_WRITTEN_BITS:
            self.fail("this is past the limit of magnitude: its numbers are too long in all", token)
        return written if self.keeps_form else value

    def deeper(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            self.fail(f"this is past the limit of {MAX_NESTING} levels of nesting")

    def whole(self, rule: Callable[[], Any]) -> Any:
        value = rule()
        if self.keeps_form and isinstance(value, Expr):
            self.keeps_form, self.bits = False, 0
            value = self.worked_out(value)
        for token in self.unbound:
            problem = unknown_name("name", token.text, (self.names or {}).values())
            error = refusal(self.text, token.position, str(problem).rstrip("."))
            error._unknown = token.text
            raise error
        return value if self.next.kind == "end" else self.fail(f"{self.next.text} is not expected here")

    def worked_out(self, expr: Expr) -> Expr:
        return self.build(self.tokens[0], expr.mapped, self.worked_out) if expr.parts else expr

    def number(self, rule: Callable[[], Any]) -> Expr:
        token = self.next
        return self.as_number(rule(), token)

    def after(self, kind: str, rule: Callable[[], Any]) -> Expr:
        self.need(kind)
        return self.number(rule)

    def as_number(self, value: Any, token: Token) -> Expr:
        if is_condition(value):
            self.fail("a number is expected, not a condition; write (1 if condition else 0)", token)
        return value

    def truth(self, rule: Callable[[], Any]) -> Expr:
        token = self.next
        return self.as_truth(rule(), token)

    def as_truth(self, value: Any, token: Token) -> Expr:
        return value if is_condition(value) else self.fail("a condition is expected, such as k == n", token)
