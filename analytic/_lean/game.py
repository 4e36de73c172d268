"""The problem in Lean's names, and the text of its game."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Self

from analytic._checker.normal_form import normal
from analytic._checker.problem import Problem
from analytic._checker.states import end_condition, if_applies, unrolled
from analytic._lean.lemmas import declarations
from analytic._lean.terms import Stuck, Terms, summand, whole
from chains._expressions.tree import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    And,
    Expr,
    If,
    Name,
    Number,
    Or,
    Sum,
    Truth,
    all_of,
    any_of,
    fresh_name,
)
from chains._rules.symbolic import Move

COST, TOTAL, WEIGHT = Name("cost'0"), Name("total'0"), Name("weight'0")
"""Rationals of our own, in the expansion of a power of the total."""

Words = Mapping[str, Sequence[str]]

_RESERVED = """
    And Bool Classical Decidable Eq False Int List Nat Or Rat State Statement True Value absurd answer congrArg decide
    decide_eq_false decide_eq_false_iff_not decide_eq_true formula game id if_neg if_pos mt not_not_intro not_or
    of_decide_eq_false of_decide_eq_true rfl total mk rec recOn casesOn ctorIdx noConfusion noConfusionType
"""


def identifier(name: str) -> str:
    """Return a name as Lean writes it. A letter with digits is never a keyword. Other names are quoted, and primed if
    they would hide one of ours.
    """
    if re.fullmatch("[A-Za-z][0-9]*", name):
        return name
    if not name.isidentifier():
        raise Stuck(f"{name!r} cannot be a name in Lean")
    is_taken = name.startswith("_") or name in _RESERVED.split() or name in dict(declarations())
    return f"«{name}'»" if is_taken else f"«{name}»"


def quoted_name(word: str) -> str:
    """Return the name of a value or a state, with any sign that could end the name written as its code point."""
    return "«" + re.sub(r"[^\w +\-:,.'()\[\]{}=]", lambda sign: f"#{ord(sign[0])};", word) + "»"


class LeanGame:
    """A problem whose trees are lowered for Lean. A variable x is called `s.x`, where s is `state`."""

    def __init__(self, problem: Problem) -> None:
        rules = self.rules = problem.rules
        self.state = fresh_name("s", {*rules.parameters, *(i for move in rules.moves for i, _, _ in move.ranges)})
        self.fields = {f"{self.state}.{identifier(name)}": identifier(name) for name in rules.variables}
        self.parameters = tuple(map(identifier, sorted(rules.parameters, key=rules.reals.__contains__)))
        self.terms = Terms(frozenset([*map(identifier, rules.reals), COST.name, TOTAL.name, WEIGHT.name, "total"]))
        self.assume = self.tree(all_of(dict.fromkeys([rules.assume, problem.assume])))
        self.start = self.place(rules.start)
        self.until = self.tree(end_condition(rules))
        self.opening = ZERO if problem.cost is None else self.tree(rules.opening_costs.get(problem.cost, ZERO))
        singles = [self._move(single, problem.cost) for move in rules.moves for single in _unrolled(move)]
        self.moves = sorted(singles, key=lambda move: not move.ranges)
        self.name = f"({' '.join(['game', *self.parameters])})"

    def in_words(self, words: Words) -> Self:
        """Return the game that prints named values by name. Each is defined as its number, so it is the same game."""
        game = copy(self)
        named = (
            (self.variable(name), tuple(f"Value.{quoted_name(word)}" for word in words[name]))
            for name in self.rules.variables
            if name in words
        )
        game.terms = replace(self.terms, words=tuple(named))
        return game

    def variable(self, name: str) -> str:
        return f"{self.state}.{identifier(name)}" if name in self.rules.variables else identifier(name)

    def tree(self, expr: Expr) -> Expr:
        renamed = expr.substituted({name: Name(self.variable(name)) for name in expr.names})
        return summand(self.terms.lowered(self._indexed(renamed)))

    def _indexed(self, expr: Expr) -> Expr:
        """Return the expression with indices that are plain letters and hide nothing."""
        if isinstance(expr, Sum):
            wanted = expr.index if re.fullmatch("[A-Za-z]", expr.index) else "j"
            index = fresh_name(wanted, {self.state, *self.parameters, *expr.names})
            expr = Sum(expr.at(Name(index)), index, expr.low, expr.high)
        return expr.mapped(self._indexed)

    def integer(self, expr: Expr) -> Expr:
        return self.terms.integer(self.tree(expr))

    def place(self, values: Mapping[str, Expr]) -> dict[str, Expr]:
        """Return the substitution that puts in the state with these values."""
        return {self.variable(name): whole(self.integer(values[name])) for name in self.rules.variables}

    def named(self, state: str) -> dict[str, Expr]:
        """Return the substitution that puts in the state of this name."""
        return {variable: Name(f"{state}.{field}") for variable, field in self.fields.items()}

    def _move(self, move: Move, cost: str | None) -> Move:
        """Return a move whose probability is 0 where it does not apply, and whose only cost is the one asked about."""
        ranges = tuple((identifier(index), self.integer(low), self.integer(high)) for index, low, high in move.ranges)
        if len(ranges) > 1:
            raise Stuck("a move has two ranges of varying length")
        amount = ONE if cost is None else self.tree(move.costs.get(cost, ZERO))
        return Move(self.place(move.to), self.tree(if_applies(move, move.probability)), TRUE, ranges, {"": amount})

    def binders(self) -> str:
        return "".join(f" ({name} : {'Rat' if name in self.terms.reals else 'Int'})" for name in self.parameters)

    def state_text(self, place: Mapping[str, Expr]) -> str:
        values = (f"{field} := {self.terms.value(name, place[name])}" for name, field in self.fields.items())
        return f"{{ {', '.join(values)} }}"

    def move_text(self, move: Move) -> str:
        chance, cost = self.terms.bare(move.probability), self.terms.bare(move.costs[""])
        return f"{{ chance := {chance}, cost := {cost}, to := {self.state_text(move.to)} }}"

    def moves_text(self, gap: str) -> str:
        text = "[" + f",{gap}".join(self.move_text(move) for move in self.moves if not move.ranges) + "]"
        for move in reversed([move for move in self.moves if move.ranges]):
            index, low, high = move.ranges[0]
            limits = f"{self.terms.as_int(low)} {self.terms.as_int(high)}"
            text = f"(forEach {limits} (fun {index} => ({self.move_text(move)} : Move State)) ++{gap}{text})"
        return text

    def function(self, expr: Expr) -> str:
        return f"(fun ({self.state} : State) => {self.terms.rat(expr)})"

    def weight(self, event: Expr) -> str:
        """Return the Lean term that is 1 where the state is an ending in the event, and 0 elsewhere."""
        return f"(endsIn {self.name} {self.event(event)} {self.state})"

    def event(self, condition: Expr) -> str:
        return f"(fun {self.state} => decide ({self.terms.prop(condition)}))"


def _unrolled(move: Move) -> Iterator[Move]:
    """Yield a `for_each` between two numbers as that many moves, in which what the index settles is worked out."""
    for single in unrolled(move):
        if single.ranges == move.ranges:
            yield single
        else:
            to, costs = ({name: _folded(x) for name, x in values.items()} for values in (single.to, single.costs))
            yield Move(to, _folded(single.probability), _folded(single.when), single.ranges, costs)


def _folded(expr: Expr) -> Expr:
    if not expr.names and isinstance(value := normal(expr), Number | Truth):
        return value
    match expr := expr.mapped(_folded):
        case If(Truth(holds), then, otherwise):
            return then if holds else otherwise
        case And(parts):
            return FALSE if FALSE in parts else all_of(parts)
        case Or(parts):
            return TRUE if TRUE in parts else any_of(parts)
    return expr


def at_index(move: Move, place: Expr) -> Move:
    """Return one move of a range."""
    return replace(move, ranges=()).substituted({move.ranges[0][0]: whole(place)})


def nested(outer: Iterable[str], innermost: str) -> str:
    """Return the Lean term in which each function is applied to the next."""
    heads = list(outer)
    return "".join(f"({head} " for head in heads) + innermost + ")" * len(heads)
