"""The printing of trees as Lean terms. A tree is an `Int` if its form alone makes it one, and otherwise a `Rat`."""

from dataclasses import dataclass

from analytic._checker.normal_form import normal
from analytic._checker.steps import quote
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
    call,
)

_RELATIONS = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥", "<": "<", ">": ">"}
_LEVELS = {"+": 1, "-": 1, "*": 2, "/": 2, "%": 2}
_POWER, _ATOM = 3, 4


class Stuck(Exception):
    """There is no Lean proof to offer."""


def whole(expr: Expr) -> Expr:
    """Mark an integer to be cast in one piece, as it is when Lean substitutes it for a variable."""
    return expr if isinstance(expr, Name) else call("whole", expr)


def rational(expr: Expr) -> Expr:
    """Mark an expression to be compared as a `Rat`."""
    return call("rational", expr)


def summand(expr: Expr) -> Expr:
    """Return a term that is not printed as a subtraction when added, since Lean would not substitute it so."""
    return -1 * expr.operand if isinstance(expr, Neg) else expr


def unmarked(expr: Expr) -> Expr:
    match expr:
        case Call("whole" | "rational", (inner,)):
            return unmarked(inner)
        case Call("remainder", arguments):
            return call("mod", *map(unmarked, arguments))
    return expr.mapped(unmarked)


def operation(expr: Expr) -> tuple[str, Expr, Expr] | None:
    """Return the last operation that Lean does, and its operands."""
    match expr:
        case Add((*first, last)) if first:
            left = Add(tuple(first)) if first[1:] else first[0]
            return ("-", left, last.operand) if isinstance(last, Neg) else ("+", left, last)
        case Mul((*first, last)) if first:
            return "*", Mul(tuple(first)) if first[1:] else first[0], last
        case Div(top, bottom):
            return "/", top, bottom
        case Number(value) if not isinstance(value, int):
            return "/", Number(int(value.numerator)), Number(int(value.denominator))
    return None


