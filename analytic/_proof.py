"""A checked proof."""

from collections.abc import Mapping
from dataclasses import dataclass

import sympy

from analytic._checker.certificate import Certificate
from analytic._checker.check import Checked
from analytic._family.domain import Point
from analytic._formula import Formula
from chains._text.document import Document, Publishable


@dataclass(frozen=True, repr=False, eq=False)
class Proof(Publishable):
    """`formula` is proved. `short_form` is a neater formula that is only verified, if the two were not shown equal.

    >>> from analytic import catalogue, prove
    >>> proof = prove(catalogue.load("heads").steps().mean())
    >>> str(proof.formula), proof.short_form, proof.certificate.rank
    ('2^(n + 1) - 2', None, n - run)
    >>> "Theorem" in proof.markdown(), proof.latex().startswith(r"\\documentclass")
    (True, True)
    """

    formula: Formula
    short_form: Formula | None
    _checked: Checked
    _table: Mapping[Point, sympy.Expr]

    @property
    def certificate(self) -> Certificate:
        """What the checker accepted."""
        return self._checked.certificate

    def _document(self) -> Document:
        from analytic._writeup.page import write_up

        return write_up(self)
