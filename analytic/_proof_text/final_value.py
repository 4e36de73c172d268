"""A value in the parameters alone, without the cases and factorials that it does not need."""

import sympy

from analytic._proof_text.cases import without_cases
from analytic._proof_text.notation import Notation
from analytic._proof_text.reduction import without_factorials
from analytic._proof_text.simplify import evident, has_value
from chains._documents.blocks import Line, joined
from chains._documents.values import maths, prose
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import Expr


def settled(notation: Notation, value: Expr) -> tuple[sympy.Expr, Line]:
    """Return the value in its plainest form, and a sentence on the cases that went, if any did."""
    facts = notation.space.parameters
    plain, dropped = without_cases(facts.inert, value) or (value, ())
    covers, terms = [*map(as_sympy, dropped)], []
    for term in sympy.Add.make_args(evident(facts, as_sympy(plain))):
        if isinstance(term, sympy.Piecewise) and term.args[1].args == (0, sympy.true):
            inner, test = term.args[0].args
            inner = without_factorials(facts.also(test), inner)
            if has_value(facts, inner) and facts.also(~test).implies(sympy.Eq(inner, 0)):
                term, covers = inner, [*covers, ~test]
        terms.append(notation.with_plain_cases(facts, without_factorials(facts, term)))
    places = joined([maths(notation.plainly(facts, cover)) for cover in covers], last=" or ")
    note = (
        prose("If {}, the term that should be left out equals 0, so one formula serves for all cases.", places)
        if covers
        else ()
    )
    return sympy.Add(*terms), note