@dataclass(frozen=True)
class Terms:
    """A printer of trees whose names are Lean's already. Those in `reals` are of type `Rat`, and all others `Int`."""

    reals: frozenset[str]
    words: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Variables, each with the names of its values 0, 1, ..."""

    def is_integer(self, expr: Expr) -> bool:
        match expr:
            case Number(value):
                return isinstance(value, int)
            case Name(name):
                return name not in self.reals
            case Add() | Neg() | Mul():
                return all(map(self.is_integer, expr.parts))
            case Pow(base, Number(int(power))):
                return power >= 0 and self.is_integer(base)
            case If(_, then, otherwise):
                return self.is_integer(then) and self.is_integer(otherwise)
        return isinstance(expr, Call) and expr.function in ("floor", "mod", "remainder", "whole")

    def lowered(self, expr: Expr) -> Expr:
        """Return the tree in the few forms that are printed. It has the same value wherever the original has one.

        `mod` is by a fixed number, and so is linear. Any other is called `remainder`.
        """
        match expr := expr.mapped(self.lowered):
            case Add((only,)) | Mul((only,)) | And((only,)) | Or((only,)):
                return only
            case Pow(_, Number(int(power))) if power >= 0:
                return expr
            case Pow(base, exponent):
                return Pow(base, whole(self.integer(exponent)))
            case Sum(term, index, low, high):
                return Sum(summand(term), index, self.integer(low), self.integer(high))
            case Call("floor", (x,)):
                return self.integer(x)
            case Call("ceil", (x,)):
                top, bottom = self._quotient(x)
                return call("floor", (top + (bottom - 1)) / bottom)
            case Call("mod", (a, Number(int(b)))) if b > 0 and self.is_integer(a):
                return expr
            case Call("mod", (a, b)) if self.is_integer(a) and self.is_integer(b):
                return call("remainder", a, b)
            case Call("abs", (x,)):
                return If(x >= 0, x, -x)
            case Call("min" | "max" as extreme, (best, *rest)):
                for other in rest:
                    best = If(best <= other if extreme == "min" else best >= other, best, other)
                return best
            case Call("harmonic", (x, *order)) if all(isinstance(r, Number) and r.value >= 0 for r in order):
                return call("harmonic", self.integer(x), *(order or [Number(1)]))
            case Call("lucas", (n,)):
                return self.lowered(call("fibonacci", n - 1) + call("fibonacci", n + 1))
            case Call("factorial" | "binomial" | "fibonacci" as function, arguments):
                return call(function, *map(self.integer, arguments))
            case Call("undefined"):  # the checker has shown that this case does not arise
                return ZERO
            case Call():
                raise Stuck(f"{quote(expr)} has no counterpart in Lean here")
        return expr

    def integer(self, expr: Expr) -> Expr:
        """Return the floor of a lowered tree."""
        if self.is_integer(expr):
            return expr
        top, bottom = self._quotient(expr)
        return top if bottom == 1 else call("floor", top / bottom)

    def _quotient(self, expr: Expr) -> tuple[Expr, int]:
        for form in (expr, normal(expr)):
            match operation(form):
                case "/", top, Number(int(bottom)) if bottom > 0 and self.is_integer(top):
                    return top if form is expr else self.lowered(top), bottom
            if self.is_integer(form):
                return form if form is expr else self.lowered(form), 1
        raise Stuck(f"{quote(expr)} is not an integer divided by a fixed number")

    def value(self, variable: str, expr: Expr) -> str:
        """Return the text of a value of the variable, by name if it has one."""
        words = dict(self.words).get(variable, ())
        match expr:
            case Call("whole", (inner,)):
                return self.value(variable, inner)
            case Number(int(code)) if 0 <= code < len(words):
                return words[code]
            case If(condition, then, otherwise) if words:
                branches = f"then {self.value(variable, then)} else {self.value(variable, otherwise)}"
                return f"(if {self.prop(condition)} {branches} : Int)"
        return self.bare(expr, "Int")

    def _named(self, expr: Expr) -> str | None:
        """Return a variable with named values, if the expression is one or chooses among such."""
        if isinstance(expr, If):
            return self._named(expr.then) or self._named(expr.otherwise)
        return expr.name if isinstance(expr, Name) and expr.name in dict(self.words) else None

    def rat(self, expr: Expr) -> str:
        return f"({self.bare(expr)} : Rat)"

    def as_int(self, expr: Expr) -> str:
        return f"({self.bare(expr, 'Int')} : Int)"

    def bare(self, expr: Expr, kind: str = "Rat", level: int = 0) -> str:
        """Return the text for a place where Lean expects this type, and an operator that binds at least so tightly."""
        text, own = self._number(expr, kind)
        return text if own >= level else f"({text})"

    def _number(self, expr: Expr, kind: str) -> tuple[str, int]:
        match expr:
            case Call("whole" | "floor" | "mod" | "remainder") if kind == "Rat":
                return f"({self.as_int(expr)} : Rat)", _ATOM
            case Call("whole" | "floor" | "rational", (inner,)):
                return self._number(inner, kind)
            case Number(value) if value.denominator == 1:
                return str(value), _ATOM if value >= 0 else 1
            case Name(name):
                return name, _ATOM
            case Neg(operand):
                return f"-{self.bare(operand, kind, _ATOM)}", 1
            case Pow(base, exponent):
                power = f"({exponent.value} : Nat)" if isinstance(exponent, Number) else self.as_int(exponent)
                return f"{self.bare(base, kind, _ATOM)} ^ {power}", _POWER
            case If(condition, then, otherwise):
                branches = f"then {self.bare(then, kind)} else {self.bare(otherwise, kind)}"
                return f"(if {self.prop(condition)} {branches} : {kind})", _ATOM
            case Sum(term, index, low, high):
                limits = f"{self.bare(low, 'Int', _ATOM)} {self.bare(high, 'Int', _ATOM)}"
                return f"sumOver {limits} {self.function(index, term)}", _POWER
            case Call("remainder", arguments):
                return " ".join(["Int.fmod", *(self.bare(part, "Int", _ATOM) for part in arguments)]), _POWER
            case Call("harmonic" | "factorial" | "binomial" | "fibonacci" as function, arguments):
                ordered = arguments[::-1] if function == "harmonic" else arguments
                return " ".join([function, *(self.bare(part, "Int", _ATOM) for part in ordered)]), _POWER
        found = ("%", expr.arguments[0], expr.arguments[1]) if isinstance(expr, Call) else operation(expr)
        if found is None:
            raise Stuck(f"{quote(expr)} has no counterpart in Lean here")
        sign, left, right = found
        level = _LEVELS[sign]
        return f"{self.bare(left, kind, level)} {sign} {self.bare(right, kind, level + 1)}", level

    def function(self, index: str, term: Expr) -> str:
        return f"(fun ({index} : Int) => {self.rat(term)})"

    def equation(self, left: Expr, right: Expr) -> str:
        return f"{self.rat(left)} = {self.rat(right)}"

    def prop(self, condition: Expr) -> str:
        match condition:
            case Truth(value):
                return str(value)
            case Not(part):
                return f"¬({self.prop(part)})"
            case And(parts) | Or(parts):
                texts = (f"({self.prop(p)})" if isinstance(p, And | Or) else self.prop(p) for p in parts)
                return (" ∧ " if isinstance(condition, And) else " ∨ ").join(texts)
            case Compare("==" | "!=" as relation, left, right) if named := self._named(left) or self._named(right):
                return f"{self.value(named, left)} {_RELATIONS[relation]} {self.value(named, right)}"
            case Compare(relation, left, right):
                kind = "Int" if self.is_integer(left) and self.is_integer(right) else "Rat"
                first = self.bare(left, kind)
                if not any(
                    isinstance(side, Name) and self.is_integer(side) == (kind == "Int") for side in (left, right)
                ):
                    first = f"({first} : {kind})"
                return f"{first} {_RELATIONS[relation]} {self.bare(right, kind)}"
        raise Stuck(f"{quote(condition)} is not a condition")
