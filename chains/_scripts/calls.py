"""The calls that a script makes to libraries outside its trials. None of them may draw, or reach the user's files."""

from __future__ import annotations

import random
from collections import namedtuple
from collections.abc import Iterator
from contextlib import contextmanager
from types import MethodType
from typing import Any

import numpy as np

from chains._scripts import batches, frames, modules, summaries
from chains._scripts.limits import LEAST_TRIALS, MANY_TRIALS, RUN
from chains._scripts.modules import Drawn, is_draw
from chains._scripts.samples import Sample
from chains._scripts.turn import Shuffled


def guarded(function: Any) -> Any:
    """Return what is called in place of a library's function."""
    if type(function) is MethodType and isinstance(function.__self__, frames.Frame):
        return function
    if type(function) is MethodType and type(sample := function.__self__) is Sample:
        if function.__name__ not in ("sum", "mean", "var", "std", "max", "min"):
            return function
        return lambda *args, **kwargs: summaries.called(getattr(np, function.__name__), (sample, *args), kwargs)
    return lambda *args, **kwargs: _called(function, args, kwargs)


def _called(function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
    run, name = RUN.get(), getattr(function, "__name__", "")
    if name in ("seed", "default_rng", "RandomState"):
        run.seeds += [seed for seed in (*args, *kwargs.values()) if isinstance(seed, int)]
    if (function := modules.harmless(function)) is modules.aside:
        return function()
    name, home = getattr(function, "__name__", ""), str(getattr(function, "__module__", ""))
    if is_draw(function) and name == "shuffle" and type(args[0]) in (list, Shuffled):
        run.first_shuffle = run.first_shuffle or run.lines()[-1]
        return run.replace(args[0], Shuffled.of(args[0]))
    if is_draw(function):
        shape, batch = batches.drawn_at_once(function, args, kwargs)
        if max(shape, default=0) >= (LEAST_TRIALS if run.least < LEAST_TRIALS else MANY_TRIALS):
            return batch()
        run.has_few_trials |= max(shape, default=0) >= LEAST_TRIALS
    if any(type(value) is batches.Batch for value in args) and not summaries.is_storing(function):
        return batches.called(function, args, kwargs, _called)
    is_given_draws = any(callable(value) and is_draw(value) for value in (*args, *kwargs.values()))
    if is_draw(function) or name == "rvs" or home == "secrets" or (is_given_draws and name != "partial"):
        raise Drawn(run.line(), *run.declined[-1:])
    if function is namedtuple:
        kwargs = {"module": "__main__"} | kwargs  # It would take this module for the class's home.
    if name in ("map", "partial", "starmap") and args:
        args = modules.harmless(args[0]), *args[1:]
    if not home.startswith(("networkx", "pandas", "scipy", "sympy")):
        return summaries.called(function, args, kwargs)
    if "random" in f"{home}.{name}" or kwargs.keys() & {"seed", "random_state"}:
        raise Drawn(run.line())
    with _without_draws():
        return summaries.called(function, args, kwargs)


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
