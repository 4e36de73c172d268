"""The cases of an identity, read from its derivation."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import sympy

from analytic._certificates.views import SympyFacts, tree_of
from analytic._checker.facts import Facts
from analytic._checker.steps import Step, Unchecked, attempt
from analytic._proof_text.reduction import Reduction, reduction
from analytic._proof_text.simplify import evident
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import FALSE, ZERO, Add, Call, Compare, Expr, If, Name, Sum


@dataclass(frozen=True)
class Use:
    """A use of a law replaces `old` by `new`."""

    law: str
    old: Expr
    new: Expr


@dataclass(frozen=True)
class Case:
    """In a case, the variables have these `values`, the conditions hold, and the laws turn `stated` into `final`.

    All is in terms of the variables that are left. One that is `split` by residue now stands for its quotient.
    `facts` are those of the whole identity, with the values put in.
    Where a condition in `covers` holds, `stated` has a term that should be absent, but is 0.
    """

    facts: Facts
    stated: Expr
    final: Expr
    conditions: tuple[Expr, ...] = ()
    values: Mapping[str, Expr] = field(default_factory=dict)
    split: frozenset[str] = frozenset()
    uses: tuple[Use, ...] = ()
    cancels: bool = True
    covers: tuple[Expr, ...] = ()

    @property
    def known(self) -> SympyFacts:
        return SympyFacts(self.facts.also(*self.conditions))

    def sides(self) -> list[sympy.Expr]:
        """Return the left side, and the terms of the right."""
        left, right = self.stated.parts
        return [evident(self.known, as_sympy(side)) for side in (left, *right.parts)]

    def reduced(self) -> Reduction | None:
        return reduction(self.known, self.sides())

    def at(self, values: Mapping[str, Expr]) -> Case:
        return replace(
            self,
            facts=self.facts.at(values),
            stated=self.stated.substituted(values),
            final=self.final.substituted(values),
            conditions=tuple(condition.substituted(values) for condition in self.conditions),
            covers=tuple(condition.substituted(values) for condition in self.covers),
            values={**values, **{name: value.substituted(values) for name, value in self.values.items()}},
            uses=tuple(Use(use.law, use.old.substituted(values), use.new.substituted(values)) for use in self.uses),
        )


def cases_of(identity: Step) -> list[Case]:
    """Return the cases of an identity that can occur. Together they cover its hypotheses."""
    return [*_leaves(identity, Case(facts_of(identity), identity.goal, identity.goal))]


def facts_of(step: Step) -> Facts:
    names = step.goal.names.union(*(fact.names for fact in step.hypotheses))
    return Facts(step.integers, names - step.integers, step.hypotheses)


def claimed(facts: SympyFacts, left: sympy.Expr, *terms: sympy.Expr) -> Case | None:
    """Return an equation of the page's own as a case, if school algebra shows it."""
    goal = Compare("==", tree_of(left), Add(tuple(map(tree_of, terms))))
    case = Case(facts.inert, goal, goal)
    return case if case.reduced() else None


def without_cases(facts: Facts, expr: Expr) -> tuple[Expr, tuple[Expr, ...]] | None:
    """Return the expression without any `if`, where each is settled or only drops a 0, and where it drops one."""
    covers: list[Expr] = []

    def plain(part: Expr) -> Expr:
        if not isinstance(part, If):
            return part if isinstance(part, Sum) else part.mapped(plain)
        for test, value, other in (
            (part.condition, part.then, part.otherwise),
            (~part.condition, part.otherwise, part.then),
        ):
            if facts.implies(test):
                return plain(value)
            if other == ZERO and not any(isinstance(inner, If) for inner in value.walk()):
                facts.require_number(value)
                if facts.also(~test).implies(value.equals(0)):
                    covers.append(~test)
                    return value
        raise Unchecked("it has cases")

    with attempt():
        return plain(expr), tuple(dict.fromkeys(covers))
    return None


def _merged(step: Step, case: Case) -> Case | None:
    """Return all the cases below this step as one, if school algebra needs none of them."""
    if case.uses or (found := without_cases(case.known.inert, step.goal)) is None:
        return None
    merged = replace(case, stated=found[0], final=found[0], covers=found[1])
    return merged if not case.known.inert.implies(FALSE) and merged.reduced() else None


def identity_in(steps: Iterable[Step], left: Expr) -> Step | None:
    """Return the last identity among the steps that has this left side."""
    found = [s for s in steps if isinstance(s.goal, Compare) and s.goal.left == left and isinstance(s.goal.right, Add)]
    return found[-1] if found else None


def _leaves(step: Step, case: Case) -> Iterator[Case]:
    if not case.uses:
        case = replace(case, stated=step.goal)
    match step.rule:
        case "cases" if merged := _merged(step, case):
            yield merged
        case "cases":
            for branch in step.steps[-2:]:
                added = (fact for fact in branch.hypotheses if fact not in step.hypotheses)
                yield from _leaves(branch, replace(case, conditions=(*case.conditions, *added)))
        case "rewriting":
            uses = (Use(law.rule, *law.goal.parts) for law in step.steps[:-1] if not _only_chooses(law))
            yield from _leaves(step.steps[-1], replace(case, uses=(*case.uses, *uses)))
        case "substitution":
            variable, value = step.steps[-2].goal.parts
            yield from _leaves(step.steps[-1], case.at(dict.fromkeys(variable.names, value)))
        case "residues":
            for residue, branch in enumerate(step.steps):
                options = ({name: len(step.steps) * Name(name) + residue} for name in sorted(step.goal.names))
                values = next(values for values in options if step.goal.substituted(values) == branch.goal)
                yield from _leaves(branch, replace(case.at(values), split=case.split.union(values)))
        case _ if not case.known.inert.implies(FALSE):
            yield replace(case, final=step.goal, cancels=step.rule == "cancel")


def _only_chooses(law: Step) -> bool:
    """Tell whether a law picks the branch of an `if`, a minimum or the like, as the case's conditions already do."""
    old = law.goal.parts[0]
    return law.rule == "branch" or (isinstance(old, Call) and old.function in ("min", "max", "abs"))
