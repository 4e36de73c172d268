"""Linear arithmetic, which Lean decides by itself. z3 tells beforehand what Lean will find."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from flint import fmpq, fmpq_mat

from analytic._checker.normal_form import normal
from analytic._checker.solver import Undecided, solve
from analytic._lean.terms import Stuck, Terms, operation
from chains._expressions.tree import (
    ONE,
    TRUE,
    And,
    Call,
    Compare,
    Expr,
    If,
    Name,
    Neg,
    Not,
    Number,
    Or,
    Truth,
    all_of,
    sum_of,
)

_CONNECTIVES = {And: "and", Or: "or", Not: "not"}


class _NotLinear(Exception):
    pass


@lru_cache(maxsize=2**12)
def kind_of(terms: Terms, condition: Expr) -> str | None:
    """Return the type, Int or Rat, in which the whole condition is linear, if there is one."""
    for kind in ("Int", "Rat"):
        try:
            _smt(terms, condition, kind)
            return kind
        except _NotLinear:
            continue
    return None


def _smt(terms: Terms, expr: Expr, kind: str) -> str:
    def applied(head: str, *parts: Expr) -> str:
        return f"({head} {' '.join(_smt(terms, part, kind) for part in parts)})"

    match expr:
        case Truth(value):
            return str(value).lower()
        case And() | Or() | Not():
            return applied(_CONNECTIVES[type(expr)], *expr.parts)
        case Compare(relation, left, right) if all(map(terms.is_integer, expr.parts)) == (kind == "Int"):
            return applied({"==": "=", "!=": "distinct"}.get(relation, relation), left, right)
        case Number(int(value)):
            digits = str(abs(value)) if kind == "Int" else f"{abs(value)}.0"
            return digits if value >= 0 else f"(- {digits})"
        case Name(name) if terms.is_integer(expr) == (kind == "Int"):
            return _symbol(name)
        case Neg(operand):
            return applied("-", operand)
        case Call("whole" | "rational" as marker, (inner,)) if (marker == "whole") == (kind == "Int"):
            return _smt(terms, inner, kind)
        case Call("floor", (quotient,)) if kind == "Int":
            return applied("div", *quotient.parts)
        case Call("remainder") if kind == "Int":  # an unknown, of which the scope knows enough
            return _symbol(terms.as_int(expr))
        case Call("mod") | If() if kind == "Int":
            return applied("mod" if isinstance(expr, Call) else "ite", *expr.parts)
    match operation(expr):
        case sign, left, right if sign in "+-" or not right.names or (sign == "*" and not left.names):
            return applied(sign, left, right)
    raise _NotLinear


@lru_cache(maxsize=2**12)
def remainders(expr: Expr) -> tuple[Call, ...]:
    """Return the remainders within an expression, the inner ones first."""
    inner = tuple(found for part in expr.parts for found in remainders(part))
    return (*inner, expr) if isinstance(expr, Call) and expr.function == "remainder" else inner


def _symbol(name: str) -> str:
    return f"x{name.encode().hex()}"


@lru_cache(maxsize=2**12)
def model(terms: Terms, conditions: tuple[Expr, ...], names: tuple[str, ...] = ()) -> tuple[fmpq, ...] | None:
    """Return values of these names at which the linear conditions hold, or None if they never do."""
    everything = all_of(conditions)
    declared = sorted(everything.names.union(names, map(terms.as_int, remainders(everything))))
    lines = [f"(declare-const {_symbol(name)} {'Real' if name in terms.reals else 'Int'})" for name in declared]
    lines += [f"(assert {_smt(terms, part, kind_of(terms, part) or '')})" for part in conditions]
    try:
        values = solve("\n".join(lines), [_symbol(name) for name in names])
    except Undecided:
        raise Stuck("its linear arithmetic is too hard") from None
    return None if values is None else tuple(fmpq(value or 0) for value in values)


def premises(terms: Terms, known: tuple[Expr, ...], goal: Expr) -> tuple[Expr, ...]:
    """Return some of the known conditions, from which the goal follows, and of which none can be spared."""

    def suffice(kept: tuple[Expr, ...]) -> bool:
        return normal(goal) == TRUE or model(terms, (*kept, ~goal)) is None

    def least(kept: tuple[Expr, ...], others: tuple[Expr, ...]) -> tuple[Expr, ...]:
        """Return those of `others` that `kept` still needs, by Junker's QuickXplain, which drops earlier ones first."""
        if len(others) <= 1:
            return others
        early, late = others[: len(others) // 2], others[len(others) // 2 :]
        if suffice((*kept, *late)):
            return least(kept, late)
        first = least((*kept, *late), early)
        return first if suffice((*kept, *first)) else (*first, *least((*kept, *first), late))

    return () if suffice(()) else least((), known)


@lru_cache(maxsize=2**10)
def forced(terms: Terms, conditions: tuple[Expr, ...], names: tuple[str, ...]) -> dict[str, tuple[int, Expr]]:
    """Return the equations that the conditions force: for some names, d and d times the name, in earlier names."""
    points: list[Sequence[fmpq]] = []
    equations: dict[str, tuple[int, Expr]] = {}
    outside: tuple[Expr, ...] = ()
    while names and (point := model(terms, (*conditions, *outside), names)) is not None:
        points.append(point)
        if not (equations := dict(_hull(points, names))):
            break
        outside = (~all_of((times * Name(name)).equals(value) for name, (times, value) in equations.items()),)
    return equations


def _hull(points: list[Sequence[fmpq]], names: tuple[str, ...]) -> Iterator[tuple[str, tuple[int, Expr]]]:
    echelon, rank = fmpq_mat([[1, *point] for point in points]).rref()
    columns, rows = [ONE, *map(Name, names)], echelon.tolist()[:rank]
    pivots = [next(place for place, entry in enumerate(row) if entry) for row in rows]
    for place, name in enumerate(names, 1):
        if place not in pivots:
            weights, times = fmpq_mat([[row[place] for row in rows]]).numer_denom()
            parts = zip(weights.entries(), pivots, strict=True)
            yield name, (int(times), sum_of(Number(w) * columns[p] if p else Number(w) for w, p in parts if w))
