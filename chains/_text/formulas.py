"""Expressions as a mathematician writes them: in LaTeX, and in text that the grammar reads back."""

from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.precedence import PRECEDENCE, precedence
from sympy.printing.str import StrPrinter

from chains._text.escape import latex_name
from chains._text.names import printable
from chains._text.numbers import full_text, rational_latex, rational_text


def formula_text(expr: sympy.Basic, abbreviate: bool = True) -> str:
    """
    >>> n = sympy.Symbol("n")
    >>> formula_text(n**2 * sympy.harmonic(n, 2) - n * sympy.harmonic(n))
    'n^2*H(n, 2) - n*H(n)'
    """
    printer = _Text()
    printer.number = rational_text if abbreviate else full_text
    return printer.doprint(expr).replace("**", "^")


def formula_latex(expr: sympy.Basic) -> str:
    return _Latex({"ln_notation": True}).doprint(expr)


def _growth(term: sympy.Expr) -> tuple:
    """A rough size at large arguments, by which to put the leading term first."""
    exponential, degree, logs = 0.0, 0.0, 0.0
    for factor in sympy.Mul.make_args(term):
        base, power = factor.as_base_exp()
        if base.is_number and not power.is_number:
            exponential += float(sympy.log(abs(base))) * float(sympy.sign(power.as_coeff_Mul()[0]))
        elif isinstance(base, sympy.log | sympy.harmonic) and power.is_Rational:
            logs += float(power) * (len(base.args) == 1) / (1 + base.is_number * 1e9)
        elif not base.is_number and power.is_Rational:
            degree += float(power) * (max(_growth(t)[1] for t in base.args) if base.is_Add else 1)
            degree += 1e-6 * (base.is_Symbol and base.name in ("n", "N"))  # n + k, by custom
    return round(exponential, 9), round(degree, 3), round(logs, 3), degree


def ordered_terms(expr: sympy.Expr) -> list[sympy.Expr]:
    """Largest first, but 1 - p rather than -p + 1."""
    terms = sorted(expr.as_ordered_terms(), key=_growth, reverse=True)
    signs = [term.could_extract_minus_sign() for term in terms]
    if signs[0] and not signs[-1]:
        return terms[::-1]
    return sorted(terms, key=lambda term: term.could_extract_minus_sign()) if signs[0] else terms


def _ordered_factors(expr: sympy.Expr) -> sympy.Expr:
    """Numbers, variables, brackets, functions, and a sum last, since it reaches to the right."""

    def rank(factor: sympy.Expr) -> int:
        base = factor.as_base_exp()[0]
        if base.is_number or base.is_Symbol:
            return 0 if factor.is_Number else 1 if base.is_number else 2
        return 5 if isinstance(base, sympy.Sum) else 3 if base.is_Add else 4

    return sympy.Mul(*sorted(expr.as_ordered_factors(), key=rank), evaluate=False)


class _Text(StrPrinter):
    number: Any

    def _as_ordered_terms(self, expr: sympy.Expr, order: Any = None) -> list[sympy.Expr]:
        return ordered_terms(expr)

    def _print(self, expr: Any, **settings: Any) -> str:
        return self.number(expr) if isinstance(expr, sympy.Rational) else super()._print(expr, **settings)

    def _print_Symbol(self, expr: sympy.Symbol) -> str:
        return printable(expr.name)

    def _call(self, name: str, *arguments: sympy.Basic) -> str:
        return f"{name}({self.stringify(arguments, ', ')})"

    def _print_Function(self, expr: sympy.Function) -> str:
        name = type(expr).__name__
        return self._call(_TEXT_NAMES.get(name, name), *expr.args)

    _print_LatticeOp = _print_Function

    def _print_factorial(self, expr: sympy.Function) -> str:
        return self.parenthesize(expr.args[0], PRECEDENCE["Func"]) + "!"

    def _print_Remainder(self, expr: sympy.Function) -> str:
        return "(" + " % ".join(self.parenthesize(part, PRECEDENCE["Mul"]) for part in expr.args) + ")"

    def _print_Sum(self, expr: sympy.Sum) -> str:
        text = self._print(expr.function)
        for limits in expr.limits:
            text = f"sum({text}, {self.stringify(limits, ', ')})"
        return text

    def _print_Piecewise(self, expr: sympy.Piecewise) -> str:
        cases = [self._print(e) + (f" if {self._print(c)}" if c != sympy.true else "") for e, c in expr.args]
        return "(" + " else ".join(cases) + ")"

    def _print_Relational(self, expr: sympy.Rel) -> str:
        return f"{self._print(expr.lhs)} {expr.rel_op} {self._print(expr.rhs)}"

    def _print_And(self, expr: sympy.And) -> str:
        return " and ".join(_chained(self, expr, {"<": "<", "<=": "<="}, "({})"))

    def _print_Or(self, expr: sympy.Or) -> str:
        return " or ".join(map(self._print, sorted(expr.args, key=sympy.default_sort_key)))

    def _print_Not(self, expr: sympy.Not) -> str:
        return f"not ({self._print(expr.args[0])})"

    def _print_RootSum(self, expr: sympy.RootSum) -> str:
        return f"sum({self._print(expr.fun.expr)} over {self._print(expr.poly.as_expr())} = 0)"

    def _print_EulerGamma(self, expr: sympy.Expr) -> str:
        return "γ"

    def _print_Exp1(self, expr: sympy.Expr) -> str:
        return "e"


