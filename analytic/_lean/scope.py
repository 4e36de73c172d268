"""A place in a Lean proof: the variables, the hypotheses, and what has been shown from them.

A proof is the text of a term. What needs a case distinction raises `Split`, and `by_cases` tries again in each case.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from textwrap import indent
from typing import Literal, NoReturn, Self, TypeVar

from analytic._checker.certificate import Rewrite
from analytic._checker.normal_form import normal
from analytic._checker.steps import quote
from analytic._lean.linear import Arithmetic, kind_of, remainders
from analytic._lean.terms import Stuck, Terms, unmarked
from analytic._lean.theorems import Theorems, TooLong, used_by
from chains._base.deadline import check_time
from chains._expressions.tree import (
    FALSE,
    TRUE,
    ZERO,
    And,
    Call,
    Expr,
    If,
    Name,
    Not,
    Number,
    Or,
    Sum,
    Truth,
    all_of,
    any_of,
)

MAX_CASES = 400
MAX_DEPTH = 40
MAX_QUOTIENT = 8
_TACTICS = {"Int": "first | lia | (intros; omega) | grind", "Rat": "grind"}

Sign = Literal["pos", "nonneg", "nonzero"]
Option = TypeVar("Option")
Result = TypeVar("Result")


class Split(Stuck):
    """A request for a case distinction, since it would help to know whether the condition holds."""

    def __init__(self, condition: Expr) -> None:
        super().__init__(f"it depends on whether {quote(unmarked(condition))}")
        self.condition = condition


@dataclass
class Shared:
    """The data that all scopes of a file share. `hints` are the checker's rewrites of sums."""

    terms: Terms
    arithmetic: Arithmetic
    hints: tuple[Rewrite, ...]
    theorems: Theorems = field(default_factory=Theorems)
    cases: int = 0


@dataclass(frozen=True)
class KnownSum:
    sum: Sum
    value: Expr
    proof: str


