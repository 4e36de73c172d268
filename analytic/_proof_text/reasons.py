"""Why the two sides of one case are equal: the recurrences or laws that it takes, and the algebra that is left."""

from collections.abc import Iterator, Sequence

import sympy

from analytic._certificates.views import SympyFacts, replaced
from analytic._checker.normal_form import normal
from analytic._proof_text.cases import Case, Use
from analytic._proof_text.coefficients import Coefficients
from analytic._proof_text.conditions import conjuncts, size
from analytic._proof_text.notation import Notation
from analytic._proof_text.reduction import Reduction, reduction
from analytic._proof_text.samples import Written
from analytic._proof_text.simplify import evident, with_positive_factors
from analytic._proof_text.unevaluated import bracketed, plus
from chains._documents.blocks import Block, Equation, Line, TextTable, joined
from chains._documents.values import maths, prose
from chains._documents.width import set_width
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import Call, Expr, Number, Pow
from chains._numbers.convert import times

MOST_INLINE = 3
WIDEST_INLINE = 24
LONGEST_INLINE = 45

_EXPONENTS = "the laws of exponents"
_LAWS_IN_WORDS = {
    "split_base": _EXPONENTS,
    "split_exponent": _EXPONENTS,
    "termwise": "that a constant factor can be taken out of a sum",
}
_SHOWN_BEFORE = ("binomial_theorem", "vandermonde", "thinning")
_LAW_NAMES = {
    "limits": "splitting off end terms",
    "cut": "cutting the sum in two",
    "empty": "an empty sum",
    "Sum": "splitting off end terms",
    "binomial": "from the factorial form",
    "absorption": "the absorption identity",
    "telescoping": "a telescoping sum",
}

Change = tuple[sympy.Expr, sympy.Expr, str]
"""What is replaced, by what, and by which law."""


