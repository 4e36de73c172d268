"""Expressions as inert trees: building one simplifies nothing, so it means what was written.

`==` compares trees. The other operators build them, and take ints too:

>>> n = Name("n")
>>> (n / n).substituted({"n": ZERO})
Div(top=Number(value=0), bottom=Number(value=0))
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any, ClassVar, NoReturn

from flint import fmpq

RELATIONS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
"""The relations that a comparison may have, each with Python's operator for it."""


class Expr:
    """A number or a condition. `names` holds its free variables."""

    __match_args__: ClassVar[tuple[str, ...]] = ()
    names: frozenset[str]
    _fields: tuple[Any, ...]
    _hash: int

    def __post_init__(self) -> None:
        fields = tuple(getattr(self, name) for name in self.__match_args__)
        object.__setattr__(self, "_fields", fields)
        object.__setattr__(self, "_hash", hash((type(self), fields)))
        object.__setattr__(self, "names", self._free_names())

    def _free_names(self) -> frozenset[str]:
        return frozenset().union(*(part.names for part in self.parts))

    @property
    def parts(self) -> tuple[Expr, ...]:
        """Return the expressions directly inside this one."""
        groups = (field if isinstance(field, tuple) else (field,) for field in self._fields)
        return tuple(part for group in groups for part in group if isinstance(part, Expr))

    def mapped(self, function: Callable[[Expr], Expr]) -> Expr:
        """Return the same kind of node, with the function applied to each part. It knows nothing of bound names."""

        def changed(field: Any) -> Any:
            if isinstance(field, tuple):
                return tuple(map(function, field))
            return function(field) if isinstance(field, Expr) else field

        return type(self)(*map(changed, self._fields))

    def walk(self) -> Iterator[Expr]:
        """Yield this expression and all those inside it, outermost first."""
        yield self
        for part in self.parts:
            yield from part.walk()

    def substituted(self, values: Mapping[str, Expr]) -> Expr:
        """Replace these free names, all at once. Nothing else changes, but for an index that would capture."""
        if self.names.isdisjoint(values):
            return self
        return self.mapped(lambda part: part.substituted(values))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Expr) or self._hash != other._hash:
            return False
        return type(self) is type(other) and self._fields == other._fields

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), self._fields  # without the hash, which differs between processes

    def __bool__(self) -> NoReturn:
        raise TypeError("An expression is neither true nor false until it is evaluated.")

    def __add__(self, other: Expr | int) -> Expr:
        return Add((self, lifted(other)))

    def __radd__(self, other: int) -> Expr:
        return Add((lifted(other), self))

    def __sub__(self, other: Expr | int) -> Expr:
        return Add((self, Neg(lifted(other))))

    def __rsub__(self, other: int) -> Expr:
        return Add((lifted(other), Neg(self)))

    def __mul__(self, other: Expr | int) -> Expr:
        return Mul((self, lifted(other)))

    def __rmul__(self, other: int) -> Expr:
        return Mul((lifted(other), self))

    def __truediv__(self, other: Expr | int) -> Expr:
        return Div(self, lifted(other))

    def __rtruediv__(self, other: int) -> Expr:
        return Div(lifted(other), self)

    def __pow__(self, other: Expr | int) -> Expr:
        return Pow(self, lifted(other))

    def __neg__(self) -> Expr:
        return Neg(self)

    def __lt__(self, other: Expr | int) -> Expr:
        return Compare("<", self, lifted(other))

    def __le__(self, other: Expr | int) -> Expr:
        return Compare("<=", self, lifted(other))

    def __gt__(self, other: Expr | int) -> Expr:
        return Compare(">", self, lifted(other))

    def __ge__(self, other: Expr | int) -> Expr:
        return Compare(">=", self, lifted(other))

    def equals(self, other: Expr | int) -> Expr:
        return Compare("==", self, lifted(other))

    def differs(self, other: Expr | int) -> Expr:
        return Compare("!=", self, lifted(other))

    def __and__(self, other: Expr) -> Expr:
        return And((self, other))

    def __or__(self, other: Expr) -> Expr:
        return Or((self, other))

    def __invert__(self) -> Expr:
        return Not(self)


@dataclass(frozen=True, eq=False)
class Number(Expr):
    """A rational number, which is kept as an int if it is whole."""

    value: int | fmpq

    def __post_init__(self) -> None:
        top, bottom = int(self.value.numerator), int(self.value.denominator)
        object.__setattr__(self, "value", top if bottom == 1 else fmpq(top, bottom))
        super().__post_init__()