class ProofContext(ABC):
    def __init__(self, shared: Shared, names: tuple[str, ...], parent: ProofContext | None = None) -> None:
        self.shared, self.terms, self.arithmetic, self.names = shared, shared.terms, shared.arithmetic, names
        self.depth: int = parent.depth + 1 if parent else 0
        self.hypotheses: dict[Expr, str] = dict(parent.hypotheses) if parent else {}
        self.sums: list[KnownSum] = list(parent.sums) if parent else []
        # By their text, and with those that are no trees, such as that of an induction.
        self.stated: dict[str, str] = dict(parent.stated) if parent else {}
        self._remainders: dict[Call, Expr | None] = dict(parent._remainders) if parent else {}
        self._lines: list[tuple[str, str]] = []

    @abstractmethod
    def holds(self, condition: Expr) -> str:
        """Return a proof of the condition."""

    @abstractmethod
    def equal(self, left: Expr, right: Expr) -> str:
        """Return a proof that the two sides are equal as rationals."""

    @abstractmethod
    def signed(self, expr: Expr, sign: Sign) -> str:
        """Return a proof of 0 < x, 0 ≤ x or x ≠ 0."""

    @abstractmethod
    def identity(self, left: Expr, right: Expr) -> str:
        """Return a proof of equality that makes its own case distinctions, and so is stated only once."""

    def fresh(self, stem: str = "h") -> str:
        return self.shared.theorems.fresh(stem)

    def inner(self, *names: str) -> Self:
        return type(self)(self.shared, (*self.names, *names), self)

    def assume(self, condition: Expr, proof: str) -> None:
        if condition == TRUE or condition in self.hypotheses:
            return
        claim = self.terms.prop(condition)
        if claim not in self.stated:
            self.stated[claim] = self.fresh()
            self._lines.append((self.stated[claim], f"have {self.stated[claim]} : {claim} := {proof}"))
        name = self.hypotheses[condition] = self.stated[claim]
        if isinstance(condition, And):
            for place, part in enumerate(condition.parts):
                last = "" if place == len(condition.parts) - 1 else ".1"
                self.assume(part, name + ".2" * place + last)

    def fact(self, claim: str, prove: Callable[[], str]) -> str:
        """Return a proof of the claim, which is made once for all the scopes that have the hypotheses it uses."""
        variables = dict(
            (name.split(".")[0], "State") if "." in name else (name, "Rat" if name in self.terms.reals else "Int")
            for name in self.names
        )
        return self.shared.theorems.shown(claim, [*variables.items()], self.stated, prove)

    def closed(self, proof: str) -> str:
        """Return the proof, after the hypotheses that it uses."""
        lines = [*used_by(proof, self._lines), f"exact ({indent(proof, ' ').lstrip()})"]
        return "(by\n" + indent("\n".join(lines), " ") + ")"

    def by_cases(self, prove: Callable[[Self], str]) -> str:
        check_time()
        if not self.allows(TRUE):
            kind = "Rat" if self._is_possible("Int", TRUE) else "Int"
            return f"(False.elim {self.by_arithmetic(FALSE, kind)})"
        try:
            ways = [partial(prove, self), *(partial(self._refuted, known) for known in self.linear(None))]
            return first_that_works(ways, lambda way: way())
        except Split as split:
            condition = split.condition
        self.shared.cases += 1
        if self.shared.cases > MAX_CASES or self.depth > MAX_DEPTH:
            raise TooLong("it has too many cases")
        branches = " ".join(self.supposing(case, prove) for case in (condition, ~condition))
        return f"(by_split ({self.terms.prop(condition)}) {branches})"

    def _refuted(self, known: Expr) -> str:
        """Prove that the case cannot occur, by refuting a hypothesis that is not linear."""
        inner = self.inner()
        inner.hypotheses = {h: name for h, name in self.hypotheses.items() if h != known}  # or it would be tried again
        return inner.closed(f"absurd {self.hypotheses[known]} {inner.holds(Not(known))}")

    def supposing(self, condition: Expr, prove: Callable[[Self], str], *names: str) -> str:
        """Return a Lean function from these new integers, and a proof of the condition, to a proof."""
        inner, name = self.inner(*names), self.fresh()
        inner.assume(condition, name)
        binders = "".join(f"({new} : Int) " for new in names)
        return f"(fun {binders}{name} => {inner.closed(inner.by_cases(prove))})"

    def for_each(self, low: Expr, high: Expr, prove: Callable[[Self, Name], str]) -> str:
        index = Name(self.fresh("i"))
        return self.supposing((low <= index) & (index <= high), lambda inner: prove(inner, index), index.name)

    def linear(self, kind: str | None) -> tuple[Expr, ...]:
        """Return the hypotheses that are linear in this type, or for None in neither. Conjunctions come in parts."""
        return tuple(h for h in self.hypotheses if not isinstance(h, And) and kind_of(self.terms, h) == kind)

    def allows(self, condition: Expr) -> bool:
        """Tell whether the linear hypotheses leave room for a linear condition."""
        for remainder in remainders(all_of([*self.linear("Int"), condition])):
            self.expanded(remainder)
        if condition != TRUE and isinstance(settled := self.simplified(condition), Truth):
            return settled.value
        return self.arithmetic.model((*self.linear("Int"), *self.linear("Rat"), condition)) is not None

    def _is_possible(self, kind: str, condition: Expr) -> bool:
        return self.arithmetic.model((*self.linear(kind), condition)) is not None

    def expanded(self, remainder: Call) -> Expr | None:
        """Return a remainder by a variable as one case for each quotient, if those are few. The scope learns this."""
        if remainder not in self._remainders:
            a, n = remainder.arguments
            if kind_of(self.terms, a.equals(n)) is None or self._is_possible("Int", n <= 0):
                return None
            self._remainders[remainder] = None
            within = f"remainder_within {self.terms.as_int(a)} {self.holds(Number(0) < n)}"
            self.assume((Number(0) <= remainder) & (remainder < n), within)
            near = range(-MAX_QUOTIENT, MAX_QUOTIENT + 1)
            cases = {q: (Number(q) * n <= a) & (a < Number(q) * n + n) for q in near}
            if not (cases := {q: case for q, case in cases.items() if self.allows(case)}):
                return None
            for q, case in cases.items():
                equation, proof = remainder.equals(a - Number(q) * n), f"remainder_is ({q})"
                self.assume(Or((Not(case), equation)), f"(Classical.em _).symm.imp id ({proof})")
            if self.implies(any_of(cases.values())):
                *others, last = cases
                value = a - Number(last) * n
                for q in others:
                    value = If(cases[q], a - Number(q) * n, value)
                self._remainders[remainder] = value
        return self._remainders[remainder]

    def simplified(self, expr: Expr) -> Expr:
        """Return the expression in normal form, without the variables that the hypotheses fix."""
        values = {name: value / d for kind in ("Int", "Rat") for name, (d, value) in self.equations(kind).items()}
        return normal(unmarked(expr).substituted(values))

    def implies(self, condition: Expr) -> bool:
        return kind_of(self.terms, condition) is not None and not self.allows(~condition)

    def is_open(self, condition: Expr) -> bool:
        if kind_of(self.terms, condition) is None:
            return condition not in self.hypotheses and ~condition not in self.hypotheses
        return self.allows(condition) and self.allows(~condition)

    def give_up(self, problem: str, *conditions: Expr) -> NoReturn:
        """Raise `Split` on the first of these conditions that is still open, or else `Stuck`."""
        helpful = next(filter(self.is_open, conditions), None)
        raise Stuck(problem) if helpful is None else Split(helpful)

    def example(self, integer: Expr) -> Number:
        """Return a value that a linear expression can take."""
        values = self.arithmetic.model((*self.linear("Int"), Name("?").equals(integer)), ("?",))
        return Number(values[0] if values else 0)

    def equations(self, kind: str) -> dict[str, tuple[int, Expr]]:
        names = tuple(name for name in self.names if (name in self.terms.reals) == (kind == "Rat"))
        return self.arithmetic.forced(self.linear(kind), names) if self.linear(kind) else {}

    def by_arithmetic(self, condition: Expr, kind: str) -> str:
        """Prove a linear condition that is known to follow, without spare hypotheses, which would slow Lean down."""
        values = self.values(condition) if kind == "Int" else ()
        if values and condition not in values:
            known, proofs, tactic = values, [*map(self.holds, values)], "intros; subst_vars; decide"
        else:
            known = self.arithmetic.premises(self.linear(kind), condition)
            proofs = [self.hypotheses[part] for part in known]
            tactic = _TACTICS[kind] if all_of([*known, condition]).names else "decide +kernel"
        names = dict.fromkeys(p.name for part in (*known, condition) for p in part.walk() if isinstance(p, Name))
        # Plain names let cases share a theorem. A rational keeps its name, from which its type is read.
        plain = {name: name if kind == "Rat" else f"x'{place}" for place, name in enumerate(names)}
        renaming = {old: Name(new) for old, new in plain.items()}
        claims = (f"({self.terms.prop(part.substituted(renaming))})" for part in (*known, condition))
        claim = "".join(f"∀ {name} : {kind}, " for name in plain.values()) + " → ".join(claims)
        lemma = self.shared.theorems.shown(claim, (), {}, lambda: f"by {tactic}")
        return f"({' '.join([lemma, *names, *proofs])})"

    def values(self, expr: Expr) -> tuple[Expr, ...]:
        """Return an equation for each of the variables, if each has just one value. Then Lean need only compute."""
        equations = self.equations("Int")
        found = {name: equations.get(name, (0, ZERO)) for name in sorted(expr.names)}
        if any(times != 1 or value.names for times, value in found.values()):
            return ()
        return tuple(Name(name).equals(value) for name, (_, value) in found.items())


def first_that_works(options: Iterable[Option], prove: Callable[[Option], Result]) -> Result:
    """Return the result for the first option that works, or else pass on the first case distinction asked for."""
    failures: list[Stuck] = []
    for option in options:
        try:
            return prove(option)
        except Stuck as failure:
            failures.append(failure)
    failures.sort(key=lambda failure: not isinstance(failure, Split))
    raise failures[0] if failures else Stuck("there is nothing to try")


def any_works(options: Iterable[Option], prove: Callable[[Option], object]) -> bool:
    """Tell whether some option works. A case distinction that one of them asks for is still passed on."""
    try:
        first_that_works(options, prove)
    except Split:
        raise
    except Stuck:
        return False
    return True