class Reasons:
    def __init__(self, case: Case, notation: Notation) -> None:
        self.case, self.notation, self.worded, self.facts = case, notation, notation.game.worded, case.known

    def blocks(self) -> Iterator[Block]:
        sides = self.case.sides()
        if self._is_pascal(sides):
            yield "With the common factor taken out, this is Pascal's rule."
            return
        if found := reduction(self.facts, sides):
            yield from self._reduced(found, [], sides)
            return
        changes = [*self._changes()]
        for old, new, _ in changes:
            sides = [side.xreplace({old: new}) for side in sides]
        if found := reduction(self.facts, sides := [evident(self.facts, side) for side in sides]):
            yield from self._reduced(found, changes, sides)
        else:
            yield from self._as_checked(changes)

    def _is_pascal(self, sides: Sequence[sympy.Expr]) -> bool:
        terms = [side for side in sides if side != 0]
        pairs = [term.as_independent(sympy.binomial, as_Add=False) for term in terms]
        if len(terms) != 3 or terms[0] != sides[0] or not all(isinstance(row, sympy.binomial) for _, row in pairs):
            return False
        (factor, row), *rest = pairs
        gaps = {tuple(sympy.expand(a - b) for a, b in zip(row.args, other.args, strict=True)) for _, other in rest}
        is_shared = all(reduction(self.facts, [factor, other]) for other, _ in rest)
        return gaps == {(1, 0), (1, 1)} and is_shared and self.facts.implies(row.args[0] >= 1)

    def _using(self, changes: Sequence[Change], phrases: Sequence[str]) -> tuple[list[Block], Line]:
        """Return a list of the equalities, if they are many or long, and the opening of the sentence that uses them."""
        laws = {
            (self.worded(old), self.worded(new)): _LAW_NAMES.get(law)
            for old, new, law in changes
            if law not in _SHOWN_BEFORE
        }
        if any(law in _SHOWN_BEFORE for _, _, law in changes):
            phrases = ["the value just found for the sum", *phrases]
        equalities = [self.notation.inline(*sides, where=self.facts) for sides in laws]
        names = [*dict.fromkeys(filter(None, laws.values()))]
        note = f" ({'; '.join(names)})" * bool(names)
        lines: list[Line] = [(joined(equalities, last=" and "), note)] * bool(laws)
        blocks: list[Block] = []
        if len(laws) > MOST_INLINE or any(set_width(equality.latex) > WIDEST_INLINE for equality in equalities):
            ends = [","] * (len(laws) - 1) + ["."]
            shown = (
                self.notation.display(*sides, where=self.facts, end=end) for sides, end in zip(laws, ends, strict=True)
            )
            blocks, lines = [f"We need the following{note}:", *shown], ["these" if equalities[1:] else "this"]
        reasons = [*lines, *phrases]
        return blocks, prose("Using {}, ", joined(reasons, last=" and ")) if reasons else ()

    def _reduced(self, found: Reduction, changes: Sequence[Change], sides: Sequence[sympy.Expr]) -> Iterator[Block]:
        powers = {power for side in sides for power in side.atoms(sympy.Pow) if not power.exp.is_number}
        own = [(old, new, type(old).__name__ if new.has(type(old)) else "") for old, new in found.values.items()]
        listed, using = self._using([*changes, *own], [_EXPONENTS] if len(powers) > 1 else [])
        yield from listed
        rows = [[term for term in terms if term != 0] for _, *terms in found.rows.values()]
        if rows[1:] and all(not terms[1:] or all(term.is_number for term in terms) for terms in rows):
            common = sympy.Add(*(atom * left for atom, (left, *_) in found.rows.items()))
            yield from self._ending_with(_opened(using, "both sides come to"), self.worded(common))
            return
        if len(found.rows) > 1:
            yield from self._compared(using, found.rows)
            return
        shared, (left, *terms) = next(iter(found.rows.items()), (sympy.S.One, [sympy.S.Zero]))
        terms = [term for term in terms if term != 0]
        if not terms[1:] and shared == 1 and (using or not left.is_polynomial()):
            yield _opened(using, prose("both sides are {}.", self._neat(left)))
        elif shared == 1:
            if using:
                yield from ((using, "this becomes"), self._equation(left, terms))
            yield from self._cleared(left, terms)
        elif not terms[1:] and any(side.is_Add for side in sides):
            yield from self._ending_with(_opened(using, "both sides come to"), self._neat(shared * left))
        elif not terms[1:]:
            yield _opened(using, "all factors of the two sides cancel.")
        else:
            if left != 0 and self.facts.implies(sympy.Ne(left, 0)):
                left, terms = sympy.S.One, [sympy.factor(term / left) for term in terms]
                yield _opened(using, "each term is a multiple of the left side. Taking that out leaves")
            else:
                line = prose("each term is a multiple of {}. Taking that out leaves", self.worded(shared))
                yield _opened(using, line)
            yield self._equation(left, terms)
            yield from self._cleared(left, terms) if any(term.free_symbols for term in terms) else ()

    def _cleared(self, left: sympy.Expr, terms: Sequence[sympy.Expr]) -> Iterator[Block]:
        """Yield the reason why an identity between quotients of polynomials holds."""
        if not any(side.free_symbols for side in (left, *terms)):
            yield prose("The right side adds up to {}.", left)
            return
        numbers, products = zip(*(sympy.factor(side).as_coeff_Mul() for side in (left, *terms)), strict=True)
        powers: dict[sympy.Expr, int] = {}
        for base, power in (factor.as_base_exp() for product in products for factor in sympy.Mul.make_args(product)):
            if power.is_Integer and power < 0:
                powers[base] = max(-power, powers.get(base, 0))
        signed = ((-base if self.facts.implies(base < 0) else base) ** power for base, power in powers.items())
        scale = times(sympy.Integer(sympy.ilcm(1, *(number.q for number in numbers))), sympy.Mul(*signed))
        common = self.worded(sympy.expand(sympy.cancel(left * scale)))
        if (
            left == 1
            and scale != 1
            and all(sympy.expand(sympy.fraction(self._neat(term))[1] - scale) == 0 for term in terms)
        ):
            yield from self._ending_with("The numerators add up to the denominator,", common)
            return
        opening = "Multiplied out, " if scale == 1 else prose("Multiplied by {}, ", self.worded(scale))
        yield from self._ending_with((opening, "both sides are"), common)

    def _equation(self, left: sympy.Expr, terms: Sequence[sympy.Expr]) -> Equation:
        return self.notation.display(self._neat(left), self._sum(terms), where=self.facts)

    def _ending_with(self, opening: Line, value: sympy.Expr) -> Iterator[Block]:
        if size(value) <= LONGEST_INLINE:
            yield opening, prose(" {}.", value)
        else:
            yield from (opening, self.notation.display(value, where=self.facts))

    def _neat(self, value: sympy.Expr) -> sympy.Expr:
        return self.worded(with_positive_factors(self.facts, value))

    def _sum(self, terms: Sequence[sympy.Expr]) -> Written:
        values = [self._neat(term) for term in terms if term != 0]
        return plus(bracketed(value) if value.is_Add and values[1:] else value for value in values)

    def _compared(self, using: Line, rows: Coefficients) -> Iterator[Block]:
        cells: list[list[Line]] = [
            [maths(self.worded(monomial)), maths(self._neat(left)), self._sum(terms)]
            for monomial, (left, *terms) in rows.items()
        ]
        yield _opened(using, "we can collect like terms:")
        yield TextTable(["coefficient of", "on the left", "on the right, term by term"], cells)
        yield "In each row, the terms on the right add up to the left."

    def _as_checked(self, changes: Sequence[Change]) -> Iterator[Block]:
        """Yield the checker's own argument, for where the page finds no shorter way."""
        listed, using = self._using(changes, [p for p in dict.fromkeys(map(_in_words, self.case.uses)) if p])
        yield from listed
        left, right = self.case.final.parts
        if self.case.cancels:
            opening = _opened(using, "both sides, in lowest terms, are")
            yield from self._ending_with(opening, self.worded(self.notation.neat(as_sympy(left), self.facts)))
        else:
            gap = self.notation.neat(as_sympy(normal(left - right)), SympyFacts(self.case.facts))
            line = prose("the two sides differ by {}, which is 0 {}.", self.worded(gap), self._since(gap))
            yield _opened(using, line)

    def _changes(self) -> Iterator[Change]:
        """Yield each use that changes how the page writes something. A rounding goes straight to its final form."""
        for number, use in enumerate(self.case.uses):
            old, new = as_sympy(use.old), use.new
            if _in_words(use):
                continue
            if _is_rounding(use.old):
                if not any(as_sympy(side).has(old) for side in self.case.stated.parts):
                    continue
                for later in self.case.uses[number + 1 :]:
                    new = replaced(new, later.old, later.new)
                new = normal(new)
            if evident(self.facts, old) != (value := evident(self.facts, as_sympy(new))):
                yield old, value, use.law

    def _since(self, gap: sympy.Expr) -> Line:
        """Return a clause that names the hypotheses which make the gap 0."""
        bare = self.facts.without_hypotheses()
        parts = sorted(conjuncts(sympy.And(*self.facts.hypotheses)), key=size, reverse=True)
        for part in parts[:]:
            if bare.also(*(other for other in parts if other != part)).implies(sympy.Eq(gap, 0)):
                parts.remove(part)
        return prose("because {}", self.worded(sympy.And(*parts))) if parts else "for all whole numbers"


def _in_words(use: Use) -> str:
    """Return a phrase for a law whose every use would be tedious to read, and nothing for the others."""
    match use:
        case Use("definition", Call("binomial")):
            return "the factorial form of the binomial coefficients"
        case Use("shift", Call("factorial")):
            return "the recurrence of the factorials"
    return _LAWS_IN_WORDS.get(use.law, "")


def _opened(using: Line, line: Line) -> Line:
    """Return the sentence, after the laws that it uses or else with a capital."""
    if using:
        return using, line
    if isinstance(line, tuple):
        return _opened(using, line[0]), *line[1:]
    return line[:1].upper() + line[1:] if isinstance(line, str) else line


def _is_rounding(expr: Expr) -> bool:
    match expr:
        case Call("floor" | "ceil" | "mod") | Pow(Number(-1)):
            return True
    return False
