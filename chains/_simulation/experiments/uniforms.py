"""Draws of `random()`, which are known only by the thresholds that they are compared with."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from flint import fmpq

from chains._simulation.experiments.laws import ONE, Outcomes, Undrawn, mixture, require
from chains._simulation.experiments.ledger import LEDGER, Refined
from chains._simulation.values.exact_floats import scalar


def rational(number: Any) -> fmpq:
    return fmpq(scalar(number + 0, "a number"))


@dataclass(frozen=True)
class Uniform(Undrawn):
    """A uniform draw between two bounds. Once a variable, its `origin`, has drawn it, these are neighbouring cuts."""

    low: fmpq
    high: fmpq
    origin: str | None = None

    @property
    def is_partly_drawn(self) -> bool:
        return self.origin is not None

    def partly_drawn(self, name: str) -> Outcomes:
        cuts = sorted(cut for cut in LEDGER.get().cuts.get(name, ()) if self.low < cut < self.high)
        cells = pairwise([self.low, *cuts, self.high])
        return [(Uniform(low, high, name), (high - low) / (self.high - self.low)) for low, high in cells]

    def scaled(self, factor: Any) -> Uniform:
        factor = require(rational(factor), self.origin is None and factor > 0)
        return Uniform(self.low * factor, self.high * factor)

    def compared(self, operation: Callable[[Any, Any], bool], threshold: Any) -> Any:
        cut = require(rational(threshold), operation(0, 1) != operation(1, 0))
        if not self.low < cut < self.high:
            return operation(0, 1) if cut >= self.high else operation(1, 0)
        if self.origin is not None:
            LEDGER.get().cuts.setdefault(self.origin, set()).add(cut)
            raise Refined
        below = (cut - self.low) / (self.high - self.low)
        return mixture([(operation(0, 1), below), (operation(1, 0), ONE - below)])

    def rounded_down(self) -> Any:
        require(None, self.origin is None and self.low >= 0 and self.low.q == self.high.q == 1)
        LEDGER.get().spend(len(faces := range(int(self.low), int(self.high))))
        return mixture((face, fmpq(1, len(faces))) for face in faces)
