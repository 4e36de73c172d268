"""Run one exact solve within a time limit, in this thread or on an executor."""

import math
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from typing import Any

import sympy

from analytic._quantity.domain import Point
from analytic._quantity.portable import Portable
from chains import limits
from chains._base.collector import full_collections_put_off
from chains._base.deadline import OutOfTime, charge, now, time_limit
from chains._base.limits import Limits, limits_given

WAITING_FACTOR, STARTING_SECONDS = 4, 10.0
"""A worker keeps to the time that is left by itself. One that cannot is given up after this much longer."""


@dataclass(frozen=True)
class Solved:
    """The result of an exact solve, with the processor time that it took."""

    value: Any
    seconds: float


def timed(
    function: Callable[..., Any], point: Point, seconds: float, reals: Mapping[str, sympy.Expr] | None = None
) -> Solved:
    began = now()
    with time_limit(seconds), full_collections_put_off():
        return Solved(function(*point, **(reals or {})), now() - began)


def submit(executor: Executor, function: Callable[..., Any], *arguments: Any) -> Future[Solved]:
    """Hand a call of `timed` to a worker."""
    return executor.submit(_under_limits, limits_given(), Portable(function), *arguments)


def awaited(future: Future[Solved], seconds: float) -> Solved:
    """Wait for a worker, and count the wait as far as the worker spent it on this solve."""
    began, worked = time.monotonic(), max(seconds, 0)
    try:
        solved = future.result(None if math.isinf(seconds) else WAITING_FACTOR * worked + STARTING_SECONDS)
        worked = solved.seconds
        return solved
    except TimeoutError:
        future.cancel()
        raise OutOfTime from None
    finally:
        charge(min(worked, time.monotonic() - began))


def _under_limits(given: Limits | None, *arguments: Any) -> Solved:
    """Solve under the caller's limits, which a worker does not inherit."""
    with limits(**vars(given) if given else {}):
        return timed(*arguments)
