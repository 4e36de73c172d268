"""The prover of conditions, identities and signs, each of which may call on the others."""

from contextlib import suppress

from analytic._checker.steps import quote
from analytic._lean.fractions import cancelled
from analytic._lean.linear import kind_of
from analytic._lean.scope import ProofContext, Sign, Split, first_that_works
from analytic._lean.signs import by_factors, sign_condition
from analytic._lean.terms import Stuck, rational, unmarked, whole
from chains._expressions.tree import TRUE, ZERO, And, Compare, Expr, Not, Or

_FROM_RATIONALS = {
    "<": "Rat.intCast_lt_intCast.mp",
    "<=": "Rat.intCast_le_intCast.mp",
    "==": "Rat.intCast_inj.mp",
    "!=": "mt Rat.intCast_inj.mpr",
}


def _rest(joined: And | Or) -> Expr:
    """Return all but the first part, which Lean reads as one."""
    return type(joined)(joined.parts[1:]) if joined.parts[2:] else joined.parts[1]


class Prover(ProofContext):
    def equal(self, left: Expr, right: Expr) -> str:
        return self.fact(self.terms.equation(left, right), lambda: cancelled(self, left, right))

    def identity(self, left: Expr, right: Expr) -> str:
        statement = self.terms.equation(left, right)
        return self.fact(statement, lambda: self.by_cases(lambda case: cancelled(case, left, right)))

    def signed(self, expr: Expr, sign: Sign) -> str:
        statement = self.terms.prop(sign_condition(rational(expr), sign))
        try:
            return self.fact(statement, lambda: by_factors(self, expr, sign))
        except Split:
            if sign == "nonzero":  # the cases for a divisor need not be cases for all that is around it
                with suppress(Stuck):
                    return self.fact(statement, lambda: self.by_cases(lambda case: by_factors(case, expr, sign)))
            raise

    def holds(self, condition: Expr) -> str:
        if condition == TRUE:
            return "True.intro"
        if condition in self.hypotheses:
            return self.hypotheses[condition]
        match condition:
            case And(parts) if kind_of(self.terms, condition) != "Int" or not self.values(condition):
                return f"(And.intro {self.holds(parts[0])} {self.holds(_rest(condition))})"
            case Compare("==", left, right) if left == right:
                return "rfl"
        if (kind := kind_of(self.terms, condition)) is None:
            return self.fact(self.terms.prop(condition), lambda: self._by_form(condition))
        if not self.implies(condition):
            self.give_up(f"{quote(unmarked(condition))} does not follow by linear arithmetic", condition)
        return self.by_arithmetic(condition, kind)

    def _by_form(self, condition: Expr) -> str:
        match condition:
            case Or((first, *_)):
                sides = (("Or.inl", first), ("Or.inr", _rest(condition)))
                return first_that_works(sides, lambda side: f"{side[0]} {self.holds(side[1])}")
            case Not(Or((first, *_)) as either):
                return f"not_or.mpr ⟨{self.holds(~first)}, {self.holds(~_rest(either))}⟩"
            case Not(And((first, *_)) as both):
                sides = (("And.left", first), ("And.right", _rest(both)))
                return first_that_works(sides, lambda side: f"mt {side[0]} {self.holds(~side[1])}")
            case Not(Not(part)):
                return f"not_not_intro {self.holds(part)}"
            case Not(Compare(relation, a, b)):
                return self._negated(relation, a, b)
            case Compare(relation, a, b):
                return self._compared(relation, a, b)
        raise Stuck(f"{quote(unmarked(condition))} does not follow")

    def _negated(self, relation: str, a: Expr, b: Expr) -> str:
        kind = "Int" if self.terms.is_integer(a) and self.terms.is_integer(b) else "Rat"
        lemma, opposite = {
            "<": (f"{kind}.not_lt.mpr", b <= a),
            ">": (f"{kind}.not_lt.mpr", a <= b),
            "<=": (f"{kind}.not_le.mpr", b < a),
            ">=": (f"{kind}.not_le.mpr", a < b),
            "==": ("", a.differs(b)),
            "!=": ("not_not_intro", a.equals(b)),
        }[relation]
        return f"{lemma} {self.holds(opposite)}"

    def _compared(self, relation: str, a: Expr, b: Expr) -> str:
        if relation in (">", ">="):
            return self.holds(b < a if relation == ">" else b <= a)
        if self.terms.is_integer(a) and self.terms.is_integer(b):
            return f"{_FROM_RATIONALS[relation]} ({self._compared(relation, rational(whole(a)), rational(whole(b)))})"
        if relation == "==":
            return self.equal(a, b)
        if relation == "!=":
            return f"ne_of_sub {self.signed(a - b, 'nonzero')}"
        sign: Sign = "pos" if relation == "<" else "nonneg"
        if a == ZERO:
            return self.signed(b, sign)
        lemma = "lt_iff_sub_pos" if relation == "<" else "le_iff_sub_nonneg"
        return f"(Rat.{lemma} _ _).mpr {self.signed(b - a, sign)}"
