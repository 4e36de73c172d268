"""One move of the rules as Python functions, for play at given parameters."""

from collections.abc import Callable, Hashable, Iterator
from operator import add
from typing import Any

from chains._base.deadline import check_time
from chains._base.errors import ChainError, TooLarge
from chains._base.limits import limits_in_force
from chains._expressions.meaning import Values, evaluator
from chains._expressions.tree import TRUE, Add, Expr, Name
from chains._model.guard import CHECK_EVERY
from chains._numbers.arithmetic import whole
from chains._numbers.convert import is_negative, to_sympy
from chains._numbers.ratio import Scalar
from chains._rules.symbolic import OTHERWISE, Move

REST = "what the other moves leave"
"""A name that no variable can have."""


def _constant(expr: Expr, parameters: Values) -> Scalar | None:
    """Return the expression's value, if that is the same in every state. An error waits for a state that meets it."""
    if not expr.names <= parameters.keys():
        return None
    try:
        return evaluator(expr)(parameters)
    except ChainError:
        return None


def _shift(variable: Name, expr: Expr, parameters: Values) -> int | None:
    """Return the fixed whole number that the expression adds to the variable, if that is all it does."""
    terms = list(expr.terms) if isinstance(expr, Add) else [expr]
    if variable not in terms:
        return None
    terms.remove(variable)
    amounts: list[Any] = [_constant(term, parameters) for term in terms]
    return sum(amounts) if all(type(amount) is int for amount in amounts) else None


def _destination(move: Move, parameters: Values, wrap: Any) -> Callable[[Any, Values], Hashable]:
    """Return the function from a state and the values of all names to the next state. Most moves are plain shifts."""
    shifts: list[Any] = [_shift(Name(name), expr, parameters) for name, expr in move.to.items()]
    if None in shifts:
        parts = [*map(evaluator, move.to.values())]
        return lambda state, values: wrap([whole(part(values)) for part in parts])
    if len(shifts) == 1:
        return lambda state, values: state + shifts[0]
    return lambda state, values: wrap(map(add, state, shifts))


class CompiledMove:
    """A move of the rules as Python functions, in which what is the same in every state is worked out once."""

    def __init__(self, move: Move, parameters: Values, wrap: Any) -> None:
        self.when = None if move.when == TRUE else evaluator(move.when)
        self.ranges = [(index, evaluator(low), evaluator(high)) for index, low, high in move.ranges]
        self.takes_rest = move.probability == OTHERWISE
        probability = Name(REST) if self.takes_rest else move.probability
        self.chance, self.to = evaluator(probability), _destination(move, parameters, wrap)
        self.costs = [(name, evaluator(amount)) for name, amount in move.costs.items()]
        fixed = _constant(probability, parameters)
        self.fixed_chance = fixed if fixed and not is_negative(fixed) else None
        self.is_plain = self.fixed_chance is not None and not (self.when or self.ranges or self.costs)

    def move(self, state: Any, values: Values) -> tuple | None:
        """Return the move at these values of the indices, or None if it does not apply or cannot happen."""
        if self.when is not None and not self.when(values):
            return None
        if (chance := self.fixed_chance) is None:
            if not (chance := self.chance(values)):
                return None
            if is_negative(chance):
                cause = ": the other moves already sum to more than 1" if self.takes_rest else ""
                raise ChainError(f"its probability is {to_sympy(chance)}, which is negative{cause}")
        costs = {name: amount(values) for name, amount in self.costs} if self.costs else None
        return self.to(state, values), chance, costs

    def moves(self, state: Any, values: dict[str, Scalar]) -> Iterator[tuple]:
        """Yield the moves one at a time, so that the explorer's limits hold, and watch the cases that give none."""
        (name, low, high), move_at, idle = self.ranges[-1], self.move, 0
        for complete in self._outer_cases(values, 0):
            indices = range(whole(low(values)), whole(high(values)) + 1) if complete else ()
            if not indices:
                idle = _counted(idle)
            elif indices[CHECK_EVERY:]:
                _refuse_too_many(indices[-1] - indices[0])
            for values[name] in indices:
                if move := move_at(state, values):
                    yield move
                else:
                    idle = _counted(idle)

    def _outer_cases(self, values: dict[str, Scalar], depth: int) -> Iterator[bool]:
        """Set all indices but the last in turn. False stands for a range that is empty."""
        if depth == len(self.ranges) - 1:
            yield True
            return
        name, low, high = self.ranges[depth]
        if not (indices := range(whole(low(values)), whole(high(values)) + 1)):
            yield False
        for values[name] in indices:
            yield from self._outer_cases(values, depth + 1)


def _counted(idle: int) -> int:
    """Count one more case of a `for_each` that gave no move, and keep to the limits."""
    if idle % CHECK_EVERY == CHECK_EVERY - 1:
        check_time()
        _refuse_too_many(idle)
    return idle + 1


def _refuse_too_many(cases: int) -> None:
    if cases > (most := limits_in_force().moves):
        raise TooLarge(
            f"`for_each` passes the limit of {most:,.0f} moves, counting those that do not apply. "
            "Narrow the ranges in place of `when`: a later range may use an earlier index"
        )