_TEXT_NAMES = {"harmonic": "H", "ceiling": "ceil", "Abs": "abs", "Min": "min", "Max": "max", "log": "ln"}


def _chained(printer: Any, expr: sympy.And, signs: dict[str, str], brackets: str) -> list[str]:
    """The parts of a conjunction, with a <= b and b <= c joined as a <= b <= c."""
    parts = sorted(expr.args, key=sympy.default_sort_key)
    bounds = [part for part in parts if hasattr(part, "lts")]
    texts = []
    while parts:
        part = parts.pop(0)
        pairs = [(a, b) for other in parts for a, b in ((part, other), (other, part)) if a in bounds and b in bounds]
        low, high = next(((a, b) for a, b in pairs if a.gts == b.lts and not a.gts.is_number), (None, None))
        if low is None or high is None:
            texts.append(brackets.format(printer._print(part)) if isinstance(part, sympy.Or) else printer._print(part))
            continue
        parts.remove(high if part is low else low)
        first, second = (signs["<=" if "=" in bound.rel_op else "<"] for bound in (low, high))
        texts.append(
            " ".join([printer._print(low.lts), first, printer._print(low.gts), second, printer._print(high.gts)])
        )
    return texts


class _Latex(LatexPrinter):
    def _as_ordered_terms(self, expr: sympy.Expr, order: Any = None) -> list[sympy.Expr]:
        return ordered_terms(expr)

    def _print(self, expr: Any, **settings: Any) -> str:
        return rational_latex(expr) if isinstance(expr, sympy.Rational) else super()._print(expr, **settings)

    def _print_Symbol(self, expr: sympy.Symbol, style: str = "plain") -> str:
        return latex_name(expr.name)

    def _print_Mul(self, expr: sympy.Mul) -> str:
        factors = sympy.Mul.make_args(expr)  # sympy also sends negative powers here
        tails = [f for f in factors if isinstance(f, sympy.Sum | sympy.Piecewise)]
        if len(tails) == 1 and len(factors) > 1:
            rest = [f for f in factors if f is not tails[0]]
            front = rest[0] if len(rest) == 1 else sympy.Mul(*rest, evaluate=False)
            text = (
                "-"
                if front == -1
                else self.parenthesize(front, PRECEDENCE["Add"])
                if front.is_Add
                else self._print(front)
            )
            return f"{text} {self._print(tails[0])}"
        if expr.could_extract_minus_sign() and factors[0].is_Number:
            rest = [-factors[0], *factors[1:]] if factors[0] != -1 else list(factors[1:])
            positive = sympy.Mul(*rest, evaluate=False)
            return "- " + (self._add_parens(self._print(positive)) if positive.is_Add else self._print(positive))
        top, bottom = _over(factors)
        return (
            self._product(top)
            if not bottom
            else rf"\frac{{{self._product(top, True)}}}{{{self._product(bottom, True)}}}"
        )

    def _product(self, factors: list[sympy.Expr], alone: bool = False) -> str:
        if len(factors) < 2 and alone:
            return self._print(factors[0]) if factors else "1"
        text, wordy = "", False
        for factor in sympy.Mul.make_args(_ordered_factors(sympy.Mul(*factors, evaluate=False))):
            piece = self._print(factor)
            if (
                precedence(factor) < PRECEDENCE["Mul"]
                or isinstance(factor, sympy.Sum)
                or type(factor).__name__ == "Remainder"
            ):
                piece = self._add_parens(piece)
            word = piece.startswith(r"\mathit")
            apart = text and (
                piece[0].isdigit() or (wordy and not piece.startswith(r"\left")) or (word and text[-1].isalpha())
            )
            text, wordy = (
                text + (r" \cdot " if apart else r"\," if text and (word or wordy) else " " * bool(text)) + piece,
                word,
            )
        return text

    def _indexed(self, letter: str, expr: sympy.Function, exp: str | None) -> str:
        order = f"^{{({self._print(expr.args[1])})}}" if len(expr.args) > 1 else ""
        text = f"{letter}_{{{self._print(expr.args[0])}}}{order}"
        return text if exp is None else f"{self._add_parens(text) if order else text}^{{{exp}}}"

    def _print_harmonic(self, expr: sympy.Function, exp: str | None = None) -> str:
        return self._indexed("H", expr, exp)

    def _print_Remainder(self, expr: sympy.Function, exp: str | None = None) -> str:
        text = r" \bmod ".join(self.parenthesize(part, PRECEDENCE["Mul"]) for part in expr.args)
        return text if exp is None else f"{self._add_parens(text)}^{{{exp}}}"

    def _print_RootSum(self, expr: sympy.RootSum) -> str:
        return rf"\sum_{{{self._print(expr.poly.as_expr())} = 0}} {self._print(expr.fun.expr)}"

    def _print_log(self, expr: sympy.Function, exp: str | None = None) -> str:
        power = "" if exp is None else f"^{{{exp}}}"
        return rf"\ln{power} {self.parenthesize(expr.args[0], PRECEDENCE['Pow'])}"

    def _print_Function(self, expr: sympy.Function, exp: str | None = None) -> str:
        if isinstance(expr, sympy.core.function.AppliedUndef):
            text = latex_name(type(expr).__name__) + self._add_parens(", ".join(map(self._print, expr.args)))
            return text if exp is None else f"{text}^{{{exp}}}"
        return super()._print_Function(expr, exp)

    def _print_And(self, expr: sympy.And) -> str:
        return r"\ \text{ and }\ ".join(_chained(self, expr, {"<": "<", "<=": r"\leq"}, r"\left({}\right)"))

    def _print_Or(self, expr: sympy.Or) -> str:
        return r"\ \text{ or }\ ".join(map(self._print, sorted(expr.args, key=sympy.default_sort_key)))

    def _print_Not(self, expr: sympy.Not) -> str:
        return r"\text{not }" + self._add_parens(self._print(expr.args[0]))

    def _print_Piecewise(self, expr: sympy.Piecewise) -> str:
        conditions = [r"\text{otherwise}" if c == sympy.true else r"\text{if } " + self._print(c) for _, c in expr.args]
        rows = [rf"\displaystyle {self._print(e)} & {c}" for (e, _), c in zip(expr.args, conditions, strict=True)]
        return r"\begin{cases} " + r" \\[1ex] ".join(rows) + r" \end{cases}"


def _over(factors: tuple[sympy.Expr, ...]) -> tuple[list[sympy.Expr], list[sympy.Expr]]:
    """The factors above and below the line, left as they are written."""
    top, bottom = [], []
    for factor in factors:
        if factor.is_Rational:
            top += [sympy.Integer(factor.p)] * (factor.p != 1)
            bottom += [sympy.Integer(factor.q)] * (factor.q != 1)
        elif factor.is_Pow and factor.exp.as_coeff_Mul()[0].is_negative:
            bottom.append(factor.base if factor.exp == -1 else sympy.Pow(factor.base, -factor.exp, evaluate=False))
        else:
            top.append(factor)
    return top, bottom
