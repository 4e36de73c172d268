"""The record of a check. A rule only has to `require` things: what it required is collected around it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass

from chains._base.errors import ChainError
from chains._expressions.spelling import text_of
from chains._expressions.tree import Expr
from chains._numbers.ratio import Scalar

LONGEST_QUOTE = 300

Witness = Mapping[str, Scalar]

ENDING, FIRST_STEP, BALANCE, A_SUM = "the game ends", "the first-step equations", "the balance of the flow", "a sum"
"""The names of the obligations that code outside the checker refers to."""


class Unchecked(Exception):
    """An obligation was not discharged. At `witness`, if there is one, the evaluator has seen it fail."""

    def __init__(self, problem: str, witness: Witness | None = None) -> None:
        super().__init__(problem)
        self.step, self.problem, self.witness = "", problem, witness


@dataclass(frozen=True)
class Step:
    """A step shows `goal` where the hypotheses hold, by `rule` and `steps`. Variables not in `integers` are real."""

    rule: str
    integers: frozenset[str]
    hypotheses: tuple[Expr, ...]
    goal: Expr
    steps: tuple[Step, ...] = ()


@dataclass(frozen=True)
class Obligation:
    """An obligation is a part of the proof, under the name that a failure would report."""

    name: str
    steps: tuple[Step, ...]


_STEPS: ContextVar[list[Step] | None] = ContextVar("steps", default=None)
_OBLIGATIONS: ContextVar[list[Obligation] | None] = ContextVar("obligations", default=None)


def record(*steps: Step) -> None:
    if (found := _STEPS.get()) is not None:
        found.extend(steps)


@contextmanager
def collected_steps() -> Iterator[list[Step]]:
    steps: list[Step] = []
    token = _STEPS.set(steps)
    try:
        yield steps
    finally:
        _STEPS.reset(token)


@contextmanager
def collected_obligations() -> Iterator[list[Obligation]]:
    obligations: list[Obligation] = []
    token = _OBLIGATIONS.set(obligations)
    try:
        yield obligations
    finally:
        _OBLIGATIONS.reset(token)


@contextmanager
def obligation(name: str) -> Iterator[None]:
    try:
        with collected_steps() as steps:
            try:
                yield
            except ChainError as error:  # a number or polynomial past the limits
                raise Unchecked(str(error)) from None
    except Unchecked as failure:
        failure.step = failure.step or name
        raise
    if (obligations := _OBLIGATIONS.get()) is not None:
        obligations.append(Obligation(name, tuple(dict.fromkeys(steps))))


@contextmanager
def attempt() -> Iterator[None]:
    """Try the plainer of two ways. If it fails, it leaves no record, and the code after it runs."""
    with suppress(Unchecked):
        with collected_steps() as steps:
            yield
        record(*steps)


def quote(expr: Expr) -> str:
    text = text_of(expr)
    return text if len(text) <= LONGEST_QUOTE else f"{text[:LONGEST_QUOTE]}..."
