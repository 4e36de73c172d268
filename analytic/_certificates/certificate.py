"""The public certificate, in sympy, and its translation to and from the checker's."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import sympy

from analytic._checker import certificate as inert
from analytic._checker.steps import Unchecked
from chains._documents.formulas import formula_text
from chains._documents.names import shortened
from chains._expressions.from_sympy import as_tree
from chains._expressions.meaning import NotRational
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import Expr, Sum


def tree_of(expr: sympy.Basic) -> Expr:
    try:
        return as_tree(sympy.sympify(expr, strict=True))
    except NotRational:
        raise Unchecked(f"{shortened(formula_text(expr))} is beyond what the checker can reason about") from None


@dataclass(frozen=True)
class Row:
    """The states in play, laid in a row: `index` runs from `low` to `high`, and fixes the other variables."""

    index: sympy.Symbol
    low: sympy.Expr
    high: sympy.Expr
    others: Mapping[sympy.Symbol, sympy.Expr]

    @property
    def inert(self) -> inert.Row:
        others = {variable.name: tree_of(value) for variable, value in self.others.items()}
        return inert.Row(self.index.name, tree_of(self.low), tree_of(self.high), others)


@dataclass(frozen=True, kw_only=True, repr=False)
class Certificate:
    """The ideas of a proof, as text or sympy. `prove` looks for those left out, and checks them all.

    Args:
        value: The answer from each state. A variance takes two, the mean and the second moment. A conditional
            question takes the chance of the condition first, and then its moments times that chance.
        visits: The expected visits to each state, which can stand in for the last value.
        rank: A quantity that some move always lowers.
        invariant: A condition that holds in every state that can occur.
        bounds, row, preimages, exits, potential, partial_sums, lemmas: The prover's own working, as in a proof's.

    >>> from analytic import catalogue, prove
    >>> question = catalogue.load("coupon").steps().mean()
    >>> prove(question, certificate=Certificate(value="n*H(n - k)", rank="n - k")).formula.status
    'proved'
    >>> prove(question).certificate
    Certificate(value=['n*H(n - k)'], rank='n - k', invariant='0 <= k <= n')
    """

    value: Any = ()
    visits: Any = None
    rank: Any = None
    invariant: Any = None
    bounds: Mapping[sympy.Symbol, tuple[sympy.Expr, sympy.Expr]] | None = None
    row: Row | None = None
    preimages: tuple[tuple[sympy.Expr, ...], ...] = ()
    exits: tuple[tuple[inert.Exit, ...], ...] = ()
    potential: sympy.Expr | None = None
    partial_sums: tuple[sympy.Expr, ...] = ()
    lemmas: tuple[Any, ...] = ()

    def __repr__(self) -> str:
        def shown(part: Any) -> Any:
            if isinstance(part, list | tuple):
                return [*map(shown, part)]
            return formula_text(part) if isinstance(part, sympy.Basic) else part

        ideas = {name: shown(getattr(self, name)) for name in ("value", "visits", "rank", "invariant")}
        return f"Certificate({', '.join(f'{name}={part!r}' for name, part in ideas.items() if part not in (None, []))})"


def inert_certificate(certificate: Certificate) -> inert.Certificate:
    """All of a complete certificate but its lemmas."""
    return inert.Certificate(
        invariant=tree_of(certificate.invariant),
        bounds=inert_bounds(certificate.bounds or {}),
        rank=tree_of(certificate.rank),
        values=trees_of(certificate.value),
        visits=None if certificate.visits is None else tree_of(certificate.visits),
        row=None if certificate.row is None else certificate.row.inert,
        preimages=tuple(map(trees_of, certificate.preimages)),
        exits=certificate.exits,
        potential=None if certificate.potential is None else tree_of(certificate.potential),
        partial_sums=trees_of(certificate.partial_sums),
    )


def trees_of(exprs: tuple[sympy.Basic, ...]) -> tuple[Expr, ...]:
    return tuple(map(tree_of, exprs))


def inert_bounds(bounds: Mapping[sympy.Symbol, tuple[sympy.Expr, sympy.Expr]]) -> dict[str, tuple[Expr, Expr]]:
    return {str(variable): (tree_of(low), tree_of(high)) for variable, (low, high) in bounds.items()}


def sympy_lemma(lemma: inert.Lemma) -> Any:
    """The same class of lemma, with sympy in each field."""
    parts = {
        name: sympy.Symbol(part) if isinstance(part, str) else as_sympy(part) for name, part in vars(lemma).items()
    }
    return replace(lemma, **parts)


def inert_lemma(lemma: Any, about: Expr) -> inert.Lemma:
    """The reverse. Its sum is taken as it stands in the expression, since sympy may have changed the form."""
    if not isinstance(lemma, inert.Lemma):
        raise Unchecked("a lemma must come from the certificate of a proof")
    parts: dict[str, Any] = {
        field.name: (str if field.type == "str" else tree_of)(getattr(lemma, field.name)) for field in fields(lemma)
    }
    sums = (part for part in about.walk() if isinstance(part, Sum) and as_sympy(part) == lemma.sum)
    parts["sum"] = next(sums, parts["sum"])
    return type(lemma)(**parts)
