"""Keep a counter that is tested only at the end as a cost, and apply the test to its law."""

from __future__ import annotations

import ast
import copy
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from types import FunctionType
from typing import Any

from flint import fmpq

from chains._base.errors import ChainError
from chains._model.model import Model
from chains._python import names
from chains._python.source import as_written, with_source
from chains._python.trees import compiled
from chains._simulation.experiments.expressions import expression
from chains._simulation.experiments.laws import outcomes
from chains._simulation.experiments.ledger import Ledger, Unsolved, attempt
from chains._simulation.experiments.rewriting import replaced
from chains._simulation.experiments.solving import MOST_OUTCOMES, MOST_WORK, Constants
from chains._simulation.results import Counted, cost_name, label_of
from chains._totals.finite import acyclic_masses
from chains._totals.law import Law

COUNT = "<count>"
MOST_ENDINGS, MOST_VALUES = 50, 2000
FEW_MOVES = 20_000
"""If the moves times the counter's values are fewer, the counter may as well be in the state."""


@dataclass(frozen=True)
class FinalTest:
    """A game whose result is `test` of a sum of counters and of `others`. `counting` returns the sum and those."""

    play: FunctionType
    counting: FunctionType
    count: str
    test: ast.expr
    others: tuple[str, ...]

    def chances(self, model: Model) -> dict[Hashable, fmpq]:
        """Return the law of the result from the model of `counting`, or raise `Unsolved`."""
        endings = model.named(model.table.ended)
        if model.table.symbolic or len(endings) > MOST_ENDINGS:
            raise Unsolved
        with attempt(ledger := Ledger(MOST_WORK, MOST_OUTCOMES, False)):
            cost = model.table.cost(cost_name(0))
            if any(fmpq(amount).q > 1 for amount in (*cost.amounts, cost.opening)):
                raise Unsolved  # These may be floats, whose rounding could decide the test.
            chances = self._chances(model, endings)
        if ledger.draws or ledger.doubts_numpy or [*chances] == [None] or sum(chances.values()) != 1:
            raise Unsolved
        return chances

    def _chances(self, model: Model, endings: tuple[Any, ...]) -> dict[Hashable, fmpq]:
        scope = Constants().scope(self.play, frozenset({COUNT, *self.others}))
        test, bounds = expression(self.test, scope), _bounds(self.test)
        chances: dict[Hashable, fmpq] = {}
        for ending in endings:
            count, *others = ending
            if count is not Counted.COST or not all(type(other) in (int, bool, str) for other in others):
                raise Unsolved
            variables = dict(zip(self.others, others, strict=True))
            share = model.probability({ending}) if len(endings) > 1 else 1
            law = Law(model.given({ending}) if len(endings) > 1 else model, cost_name(0))
            cuts = None if bounds is None else {expression(bound, scope)(variables) for bound in bounds}
            for value, p in _values(law, cuts, len(model.table.targets)):
                for result, q in outcomes(test(variables | {COUNT: value})) if p else ():
                    label = label_of(result, [])
                    chances[label] = chances.get(label, 0) + fmpq(share * p * q)
        return chances


