"""All that the checker is told: the ideas of a proof, and the argument for each identity that they lead to."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from chains._expressions.tree import Expr, Sum


@dataclass(frozen=True)
class Cancel:
    """This argument says that the two sides are one rational function of their atoms."""


@dataclass(frozen=True)
class Arithmetic:
    """This argument has z3 show that what is left after cancelling is 0, perhaps as the case cannot occur."""


@dataclass(frozen=True)
class Rewrite:
    """A rewrite replaces `old` as one of `laws.LAWS` says, which may need `hints`."""

    law: str
    old: Expr
    hints: tuple[Expr, ...] = ()


@dataclass(frozen=True)
class Rewriting:
    rewrites: tuple[Rewrite, ...]
    then: Argument


@dataclass(frozen=True)
class Cases:
    condition: Expr
    then: Argument
    otherwise: Argument


@dataclass(frozen=True)
class Substitution:
    """This argument puts in the value that the facts force a variable to have."""

    name: str
    value: Expr
    then: Argument


@dataclass(frozen=True)
class Residues:
    """This argument has m cases, of which case r has m*x + r in place of the integer variable x."""

    name: str
    cases: tuple[Argument, ...]


Argument = Cancel | Arithmetic | Rewriting | Cases | Substitution | Residues
Identity = tuple[tuple[Expr, ...], Expr]
"""Hypotheses, and an equation."""


@dataclass(frozen=True)
class Row:
    """A row numbers the states in play: `index` runs from `low` to `high`, and fixes the other variables."""

    index: str
    low: Expr
    high: Expr
    others: Mapping[str, Expr]


@dataclass(frozen=True)
class Exit:
    """An exit is a row of states, and what a move adds at each: the visits, times its chance, times its amount."""

    row: Row
    term: Expr


@dataclass(frozen=True)
class Telescoping:
    """This lemma says that `partial`, in the sum's own index, is the sum of the terms up to that one."""

    sum: Sum
    partial: Expr


@dataclass(frozen=True)
class Induction:
    """This lemma says that `sum` is `value`, by induction on `parameter` from `first`.

    sum(n + 1) - ratio * sum(n) is taken term by term, and `partial` gives the partial sums of those terms.
    """

    sum: Sum
    value: Expr
    parameter: str
    first: Expr
    ratio: Expr
    partial: Expr


@dataclass(frozen=True)
class Pairing:
    """This lemma says that each term and its mirror image add up to `weight` times what the two outermost do."""

    sum: Sum
    weight: Expr


Lemma = Telescoping | Induction | Pairing


@dataclass(frozen=True, kw_only=True)
class FiniteCertificate:
    """The certificate of a finite game has `values` for the unknowns, or `visits` along a `row` for the last.

    `preimages` lists, move by move, the places in the row from which it may arrive. `partial_sums` close the sums
    over `for_each`, and `lemmas` those in the answer. An identity with no entry in `arguments` has to cancel.
    Visits over a lattice have no `row`, but `exits`, move by move, and perhaps a `potential`. If `is_averaged`,
    each move counts the mean amount of its state. `bounds` may leave out variables if they hold a clock.
    """

    invariant: Expr
    bounds: Mapping[str, tuple[Expr, Expr]]
    rank: Expr
    values: tuple[Expr, ...] = ()
    visits: Expr | None = None
    row: Row | None = None
    preimages: tuple[tuple[Expr, ...], ...] = ()
    exits: tuple[tuple[Exit, ...], ...] = ()
    potential: Expr | None = None
    is_averaged: bool = False
    partial_sums: tuple[Expr, ...] = ()
    lemmas: tuple[Lemma, ...] = ()
    arguments: Mapping[Identity, Argument] = field(default_factory=dict)
