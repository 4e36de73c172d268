"""A formula by whichever route reaches it: guessed from exact solves, or else found by the search for a proof."""

from concurrent.futures import Executor
from contextlib import suppress
from typing import Any

from analytic._derive.derive import from_solves
from analytic._formula.errors import NoClosedForm
from analytic._formula.formula import Formula
from analytic._prove.prove import SECONDS as PROOF_SECONDS
from analytic._prove.prove import prove, prove_question
from analytic._quantity.family import SECONDS
from analytic._quantity.kinds import read_quantity
from chains import ChainError, Question
from chains._base.deadline import OutOfTime, now, time_limit

WITH_A_PROOF = 1.75
"""The guessing and the search for a proof together may take this many times `seconds`."""


def derive(quantity: Any, *, where: Any = None, executor: Executor | None = None, seconds: float = SECONDS) -> Formula:
    """Find a closed form, and verify it on exact solves that took no part in finding it. If none fits, search for a
    proof, which finds its formula from the rules.

    Args:
        quantity: A question; a total, for its mean; a game, for its mean steps; a Strategy, for its value; a function
            of the sizes that gives any of these, or a number; a list of terms from n = 1, or a dict; or a Formula.
        where: The range, as text, a function or a `range`. An integer that nothing bounds from below runs from 1.
        executor: Solves are handed to it, if there is one.
        seconds: The processor time for guessing. With the search for a proof, it may take 1.75 times that in all.

    >>> from fractions import Fraction
    >>> from chains import Chain
    >>> def coupons(n):
    ...     return Chain.explore(0, lambda k: [(k, Fraction(k, n)), (k + 1, Fraction(n - k, n))])
    >>> derive(lambda n: coupons(n).steps().mean()).expr
    n*harmonic(n)
    """
    quantity, began = read_quantity(quantity), now()
    try:
        return from_solves(quantity, where=where, executor=executor, seconds=seconds)
    except NoClosedForm:
        # The search shares out its usual time, since with smaller shares it would miss what `prove` finds.
        usual = max(seconds, PROOF_SECONDS)
        with suppress(ChainError, OutOfTime), time_limit(began + WITH_A_PROOF * seconds - now()):
            if isinstance(quantity, Question):
                return prove_question(quantity, where=where, seconds=usual, may_guess=False).formula
            return prove(quantity, where=where, seconds=usual).formula
        raise
