"""The names that a write-up gives to things, and small pieces of its sentences."""

from collections.abc import Iterable, Sequence

import sympy
from flint import fmpq

from analytic._checker.check import Checked
from analytic._checker.identities import Case
from analytic._guess.present import tidy
from chains._display.rules import point
from chains._text.document import Block, Equation, Line, Math, joined
from chains._text.formulas import formula_text
from chains._text.values import equation, maths

SHOWN_CASES = 4
LONGEST_CASE = 420


class Notation:
    """Letters that clash with none of the user's names."""

    def __init__(self, checked: Checked) -> None:
        self.game = checked.solution.arena.game
        self.state = point(self.game.variables)
        self._taken = {symbol.name for symbol in (*self.game.parameters, *self.game.variables)}
        self._taken |= {index.name for move in self.game.moves for index, _, _ in move.ranges}
        self._taken |= {symbol.name for symbol in checked.solution.answer.atoms(sympy.Symbol)}

    def fresh(self, letters: str) -> str:
        name = next(name for name in [*letters, *(f"{letters[0]}{i}" for i in range(1, 99))] if name not in self._taken)
        self._taken.add(name)
        return name

    def function(self, letters: str) -> type[sympy.Function]:
        return sympy.Function(self.fresh(letters))

    def neat(self, expr: sympy.Expr) -> sympy.Expr:
        """The same expression, in factors if that is shorter."""
        if isinstance(expr, sympy.Piecewise):
            return sympy.Piecewise(*((self.neat(value), condition) for value, condition in expr.args), evaluate=False)
        if expr.has(sympy.Piecewise, sympy.Sum):
            return expr
        sizes = [100 if s in self.game.parameters[:1] else 3 for s in expr.free_symbols]
        sample = {
            s.name: fmpq(2, 7) if s in self.game.reals else size
            for s, size in zip(expr.free_symbols, sizes, strict=True)
        }
        try:
            factored = tidy(expr, sample)
        except ValueError:
            return expr
        return min(expr, factored, key=lambda form: len(formula_text(form)))


def plus(terms: Iterable[Math]) -> Math:
    """A sum in the order given, which sympy would not keep."""
    parts = list(terms) or [maths(sympy.S.Zero)]
    latex, text = (" + ".join(getattr(part, form) for part in parts).replace("+ -", "- ") for form in ("latex", "text"))
    return Math(latex, text)


def product(*factors: sympy.Expr | Math) -> Math:
    """A product left as it is written."""
    parts = []
    for factor in factors:
        piece = factor if isinstance(factor, Math) else maths(factor)
        if isinstance(factor, sympy.Expr) and (factor.is_Add or factor.could_extract_minus_sign()):
            piece = bracketed(piece)
        parts += [piece] * (factor != 1)
    parts = parts or [maths(sympy.S.One)]
    latex = parts[0].latex + "".join(
        (r"\," if p.latex.startswith(r"\left") or p.latex[0].isalpha() else r" \cdot ") + p.latex for p in parts[1:]
    )
    return Math(latex, " * ".join(part.text for part in parts))


def bracketed(piece: Math) -> Math:
    return Math(rf"\left({piece.latex}\right)", f"({piece.text})")


def summed(left: sympy.Expr | Math, terms: Sequence[Math], end: str = "") -> Equation:
    """left = the terms, a few to a line if they are long."""
    head = left if isinstance(left, Math) else maths(left)
    lines: list[list[Math]] = [[]]
    for term in terms:
        if lines[-1] and sum(len(t.text) for t in (*lines[-1], term)) + min(len(head.text), 30) > 105:
            lines.append([])
        lines[-1].append(term)
    if len(lines) == 1:
        return equation(head, plus(terms), end=end)
    first, *rest = (plus(line).latex for line in lines)
    tail = "".join(rf" \\ &\quad {'{}' if line.startswith('-') else '+'} {line}" for line in rest)
    body = rf"{head.latex} &= {first}" if len(head.text) < 30 else rf"&{head.latex} \\ &= {first}"
    return Equation(rf"\begin{{aligned}} {body}{tail}{end} \end{{aligned}}", f"{head.text} = {plus(terms).text}{end}")


def algebra(cases: Sequence[Case]) -> list[Block]:
    """The identities that an equation came down to, and why each holds."""
    blocks: list[Block] = []
    for case in cases[:SHOWN_CASES]:
        left, *terms = case.sides
        pieces = [bracketed(maths(t)) if t.is_Add and terms[1:] else maths(t) for t in terms if t != 0]
        opening: Line = (
            ("If ", conditions(case), ", the equation becomes") if case.conditions else "In the equation, it gives"
        )
        if sum(len(piece.text) for piece in pieces) > LONGEST_CASE:
            blocks.append((opening, " an identity too long to print, ", _reason(case)))
        else:
            blocks += [opening, summed(left, pieces, ","), _reason(case)]
    if len(cases) > SHOWN_CASES:
        blocks.append(f"The other {len(cases) - SHOWN_CASES} of the {len(cases)} cases were checked in the same way.")
    return blocks


def conditions(case: Case) -> Line:
    return joined([maths(condition) for condition in case.conditions], " and ")


def _reason(case: Case) -> Line:
    if case.rewrites is None:
        return "which holds in each of the cases that the conditions allow, by cancellation or by the solver."
    shifts = [
        maths(sympy.Eq(a, b, evaluate=False))
        for a, b in case.rewrites.items()
        if isinstance(a, sympy.harmonic | sympy.fibonacci)
    ]
    if shifts:
        return "and the two sides cancel once we use ", joined(shifts[:4], last=" and "), "."
    if any(side.has(sympy.Sum) for side in case.sides):
        return "and the two sides cancel once the end terms are split off the sums."
    return "and the two sides cancel over a common denominator."
