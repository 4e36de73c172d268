"""What a total counts: a constant, plus multiples of costs and of values read off the states."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from chains._documents.formulas import formula_text
from chains._documents.names import shortened
from chains._numbers.convert import is_negative, to_sympy
from chains._numbers.ratio import Scalar

Kind = Literal["final", "highest", "lowest"]


@dataclass(frozen=True)
class Charged:
    """A named cost, or for None the steps."""

    cost: str | None

    @property
    def name(self) -> str:
        return "steps" if self.cost is None else self.cost


@dataclass(frozen=True, eq=False)
class Observed:
    """The final, highest or lowest of the values, of which each state has one."""

    kind: Kind
    values: np.ndarray
    of: str

    @property
    def name(self) -> str:
        return f"{self.kind} {self.of}"


@dataclass(frozen=True, eq=False)
class Reward:
    """A reward is a constant, plus each term times its factor."""

    factors: dict[Charged | Observed, Scalar]
    constant: Scalar = 0
    title: str | None = None

    @classmethod
    def of(cls, term: Charged | Observed) -> Reward:
        return cls({term: 1})

    def plus(self, other: Reward) -> Reward:
        factors = {
            term: self.factors.get(term, 0) + other.factors.get(term, 0) for term in self.factors | other.factors
        }
        return Reward({term: factor for term, factor in factors.items() if factor}, self.constant + other.constant)

    def times(self, scale: Scalar) -> Reward:
        return Reward({term: factor * scale for term, factor in self.factors.items() if scale}, self.constant * scale)

    def seen_from(self, states: np.ndarray) -> Reward:
        """Return the reward for a chain whose state i stands for states[i] of this one."""
        factors = {
            replace(term, values=term.values[states]) if isinstance(term, Observed) else term: factor
            for term, factor in self.factors.items()
        }
        return replace(self, factors=factors)

    @property
    def plain(self) -> Charged | None:
        """Return the one cost that the reward is, if it is nothing more."""
        if len(self.factors) != 1 or self.constant or self.title is not None:
            return None
        ((term, factor),) = self.factors.items()
        return term if isinstance(term, Charged) and factor == 1 else None

    @property
    def phrase(self) -> str:
        """Return words for the reward that can follow "the mean"."""
        if self.plain:
            return "number of steps" if self.plain.cost is None else f"total of {self.name}"
        lone = not self.constant and list(self.factors.values()) == [1]
        return self.name if lone or self.title else f"value of {self.name}"

    @property
    def name(self) -> str:
        if self.title is not None:
            return self.title
        parts = [(factor, term.name) for term, factor in self.factors.items()]
        if self.constant or not parts:
            parts.append((self.constant, ""))
        text = " ".join(_signed(factor, name) for factor, name in parts)
        return text[2:] if text.startswith("+") else f"-{text[2:]}"


def _signed(factor: Scalar, name: str) -> str:
    sign, size = ("-", to_sympy(-factor)) if is_negative(factor) else ("+", to_sympy(factor))
    text = shortened(formula_text(size))
    if not name:
        return f"{sign} {text}"
    if size == 1:
        return f"{sign} {name}"
    return f"{sign} ({text})*{name}" if size.is_Add else f"{sign} {text}*{name}"
