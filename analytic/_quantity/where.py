"""Read a `where` that is a Python range or function, by the names of its arguments."""

import inspect
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from itertools import product
from typing import Any

from chains import ChainError
from chains._base.errors import unknown_name


def range_as_text(where: Any, names: Sequence[str]) -> Any:
    """Return a Python range as a condition on the one name, and any other `where` as it is."""
    if not isinstance(where, range):
        return where
    if not where:
        raise ChainError(f"where: {where} is empty.")
    if len(names) != 1:
        raise ChainError('where: a range bounds a single parameter. Give this one as text, such as "1 <= k <= n".')
    (name,), (low, high), step = names, sorted((where[0], where[-1])), abs(where.step)
    return f"{low} <= {name} <= {high}" + (f" and ({name} - {low}) % {step} == 0" if step != 1 else "")


def argument_names(function: Callable[..., Any]) -> list[str]:
    """Return the names of the arguments that have no default."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return ["n"]
    names = [p.name for p in parameters if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return ["n"] if not names and any(p.kind == p.VAR_POSITIONAL for p in parameters) else names


def _for_all_probabilities(where: Callable[..., Any], wanted: list[str], names: tuple[str, ...], *point: int) -> bool:
    """Tell whether `where` admits the point. Of real arguments it may only say that they are probabilities."""
    sizes, chances = dict(zip(names, point, strict=True)), (Fraction(1, 1001), Fraction(1, 2), Fraction(1000, 1001))
    answers = {bool(where(*values)) for values in product(*([sizes[x]] if x in sizes else chances for x in wanted))}
    if len(answers) > 1:
        real = next(name for name in wanted if name not in sizes)
        raise ChainError(f'where: {real} is a probability, so give its range as text, as in where="0 < {real} < 1/2".')
    return answers.pop()


def of_point(where: Callable[..., Any], names: tuple[str, ...], reals: list[str]) -> Callable[..., Any]:
    """Return the test as a function of a point whose coordinates have these names."""
    wanted = argument_names(where)
    if set(wanted) & set(reals) and set(wanted) <= {*names, *reals}:
        return partial(_for_all_probabilities, where, wanted, names)
    if set(wanted) <= set(names):
        places = [names.index(name) for name in wanted]
        return lambda *point: where(*(point[i] for i in places))
    if len(wanted) == len(names) and set(wanted).isdisjoint(names):
        return where
    unknown = next(name for name in wanted if name not in names)
    raise ChainError(f"where: {unknown_name('integer parameter', unknown, names)}")