def _values(law: Law, cuts: set[Any] | None, moves: int) -> Iterator[tuple[Any, Any]]:
    """Yield the values of a whole total with their chances. Between two cuts, one value stands for all."""
    support = law.support()
    least, most, period = support.minimum, support.maximum, support.period or 1
    size = (most - least) / period + 1
    if size.is_finite and size * moves < FEW_MOVES:
        raise Unsolved
    if cuts is None:
        if not size.is_finite or size > MOST_VALUES:
            raise Unsolved
        if period == 1 and (masses := acyclic_masses(law.model.table, law.cost)) is not None:
            yield from masses.items()
            return
        known = law.up_to(int(most))
        yield from ((value, known.pmf(value)) for value in range(int(least), int(most) + 1, int(period)))
        return
    whole = sorted({near for cut in cuts for near in (int(Fraction(cut) // 1), -int(-Fraction(cut) // 1))})
    points = sorted({point for cut in whole for point in (cut - 1, cut)})
    known = law.up_to(points[-1])
    below = [0, *map(known.cdf, points), 1]
    yield from zip([*points, points[-1] + 1], (high - low for low, high in pairwise(below)), strict=True)


def _bounds(test: ast.expr) -> list[ast.expr] | None:
    """Return all that the count is compared with, or None if it is also read in another way."""
    bounds, uses = [], 0
    for node in ast.walk(test):
        uses += _is_count(node)
        if isinstance(node, ast.Compare) and not any(isinstance(op, ast.In | ast.NotIn) for op in node.ops):
            sides = [node.left, *node.comparators]
            others = [side for side in sides if not _is_count(side)]
            if len(others) < len(sides) and COUNT not in names.mentioned(others):
                bounds += others
                uses -= len(sides) - len(others)
    return None if uses or not bounds else bounds


def _is_count(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and node.id == COUNT


def final_test(play: Any) -> FinalTest | None:
    """Return the game as a test of a count, if its one `return` reads counters in that way, and nothing else does."""
    try:
        node = as_written(play) if type(play) is FunctionType else None
    except ChainError:
        return None
    if not isinstance(node, ast.FunctionDef) or names.is_generator(node):
        return None
    returns = [part for part in names.own_nodes(node.body) if isinstance(part, ast.Return)]
    if returns != node.body[-1:] or (result := returns[0].value) is None:
        return None
    counters, sums = _counters(node, result), {}

    def counted(part: ast.AST) -> ast.AST | None:
        match part:
            case ast.Compare(
                left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE() | ast.Eq() | ast.NotEq() as op], [right]
            ) if _is_sum(left, counters) and _is_sum(right, counters):
                return ast.Compare(counted(ast.BinOp(left, ast.Sub(), right)), [op], [ast.Constant(0)])  # type: ignore[arg-type]
            case ast.expr() if _is_sum(part, counters):
                sums[ast.unparse(part)] = part
                return ast.Name(COUNT, ast.Load())
        return None

    test = replaced(result, counted)
    if len(sums) != 1 or not any(
        isinstance(part, ast.Compare | ast.Call) and COUNT in names.mentioned([part]) for part in ast.walk(test)
    ):
        return None
    if any(isinstance(part, names.Comprehension | ast.Lambda | ast.NamedExpr) for part in ast.walk(test)):
        return None
    ((text, count),) = sums.items()
    others = sorted(names.mentioned([test]) & {*names.local_names(node)})
    parts = [count, *(ast.Name(name, ast.Load()) for name in others)]
    return FinalTest(play, _returning(play, node, ast.Tuple(parts, ast.Load())), text, test, tuple(others))


def _counters(node: ast.FunctionDef, result: ast.expr) -> set[str]:
    """Return the variables in the result that are elsewhere only set and added to."""
    read = {
        part.id
        for statement in node.body[:-1]
        for part in ast.walk(statement)
        if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load)
    }
    added = {target.id for target in names.added_to(node.body) if isinstance(target, ast.Name)}
    return (added & names.mentioned([result]) & {*names.local_names(node)}) - read


def _is_sum(node: ast.AST, counters: set[str]) -> bool:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        return _is_sum(node.left, counters) and _is_sum(node.right, counters)
    return isinstance(node, ast.Name) and node.id in counters


def _returning(play: FunctionType, node: ast.FunctionDef, result: ast.expr) -> FunctionType:
    """Return a copy of the function that ends by returning something else. Nothing is run."""
    node = copy.deepcopy(node)
    node.decorator_list = []
    node.body[-1] = ast.copy_location(ast.Return(copy.deepcopy(result)), node.body[-1])
    code = compiled(node, play.__code__.co_freevars, play.__code__.co_filename)
    cells = dict(zip(play.__code__.co_freevars, play.__closure__ or (), strict=True))
    closure = tuple(cells[name] for name in code.co_freevars)
    function = FunctionType(with_source(code, node), play.__globals__, None, play.__defaults__, closure)
    function.__kwdefaults__ = play.__kwdefaults__
    return function
