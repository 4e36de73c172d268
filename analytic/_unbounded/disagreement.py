"""Hold a claim against the derived answer of an unbounded game, case by case."""

from collections.abc import Iterator
from itertools import islice

import sympy

from analytic._formula.algebraic import between
from analytic._formula.cells import admitted_cells, in_cases
from analytic._formula.formula import Formula
from analytic._quantity.landmarks import Landmarks
from analytic._verify.compare import Miss, miss_at
from chains._base.errors import TooLarge
from chains._numbers.convert import to_scalar

POINTS, HIGHEST_LANDMARK, HIGHEST_CASE = 30, 100_000, 10**7
ODD_SHARES = (sympy.Rational(1009, 7919), sympy.Rational(6007, 104729))
"""No claim is likely to be right just at these places within an interval."""


def disagreement(claimed: sympy.Expr, truth: Formula) -> Miss | None:
    """Return the first place at which claim and truth differ. A lone value at which the claim has none is no such."""
    domain = truth._domain
    points = list(islice(domain.points(), POINTS))
    switches = Landmarks.of(claimed).switches
    named = Landmarks(frozenset(n for switch in switches for n in switch.atoms(sympy.Rational)), switches).sizes()
    for size in Landmarks.of(claimed, truth._everywhere()).sizes() if domain.integers else ():
        if POINTS <= size <= (HIGHEST_CASE if size in named else HIGHEST_LANDMARK):
            points += [point for step in (-1, 0, 1) for point in domain.shell(size + step)[:POINTS]]
    for reals, is_alone in _samples(claimed, truth):
        for point in points:
            if domain.admits(point, {name: to_scalar(value) for name, value in reals.items()}):
                at = {**dict(zip(domain.names, point, strict=True)), **reals}
                miss = miss_at(claimed, at, truth(**at))
                if miss and not (is_alone and miss.claimed is None):
                    return miss
    if domain.integers and max(named, default=0) > HIGHEST_CASE:
        raise TooLarge(f"The claim changes its form near {max(named):,}, which is too far out to be tried.")
    return None


def _samples(claimed: sympy.Expr, truth: Formula) -> Iterator[tuple[dict[str, sympy.Expr], bool]]:
    """Yield values for the symbol, plainest first, each with whether it is a cell to itself."""
    if not truth._domain.reals:
        yield {}, False
        return
    (x,) = truth._domain.reals
    claimed = claimed.xreplace({sympy.Symbol(x.name): x})
    cases = [in_cases(expr, x) for expr in (claimed, truth.expr)]
    edges = [edge for expr in cases for edge in expr.atoms(sympy.Rel) if edge.free_symbols == {x}]
    own = [part for part in sympy.And.make_args(truth._domain.condition) if part.free_symbols == {x}]
    cells = admitted_cells(x, sympy.And(*own), *edges)
    for cell in sorted(cells, key=lambda cell: cell.is_point):
        middle = cell.sample
        if middle.degree == 1:
            yield {x.name: middle.expr}, cell.is_point
        for end in () if cell.is_point else (between(cell.low, middle), between(middle, cell.high)):
            yield from (({x.name: middle.expr + share * (end.expr - middle.expr)}, False) for share in ODD_SHARES)
