"""The calls that a script makes to libraries outside its trials. None of them may draw, or reach the user's files."""

from __future__ import annotations

import random
from collections.abc import Iterator
from contextlib import contextmanager
from types import MethodType
from typing import Any

import numpy as np

from chains._scripts import modules, summaries
from chains._scripts.limits import MANY_TRIALS, RUN, Unread
from chains._scripts.modules import Drawn, is_draw
from chains._scripts.samples import Sample
from chains._scripts.turn import Shuffled


def guarded(function: Any) -> Any:
    """Return what is called in place of a library's function."""
    if type(function) is MethodType and type(sample := function.__self__) is Sample:
        if function.__name__ not in ("sum", "mean", "var", "std", "max", "min"):
            return function
        return lambda *args, **kwargs: summaries.called(getattr(np, function.__name__), (sample, *args), kwargs)
    function = modules.harmless(function)
    return function if function is modules.aside else lambda *args, **kwargs: _called(function, args, kwargs)


def _called(function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
    run, name = RUN.get(), getattr(function, "__name__", "")
    home = str(getattr(function, "__module__", ""))
    if is_draw(function) and name == "shuffle" and type(args[0]) in (list, Shuffled):
        run.first_shuffle = run.first_shuffle or run.lines()[-1]
        return run.replace(args[0], Shuffled.of(args[0]))
    if is_draw(function) and _size(function, args, kwargs) >= MANY_TRIALS:
        raise Unread("it draws all its trials at once. Play one game in each turn of a loop, and append its result")
    is_given_draws = any(callable(value) and is_draw(value) for value in (*args, *kwargs.values()))
    if is_draw(function) or name == "rvs" or home == "secrets" or (is_given_draws and name != "partial"):
        raise Drawn(run.line(), *run.declined[-1:])
    if name in ("map", "partial", "starmap") and args:
        args = modules.harmless(args[0]), *args[1:]
    if not home.startswith(("networkx", "pandas", "scipy", "sympy")):
        return summaries.called(function, args, kwargs)
    if "random" in f"{home}.{name}" or kwargs.keys() & {"seed", "random_state"}:
        raise Drawn(run.line())
    with _without_draws():
        return summaries.called(function, args, kwargs)


def _size(draw: Any, args: tuple, kwargs: dict[str, Any]) -> int:
    """Return how many values a draw is asked for, as far as that is plain."""
    place = {"rand": 0, "random": 0, "choice": 1, "randint": 2, "integers": 2, "binomial": 2, "uniform": 2}
    given = args[place.get(getattr(draw, "__name__", ""), len(args)) :]
    size = kwargs.get("size", kwargs.get("k", given[0] if given else 1))
    return int(np.prod(size)) if isinstance(size, int | tuple | list) else 1


@contextmanager
def _without_draws() -> Iterator[None]:
    """Refuse a library's function that turns out to draw, and put back the random state that it took from."""
    before, numpy_before = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        after: Any = np.random.get_state()
        if random.getstate() != before or not all(map(np.array_equal, after, numpy_before)):
            random.setstate(before)
            np.random.set_state(numpy_before)
            raise Drawn(RUN.get().line())
