"""Rewrite rules so that a question becomes a mean or a probability, which is all that a proof deals in.

A theorem about the result is reported as one about the question, so each function says why the two agree.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import sympy

from chains._documents.blocks import Line
from chains._documents.values import prose
from chains._expressions.from_sympy import as_tree
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Add,
    Expr,
    If,
    Mul,
    Name,
    Number,
    Sum,
    all_of,
    any_of,
    call,
    fresh_name,
    is_condition,
    product_of,
    sum_of,
)
from chains._rules.explicit import few_values
from chains._rules.named_values import NamedValues
from chains._rules.symbolic import OTHERWISE, Move, Source, SymbolicRules


@dataclass(frozen=True)
class Rewritten:
    """Plain rules, with their source, and the sentences that explain what was added to them."""

    game: SymbolicRules
    words: NamedValues
    source: Source
    notes: tuple[Line, ...] = ()

    def changed(self, **parts: object) -> Rewritten:
        return replace(self, game=replace(self.game, **parts))  # type: ignore[arg-type]

    def noting(self, template: str, *parts: Expr | str) -> Rewritten:
        shown = [self.words.shown(part) if isinstance(part, Expr) else part for part in parts]
        return replace(self, notes=(*self.notes, prose(template, *shown)))

    def fresh(self, wanted: str) -> Name:
        game, words = self.game, [word for words in self.words.values.values() for word in words]
        indices = [index for move in game.moves for index, _, _ in move.ranges]
        return Name(fresh_name(wanted, {*game.parameters, *game.variables, *indices, *words}))

    def with_variable(self, variable: Name, start: Expr, after: Callable[[Move], Expr]) -> Rewritten:
        """Return the rules with one more variable.

        The end is spelt out first, since a new variable that changes would make an ending seem to lead on.
        """
        moves = tuple(replace(move, to={**move.to, variable.name: after(move)}) for move in self.game.moves)
        return self.changed(
            start={**self.game.start, variable.name: start}, moves=moves, until=self.end, invariant=None
        )

    def with_cost(self, name: str, opening: Expr, amount: Callable[[Move], Expr]) -> Rewritten:
        moves = tuple(replace(move, costs={**move.costs, name: amount(move)}) for move in self.game.moves)
        return self.changed(moves=moves, opening_costs={**self.game.opening_costs, name: opening})

    def ending_also(self, condition: Expr) -> Rewritten:
        return self.changed(until=any_of([self.end, condition]))

    def stopping_at(self, condition: Expr) -> Rewritten:
        """Return the rules ended at the condition too, for an answer that does not depend on what would follow."""
        return replace(self.ending_also(condition), source=replace(self.source, stop=condition))

    def opening(self, cost: str | None) -> Expr:
        return ZERO if cost is None else self.game.opening_costs.get(cost, ZERO)

    @property
    def end(self) -> Expr:
        """Return the condition that ends the game: `until`, or else that no move leads to another state."""
        if self.game.until is not None:
            return self.game.until
        return _none_made(self.game, _leads_on)


def has_no_move(game: SymbolicRules, weights: bool) -> Expr:
    """Return the condition that no move can be made, of rules as they were written."""
    always = [move.probability for move in game.moves if move.when == TRUE and not move.ranges]
    if OTHERWISE in always or (not weights and as_sympy(sum_of(always)).cancel() == 1):
        return FALSE
    return _none_made(game, lambda move: TRUE)


def _leads_on(move: Move) -> Expr:
    return any_of(_differ(Name(name), value) for name, value in move.to.items())


def _matters(move: Move) -> Expr:
    return any_of([_leads_on(move), *(_differ(amount, ZERO) for amount in move.costs.values())])


def _none_made(game: SymbolicRules, such_that: Callable[[Move], Expr]) -> Expr:
    made = [_is_made(move, game, such_that(move)) for move in game.moves]
    return FALSE if TRUE in made else _negated(any_of(made))


def _is_made(move: Move, game: SymbolicRules, such_that: Expr) -> Expr:
    """Return the condition that the move is made. "otherwise" counts wherever it applies, as then some move is."""
    possible = TRUE if move.probability == OTHERWISE else _possible(move.probability, game)
    condition = _decided(all_of([move.when, possible, such_that]))
    for index, low, high in reversed(move.ranges):
        if index not in condition.names:
            condition = _decided(all_of([low <= high, condition]))
        elif (values := few_values(low, high)) is not None:
            condition = _decided(any_of(condition.substituted({index: Number(value)}) for value in values))
        else:
            condition = (low <= high) & (Sum(If(condition, ONE, ZERO), index, low, high) > 0)
    return condition


def _possible(probability: Expr, game: SymbolicRules) -> Expr:
    """Return the condition that the probability is not 0. The assumptions often settle that for p or 1 - p."""
    if len(probability.names) == 1 and probability.names <= set(game.parameters):
        (name,), top = probability.names, as_sympy(probability).as_numer_denom()[0]
        if top.is_polynomial() and sympy.degree(top, sympy.Symbol(name)) == 1:
            (root,) = sympy.solve(top)
            if _decided(game.assume.substituted({name: as_tree(root)})) == FALSE:
                return TRUE
    return _differ(probability, ZERO)


def _differ(left: Expr, right: Expr) -> Expr:
    gap = as_sympy(left - right)
    if gap.is_Rational:
        return TRUE if gap else FALSE
    return left.differs(right)


def _decided(condition: Expr) -> Expr:
    """Return the condition with the parts that are plainly true or false taken out."""
    return {True: TRUE, False: FALSE}.get(as_sympy(condition), condition)


def _negated(condition: Expr) -> Expr:
    return TRUE if condition == FALSE else ~condition


def as_number(quantity: Expr) -> Expr:
    return If(quantity, ONE, ZERO) if is_condition(quantity) else quantity


def charge(move: Move, cost: str | None) -> Expr:
    return ONE if cost is None else move.costs.get(cost, ZERO)


def never_falls(rules: Rewritten, cost: str | None) -> bool:
    """Tell whether it is plain, without knowing the states, that no move charges a negative amount."""
    return all(_is_nonnegative(charge(move, cost), move) for move in rules.game.moves)


def _is_nonnegative(expr: Expr, move: Move) -> bool:
    match expr:
        case Number(value):
            return value >= 0
        case Name(name):
            return any(index == name and _is_nonnegative(low, move) for index, low, _ in move.ranges)
        case If(_, then, otherwise):
            return _is_nonnegative(then, move) and _is_nonnegative(otherwise, move)
    return isinstance(expr, Add | Mul) and all(_is_nonnegative(part, move) for part in expr.parts)


def with_clock(rules: Rewritten, horizon: Expr) -> Rewritten:
    """Return the rules with a variable that counts down to the horizon.

    Without `until`, a state that only loops is played for as long as its moves charge something.
    """
    left = rules.fresh("left")
    if rules.game.until is None:
        rules = rules.changed(until=_none_made(rules.game, _matters))
    clocked = rules.with_variable(left, horizon, lambda move: left - 1).stopping_at(left.equals(0))
    return clocked.noting("The number of moves is at most {}, and {} counts those that remain.", horizon, left)


def with_total(
    rules: Rewritten, name: str, terms: Sequence[tuple[Expr, str, str | Expr | None]], constant: Expr
) -> Rewritten:
    """Return the rules with a cost that adds up to the constant plus each (factor, kind, of what).

    A final value is the first value plus its change at every move. A record is the final value of a new variable.
    """
    costs: list[tuple[Expr, str | None]] = []
    finals: list[Expr] = []
    for factor, kind, of in terms:
        if not isinstance(of, Expr):
            costs.append((factor, of))
            continue
        quantity = as_number(of)
        if kind != "final":
            rules, quantity = _with_record(rules, kind, quantity)
        finals.append(product_of([factor, quantity]))
    final = sum_of(finals)

    def amount(move: Move) -> Expr:
        after = final.substituted(move.to)
        change = ZERO if after == final else after - final
        return sum_of([*(product_of([factor, charge(move, cost)]) for factor, cost in costs), change])

    openings = [product_of([factor, rules.opening(cost)]) for factor, cost in costs]
    rules = rules.with_cost(name, sum_of([constant, *openings, final.substituted(rules.game.start)]), amount)
    if not finals:
        return rules
    return rules.noting(
        "The final value of {} is counted as its value at the start, plus its change at each move.", final
    )


def _with_record(rules: Rewritten, kind: str, quantity: Expr) -> tuple[Rewritten, Name]:
    record, extreme = rules.fresh("top" if kind == "highest" else "low"), "max" if kind == "highest" else "min"
    first = quantity.substituted(rules.game.start)
    rules = rules.with_variable(record, first, lambda move: call(extreme, record, quantity.substituted(move.to)))
    return rules.noting(f"The variable {{}} holds the {kind} value of {{}} so far.", record, quantity), record


def final_value(rules: Rewritten, kind: str, quantity: Expr) -> tuple[Rewritten, Expr]:
    """Return rules, and the expression whose value in their last state is the final, highest or lowest quantity."""
    number = as_number(quantity)
    return (rules, number) if kind == "final" else _with_record(rules, kind, number)


def with_budget(rules: Rewritten, cost: str | None, budget: Expr, may_stop: bool) -> tuple[Rewritten, Expr, Expr]:
    """Return rules, and the events that the total is exactly the budget and that it is at most the budget.

    A total that cannot fall need not be followed past the budget. Then the game stops there, if it may.
    """
    left, end = rules.fresh("spare"), rules.end
    first = sum_of([budget, -rules.opening(cost) if rules.opening(cost) != ZERO else ZERO])
    rising = never_falls(rules, cost)

    def after(move: Move) -> Expr:
        rest = left if charge(move, cost) == ZERO else left - charge(move, cost)
        return call("max", rest, -1) if rising and not may_stop else rest

    rules = rules.with_variable(left, first, after)
    rules = rules.noting("The variable {} is {} less the total so far.", left, budget)
    if not rising:
        return rules, left.equals(0), left >= 0
    if not may_stop:
        return rules.noting("It is not followed below {}.", Number(-1)), left.equals(0), left >= 0
    rules = rules.noting("The game is stopped once the total is sure to pass {}.", budget)
    if cost is None:  # one more step would pass it
        return rules.ending_also(left <= 0), end & left.equals(0), end & (left >= 0)
    return rules.ending_also(left < 0), left.equals(0), left >= 0


def with_marks(rules: Rewritten, cost: str | None, z: Expr, may_stop: bool) -> tuple[Rewritten, Name]:
    """Return rules, and a variable that is still 0 at the end with probability E[z**(what the moves charge)]."""
    mark = rules.fresh("mark")
    rules = rules.with_variable(mark, ZERO, lambda move: mark)
    moves = []
    for move in rules.game.moves:
        if (amount := charge(move, cost)) == ZERO:
            moves.append(move)
            continue
        spared = z if amount == ONE else z**amount
        moves.append(replace(move, probability=product_of([move.probability, spared])))
        to: Mapping[str, Expr] = {**move.to, mark.name: ONE}
        moves.append(replace(move, probability=product_of([move.probability, 1 - spared]), to=to))
    rules = rules.changed(moves=tuple(moves)).noting(
        "Each unit that a move adds to the total leaves {} as it is with probability {}, and otherwise sets it to 1. "
        "So the generating function is the probability that it stays 0.",
        mark,
        z,
    )
    return rules.ending_also(mark.equals(1)) if may_stop else rules, mark


def _with_own_indices(expr: Expr, taken: set[str]) -> Expr:
    """Return the expression with no sum whose index has a name that is taken."""
    if isinstance(expr, Sum) and expr.index in taken:
        index = fresh_name("j", taken | expr.term.names)
        expr = Sum(expr.at(Name(index)), index, expr.low, expr.high)
    return expr.mapped(lambda part: _with_own_indices(part, taken))


def with_return(rules: Rewritten, name: str, gain: Callable[[Move], Expr], average: Expr) -> Rewritten:
    """Return rules with a cost whose mean is `average` just if that is the long-run average of the gain per move.

    If the game is sure to return to its start, the long-run average is the mean gain of one round over its mean
    length. So it is the one number that, taken from every gain, leaves a round a mean of 0.
    """
    moved, start = rules.fresh("moved"), rules.game.start
    average = _with_own_indices(average, {*rules.game.parameters, *start, moved.name})
    rules = rules.with_cost(name, average, lambda move: gain(move) - average).with_variable(moved, ZERO, lambda _: ONE)
    back = all_of([moved.equals(1), *(Name(variable).equals(value) for variable, value in start.items())])
    return rules.changed(until=back).noting(
        "We play one round, until the game is back at its start; {} is 1 after the first move. By the renewal-reward "
        "theorem, the long-run average is the mean gain of a round over its mean length. So it is {} just if the "
        "gains, each less that value, add up to 0 on average. We start this total at the value itself, so we must "
        "show that the value is also the mean total.",
        moved,
        average,
    )