@dataclass(frozen=True, eq=False)
class Name(Expr):
    name: str

    def _free_names(self) -> frozenset[str]:
        return frozenset([self.name])

    def substituted(self, values: Mapping[str, Expr]) -> Expr:
        return values.get(self.name, self)


@dataclass(frozen=True, eq=False)
class Add(Expr):
    terms: tuple[Expr, ...]


@dataclass(frozen=True, eq=False)
class Neg(Expr):
    operand: Expr


@dataclass(frozen=True, eq=False)
class Mul(Expr):
    factors: tuple[Expr, ...]


@dataclass(frozen=True, eq=False)
class Div(Expr):
    top: Expr
    bottom: Expr


@dataclass(frozen=True, eq=False)
class Pow(Expr):
    """A power, where 0^0 is 1."""

    base: Expr
    exponent: Expr


@dataclass(frozen=True, eq=False)
class Call(Expr):
    """A function of `_numbers/functions.py`, or `root_powers`, or a constant: pi, e, gamma or `undefined`."""

    function: str
    arguments: tuple[Expr, ...]


@dataclass(frozen=True, eq=False)
class If(Expr):
    """A choice between two numbers. Only the branch that is taken needs a value."""

    condition: Expr
    then: Expr
    otherwise: Expr


@dataclass(frozen=True, eq=False)
class Sum(Expr):
    """A finite sum, which is 0 if `high` is below `low`. `index` is bound in the term alone."""

    term: Expr
    index: str
    low: Expr
    high: Expr

    def _free_names(self) -> frozenset[str]:
        return (self.term.names - {self.index}) | self.low.names | self.high.names

    def at(self, place: Expr) -> Expr:
        """Return the term at this value of the index."""
        return self.term.substituted({self.index: place})

    def substituted(self, values: Mapping[str, Expr]) -> Expr:
        inner = {name: values[name] for name in self.term.names - {self.index} if name in values}
        incoming = frozenset().union(*(value.names for value in inner.values()))
        index = fresh_name(self.index, incoming | self.term.names) if self.index in incoming else self.index
        term = self.term.substituted({**inner, self.index: Name(index)})
        return Sum(term, index, self.low.substituted(values), self.high.substituted(values))


@dataclass(frozen=True, eq=False)
class Truth(Expr):
    value: bool


@dataclass(frozen=True, eq=False)
class Compare(Expr):
    """A comparison, whose `relation` is <, <=, >, >=, == or !=."""

    relation: str
    left: Expr
    right: Expr


@dataclass(frozen=True, eq=False)
class And(Expr):
    """A conjunction is false if any part is, even where another has no value. So their order does not matter."""

    conditions: tuple[Expr, ...]


@dataclass(frozen=True, eq=False)
class Or(Expr):
    """A disjunction is true if any part is, even where another has no value."""

    conditions: tuple[Expr, ...]


@dataclass(frozen=True, eq=False)
class Not(Expr):
    condition: Expr


ZERO, ONE, TRUE, FALSE = Number(0), Number(1), Truth(True), Truth(False)
NO_VALUE = Call("undefined", ())


def lifted(value: Expr | int | fmpq) -> Expr:
    return value if isinstance(value, Expr) else Number(value)


def call(function: str, *arguments: Expr | int) -> Expr:
    return Call(function, tuple(map(lifted, arguments)))


def is_condition(expr: Expr) -> bool:
    return isinstance(expr, Truth | Compare | And | Or | Not)


def fresh_name(wanted: str, taken: Collection[str]) -> str:
    """Return the wanted name k, or else the first of k1, k2, ... that is not taken."""
    return next(name for number in count() if (name := f"{wanted}{number or ''}") not in taken)


def sum_of(terms: Iterable[Expr]) -> Expr:
    return _joined(Add, terms, ZERO)


def product_of(factors: Iterable[Expr]) -> Expr:
    return _joined(Mul, factors, ONE)


def all_of(conditions: Iterable[Expr]) -> Expr:
    return _joined(And, conditions, TRUE)


def any_of(conditions: Iterable[Expr]) -> Expr:
    return _joined(Or, conditions, FALSE)


def conjuncts(condition: Expr) -> list[Expr]:
    if isinstance(condition, And):
        return [part for inner in condition.conditions for part in conjuncts(inner)]
    return [] if condition == TRUE else [condition]


def _joined(constructor: Callable[[tuple[Expr, ...]], Expr], parts: Iterable[Expr], neutral: Expr) -> Expr:
    kept = tuple(part for part in parts if part != neutral)
    if len(kept) > 1:
        return constructor(kept)
    return kept[0] if kept else neutral
