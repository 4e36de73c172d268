"""Proofs of signs, factor by factor."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

from analytic._checker.normal_form import constant, factored, normal
from analytic._checker.steps import quote
from analytic._lean.fractions import IdentityProver
from analytic._lean.linear import kind_of
from analytic._lean.positivity import completed_square, products_of_bounds
from analytic._lean.scope import ProofContext, Sign, Split, first_that_works
from analytic._lean.terms import Stuck, operation, rational, unmarked, whole
from chains._expressions.tree import ONE, Add, Call, Expr, Mul, Name, Number, Pow, Sum, product_of, sum_of

_FACTORIAL = {"pos": "pos_factorial", "nonneg": "Rat.le_of_lt pos_factorial", "nonzero": "Rat.ne_of_gt pos_factorial"}


@dataclass(frozen=True)
class Form:
    """A way to write a value, and a proof that it has the sign that was asked for."""

    expr: Expr
    proof: str


def sign_condition(expr: Expr, sign: Sign) -> Expr:
    return {"pos": Number(0) < expr, "nonneg": Number(0) <= expr, "nonzero": expr.differs(0)}[sign]


def by_factors(scope: ProofContext, expr: Expr, sign: Sign) -> str:
    if isinstance(expr, Number) and normal(sign_condition(expr, sign)) == normal(ONE > 0):
        return "by decide +kernel"
    match operation(expr):
        case "*" | "/" as operator, left, right if sign == "nonzero":
            lemma = "nonzero_mul" if operator == "*" else "nonzero_div"
            return f"{lemma} {scope.signed(left, sign)} {scope.signed(right, sign)}"
    match expr:
        case Call("factorial"):
            return _FACTORIAL[sign]
        case Call("whole", (integer,)) | (Name() as integer) if scope.terms.is_integer(integer):
            if scope.implies(sign_condition(integer, sign)):
                return f"{sign}_cast {scope.holds(sign_condition(integer, sign))}"
    fractions = IdentityProver(scope)
    form = _Signs(scope, fractions).product(fractions.read(expr)[1], sign)
    if form.expr == expr:
        return form.proof
    return f"{sign}_via {scope.equal(expr, form.expr)} {form.proof}"


@dataclass(frozen=True)
class _Signs:
    """A prover of signs, whose methods take values in the atoms of `fractions`."""

    scope: ProofContext
    fractions: IdentityProver

    def product(self, value: Expr, sign: Sign) -> Form:
        number, factors = factored(value)
        forms = []
        for factor, power in factors:
            if sign == "nonneg" and power % 2 == 0:
                root = self.fractions.restored(factor)
                forms.append((Form(root * root, f"(nonneg_square {self.scope.terms.rat(root)})"), power // 2))
                continue
            form, is_negated = self._either_way(factor, sign)
            if is_negated:
                number *= (-1) ** abs(power)
            forms.append((form, power))
        if (number == 0 and sign != "nonneg") or (number < 0 and sign != "nonzero"):
            zeros = (self.fractions.restored(factor).equals(0) for factor, _ in factors)
            self.scope.give_up(self._problem(value), *(zero for zero in zeros if kind_of(self.scope.terms, zero)))
        if number == 1 and forms and forms[0][1] == 1:
            result = forms.pop(0)[0]
        else:
            result = Form(Number(number), self.scope.signed(Number(number), sign) if number else "Rat.le_refl")
        for form, power in forms:
            for _ in range(abs(power)):
                expr = result.expr * form.expr if power > 0 else result.expr / form.expr
                result = Form(expr, f"({sign}_{'mul' if power > 0 else 'div'} {result.proof} {form.proof})")
        return result

    def _problem(self, value: Expr) -> str:
        return f"the sign of {quote(unmarked(self.fractions.restored(value)))} is not plain from its factors"

    def _either_way(self, factor: Expr, sign: Sign) -> tuple[Form, bool]:
        """Return a form of the factor or, if the second result says so, of its negative."""
        plain = self.fractions.restored(factor)
        if kind_of(self.scope.terms, plain > 0):
            for way in (plain, normal(-plain)):
                if self.scope.implies(sign_condition(way, sign)):
                    return self._linear(way, sign), way is not plain
            self.scope.give_up(self._problem(factor), plain.equals(0), plain > 0)
        try:
            return self._nonlinear(factor, sign), False
        except Stuck as failure:
            try:
                return self._nonlinear(normal(-factor), sign), True
            except Split:
                raise
            except Stuck:
                raise failure from None

    def _linear(self, plain: Expr, sign: Sign) -> Form:
        proof = self.scope.holds(sign_condition(plain, sign))
        return (
            Form(whole(plain), f"({sign}_cast {proof})") if self.scope.terms.is_integer(plain) else Form(plain, proof)
        )

    def _nonlinear(self, factor: Expr, sign: Sign) -> Form:
        if isinstance(factor, Name):
            return self._atom(self.fractions.restored(factor), sign)
        if not isinstance(factor, Add):
            raise Stuck(self._problem(factor))
        if sign == "nonzero":
            form = self._nonlinear(factor, "pos")
            return Form(form.expr, f"(Rat.ne_of_gt {form.proof})")
        if (strict := self._powers_apart(factor)) is not None:
            return strict if sign == "pos" else Form(strict.expr, f"(Rat.le_of_lt {strict.proof})")
        return first_that_works(self._as_sums(factor, sign), lambda terms: self._termwise(terms, sign))

    def _atom(self, atom: Expr, sign: Sign) -> Form:
        scope = self.scope
        match atom, sign:
            case Pow(base, _), _:
                lemma = {"pos": "Rat.zpow_pos", "nonneg": "Rat.zpow_nonneg", "nonzero": "nonzero_power"}[sign]
                proof = f"{lemma} {scope.signed(base, sign)}"
            case _, "nonzero":
                proof = f"Rat.ne_of_gt {self._atom(atom, 'pos').proof}"
            case Call("factorial"), _:
                proof = _FACTORIAL[sign]
            case Call("harmonic", (x, _)), _:
                proof = f"pos_harmonic {scope.holds(x >= 1)}" if sign == "pos" else "nonneg_harmonic"
            case Call("fibonacci", (x,)), _:
                proof = f"{sign}_fibonacci {scope.holds(x >= 1 if sign == 'pos' else x >= 0)}"
            case Sum(_, _, low, high) as total, _:
                filled = scope.holds(low <= high) if sign == "pos" else ""
                terms = scope.for_each(low, high, lambda inner, i: inner.signed(total.at(i), sign))
                proof = f"{sign}_sum {filled} {terms}"
            case _:
                raise Stuck(self._problem(atom))
        return Form(atom, scope.fact(scope.terms.prop(sign_condition(rational(atom), sign)), lambda: proof))

    def _powers_apart(self, factor: Add) -> Form | None:
        """Return a form that shows a^x - b^x to be positive, if a > b > 0 and x > 0."""
        atoms = [self.fractions.restored(Name(name)) for name in sorted(factor.names)]
        powers = [atom for atom in atoms if isinstance(atom, Pow)]
        if len(factor.terms) != 2 or powers != atoms or len({power.exponent for power in powers}) != 1:
            return None
        signs = {constant(term.substituted(dict.fromkeys(factor.names, ONE))): term for term in factor.terms}
        if signs.keys() != {1, -1}:
            return None
        bases = {name: power.base for name, power in zip(sorted(factor.names), powers, strict=True)}
        a, b, x = normal(signs[1].substituted(bases)), normal(-signs[-1].substituted(bases)), powers[0].exponent
        proofs = [self.scope.signed(b, "pos"), self.scope.signed(a - b, "pos"), self.scope.holds(x > 0)]
        return Form(a**x - b**x, f"(powers_apart {' '.join(proofs)})")

    def _as_sums(self, factor: Add, sign: Sign) -> Iterator[list[Expr]]:
        """Yield ways to write a factor as a sum. First its terms are collected by all but their integer variables, then
        by all but their variables.
        """
        atoms = {name: self.fractions.restored(Name(name)) for name in factor.names}
        integers = frozenset(name for name, atom in atoms.items() if self.scope.terms.is_integer(atom))
        variables = integers | {name for name, atom in atoms.items() if isinstance(atom, Name)}
        for loose in dict.fromkeys([integers, variables]):
            groups: defaultdict[Expr, list[Expr]] = defaultdict(list)
            for term in factor.terms:
                parts = term.factors if isinstance(term, Mul) else (term,)
                groups[product_of(part for part in parts if part.names - loose)].append(term)
            yield list(map(sum_of, groups.values())) if len(groups) > 1 else list(factor.terms)
        is_plain = all(isinstance(atom, Name) for atom in atoms.values())
        if is_plain and (terms := products_of_bounds(self.scope, self.fractions.restored(factor), sign == "pos")):
            yield [self.fractions.read(term)[1] for term in terms]
        if terms := completed_square(factor):
            yield terms

    def _termwise(self, terms: list[Expr], sign: Sign) -> Form:
        for term in terms:
            self.product(term, "nonneg")
        strict = next((term for term in terms if self._is_positive(term)), terms[0]) if sign == "pos" else terms[0]
        terms.remove(strict)
        lemma = "pos_add" if sign == "pos" else "Rat.add_nonneg"
        return reduce(
            lambda a, b: Form(a.expr + b.expr, f"({lemma} {a.proof} {b.proof})"),
            (self.product(term, "nonneg") for term in terms),
            self.product(strict, sign),
        )

    def _is_positive(self, term: Expr) -> bool:
        try:
            self.product(term, "pos")
        except Stuck:
            return False
        return True
