"""Proofs of identities. Each side is shown to be a quotient of polynomials in some atoms, and Lean multiplies out."""

from collections.abc import Iterator

from analytic._checker.normal_form import factored, normal
from analytic._lean.hints import follow_hints
from analytic._lean.laws import ProvedRewrite, law_for
from analytic._lean.linear import kind_of
from analytic._lean.scope import ProofContext
from analytic._lean.terms import operation, whole
from chains._expressions.tree import ZERO, Call, Compare, Expr, If, Name, Neg, Number, Pow, Sum

MAX_DEGREE = 64
FEW_VALUES = 6
_NAMES = {"+": "add", "-": "sub", "*": "mul", "/": "div"}


class IdentityProver:
    """A prover of rational identities. Its values are trees in which the name @i stands for atom i."""

    def __init__(self, scope: ProofContext) -> None:
        self.scope = scope
        self.atoms: list[Expr] = []

    def restored(self, value: Expr) -> Expr:
        return value.substituted({f"@{place}": atom for place, atom in enumerate(self.atoms)})

    def read(self, expr: Expr) -> tuple[str, Expr]:
        """Return a proof of `Is atoms expr _`, and the value."""
        match expr:
            case Call("rational", (inner,)):
                return self.read(inner)
            case Call("whole", (inner,)):
                return self._cast(inner)
            case Number(int(value)):
                return f"(is_nat {value})" if value >= 0 else f"(is_neg (is_nat {-value}))", expr
            case Neg(operand):
                proof, found = self.read(operand)
                return f"(is_neg {proof})", -found
            case Pow(base, Number(int(power))) if power <= MAX_DEGREE:
                proof, found = self.read(base)
                return f"(is_pow {power} {proof})", found**power
        if (parts := operation(expr)) is not None:
            return self._binary(expr, *parts)
        if (law := law_for(self.scope, expr, self.atoms)) is not None:
            return self._via(expr, law)
        if expr not in self.atoms:
            self.atoms.append(expr)
        place = self.atoms.index(expr)
        return f"(is_atom {'(nth_next ' * place}nth_first{')' * place})", Name(f"@{place}")

    def _binary(self, expr: Expr, sign: str, left: Expr, right: Expr) -> tuple[str, Expr]:
        first, a = self.read(left)
        if sign == "*" and normal(a) == ZERO:  # what a move of probability 0 leads to need have no value
            return f"(is_via (zero_times {self.scope.equal(left, ZERO)}) (is_nat 0))", ZERO
        second, b = self.read(right)
        if sign == "/" and normal(b) == ZERO:  # Lean gives it a value, so a term that is never counted does no harm
            return f"(is_via (over_zero {self.scope.equal(right, ZERO)}) (is_nat 0))", ZERO
        if sign == "/":
            return f"(is_div {self.scope.signed(right, 'nonzero')} {first} {second})", a / b
        return f"(is_{_NAMES[sign]} {first} {second})", {"+": a + b, "-": a - b, "*": a * b}[sign]

    def _cast(self, integer: Expr) -> tuple[str, Expr]:
        match integer:
            case Number(value):
                return f"(is_int ({value}))", integer
            case Neg(operand):
                proof, found = self.read(-whole(operand))
                return f"(is_via (Rat.intCast_neg _) {proof})", found
            case Pow(base, power):
                proof, found = self.read(whole(base) ** power)
                return f"(is_via (Rat.intCast_pow _ _) {proof})", found
        if (parts := operation(integer)) is not None:
            sign, a, b = parts[0], whole(parts[1]), whole(parts[2])
            proof, found = self.read({"+": a + b, "-": a - b, "*": a * b}[sign])
            return f"(is_via (Rat.intCast_{_NAMES[sign]} _ _) {proof})", found
        if isinstance(integer, Name | Call):
            return self.read(integer)
        law = law_for(self.scope, integer, self.atoms)
        assert law is not None  # it is an `if`
        proof, found = self.read(whole(law.new))
        return f"(is_via (congrArg Int.cast {law.proof}) {proof})", found

    def _via(self, old: Expr, law: ProvedRewrite) -> tuple[str, Expr]:
        equation = law.proof
        if not isinstance(old, If):  # Lean reads a branch off the goal, which saves repeating the others
            equation = self.scope.fact(self.scope.terms.equation(old, law.new), lambda: law.proof)
        proof, value = self.read(law.new)
        return f"(is_via {equation} {proof})", value


def cancelled(scope: ProofContext, left: Expr, right: Expr) -> str:
    if left == right:
        return "rfl"
    if (values := scope.values(left - right)) and scope.simplified(left - right) == ZERO:
        return f"(by rewrite [{', '.join(map(scope.holds, values))}]; decide +kernel)"
    fractions = IdentityProver(scope)
    (first, a), (second, b) = fractions.read(left), fractions.read(right)
    if (rest := normal(a - b)) != ZERO:
        left_over = (fractions.restored(Name(name)) for name in sorted(rest.names))
        if follow_hints(scope, [atom for atom in left_over if isinstance(atom, Sum)]):
            return cancelled(scope, left, right)
        problem = "an identity needs more than the laws that are written in Lean"
        scope.give_up(problem, *_distinctions(scope, fractions.restored(rest)))
    atoms = ", ".join(map(scope.terms.rat, fractions.atoms))
    return f"cancel [{atoms}] {first} {second} (by decide +kernel)"


def _distinctions(scope: ProofContext, rest: Expr) -> Iterator[Expr]:
    """Yield cases in which more may be known: zeros of factors, a hypothesis's alternatives, a variable's values."""
    yield from (zero for factor, _ in factored(rest)[1] if kind_of(scope.terms, zero := factor.equals(0)))
    for hypothesis in scope.hypotheses:
        yield from (part for part in hypothesis.walk() if isinstance(part, Compare) and kind_of(scope.terms, part))
    for name in map(Name, sorted(rest.names - scope.terms.reals)):
        value = scope.example(name)
        if scope.implies((value - FEW_VALUES < name) & (name < value + FEW_VALUES)):
            yield name.equals(value)
