"""The laws by which the checker evaluated a sum in the middle of an identity. Each is proved when needed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from analytic._checker.certificate import Argument, Cases, FiniteCertificate, Residues, Rewrite, Rewriting, Substitution
from analytic._checker.identities import SUM_LAWS
from analytic._checker.normal_form import constant
from analytic._lean.closed_sums import is_known, know, no_terms, recounted, telescope
from analytic._lean.game import LeanGame
from analytic._lean.laws import same_terms, termwise
from analytic._lean.scope import ProofContext, any_works
from analytic._lean.terms import Stuck, whole
from chains._expressions.tree import TRUE, ZERO, Expr, If, Name, Number, Sum, call


def hints_of(certificate: FiniteCertificate, game: LeanGame) -> tuple[Rewrite, ...]:
    """Return the checker's rewrites of sums in Lean's names. The partial sums of `telescoping` are the term of a Sum,
    which binds their index.
    """
    found = []
    for rewrite in (rewrite for argument in certificate.arguments.values() for rewrite in _rewrites(argument)):
        if rewrite.law in SUM_LAWS.keys() - _LAWS.keys():
            raise Stuck(f"the law of {rewrite.law} is not written in Lean")
        if rewrite.law in _LAWS and isinstance(old := rewrite.old, Sum):
            first, *others = rewrite.hints
            if rewrite.law == "telescoping":
                first = Sum(first, old.index, old.low, old.high)
            # The checker may leave out the moves of probability 0, which Lean's game keeps.
            unguarded = [old.term.then] if isinstance(old.term, If) and old.term.otherwise == ZERO else []
            with suppress(Stuck):
                hints = tuple(map(game.tree, (first, *others)))
                found += [Rewrite(rewrite.law, game.tree(replace(old, term=t)), hints) for t in (old.term, *unguarded)]
    return tuple(dict.fromkeys(found))


def _rewrites(argument: Argument) -> Iterator[Rewrite]:
    match argument:
        case Rewriting(rewrites, then):
            yield from (*rewrites, *_rewrites(then))
        case Substitution(_, _, then):
            yield from _rewrites(then)
        case Cases(_, then, otherwise):
            yield from (*_rewrites(then), *_rewrites(otherwise))
        case Residues(_, cases):
            yield from (rewrite for case in cases for rewrite in _rewrites(case))


def follow_hints(scope: ProofContext, sums: Sequence[Sum]) -> bool:
    """Try the hints on these sums, and tell whether the scope has learnt the value of one."""

    def follow(hint: Rewrite) -> None:
        assert isinstance(hint.old, Sum)
        know(scope, hint.old, *_LAWS[hint.law](scope, hint.old, *hint.hints))

    pairs = [(total, hint) for hint in scope.shared.hints for total in sums if _is_about(scope, total, hint)]
    fitted = (fit(scope, total, hint) for fit in (_as_it_is, _between_other_limits) for total, hint in pairs)
    return any_works((hint for hint in fitted if hint is not None), follow)


def _is_about(scope: ProofContext, total: Sum, hint: Rewrite) -> bool:
    assert isinstance(hint.old, Sum)
    leads_back = any(isinstance(other, Sum) and same_terms(scope, total, other) for other in hint.hints[1:])
    return not is_known(scope, total) and same_terms(scope, total, hint.old) and not leads_back


def _is_in_scope(scope: ProofContext, hint: Rewrite) -> bool:
    return all(part.names <= set(scope.names) for part in (hint.old, *hint.hints))


def _as_it_is(scope: ProofContext, total: Sum, hint: Rewrite) -> Rewrite | None:
    old = hint.old
    assert isinstance(old, Sum)
    fits = _is_in_scope(scope, hint) and scope.implies(total.low.equals(old.low) & total.high.equals(old.high))
    return replace(hint, old=total) if fits else None


def _between_other_limits(scope: ProofContext, total: Sum, hint: Rewrite) -> Rewrite | None:
    """Return a hint for the sum's own limits, or else one for limits so near that the sum can be moved to them."""
    old = hint.old
    assert isinstance(old, Sum)
    match hint.law, hint.hints:
        case "termwise", (factor, Sum() as other):
            hint = Rewrite(hint.law, total, (factor, replace(other, low=total.low, high=total.high)))
        case "telescoping", (Sum() as partials,):
            excess, i = partials.at(whole(total.low)) - total.at(whole(total.low)), Name(scope.fresh("i"))
            hint = Rewrite(hint.law, total, (Sum(partials.at(i) - excess, i.name, total.low, total.high),))
        case _ if is_known(scope, old) or any(constant(scope.simplified(gap)) is None for gap in _gaps(total, old)):
            return None
    return hint if _is_in_scope(scope, hint) else None


def _gaps(a: Sum, b: Sum) -> tuple[Expr, Expr]:
    return a.low - b.low, a.high - b.high


def _termwise(scope: ProofContext, total: Sum, factor: Expr, other: Sum) -> tuple[Expr, str]:
    return factor * other, termwise(scope, total, other, factor)


def _cut(scope: ProofContext, total: Sum, middle: Expr) -> tuple[Expr, str]:
    middle = scope.terms.integer(middle)
    within = scope.holds((total.low - 1 <= middle) & ((middle <= total.high) & (middle + 1).equals(middle + 1)))
    return replace(total, high=middle) + replace(total, low=middle + 1), f"sum_cut _ _ {within}"


def _telescoping(scope: ProofContext, total: Sum, partials: Sum, *others: Expr) -> tuple[Expr, str]:
    """Return the value and proof of a sum that telescopes once multiples of other sums are added. `others` has a
    factor, then a sum, and so on.
    """
    terms, i = scope.terms, Name(scope.fresh("i"))
    low, high, term, taken = total.low, total.high, total.at(i), []
    for factor, other in zip(others[::2], others[1::2], strict=True):
        assert isinstance(other, Sum)
        taken.append((factor, Sum(other.at(i), i.name, low, high)))
        term = factor * other.at(i) + term
    combined = Sum(term, i.name, low, high)
    telescope(scope, combined, partials)
    value, proof = next((known.value, known.proof) for known in scope.sums if known.sum == combined)
    for factor, other in reversed(taken):
        value = value - factor * other
        proof = f"(sum_less {terms.rat(factor)} {terms.function(i.name, other.term)} {proof})"
    return value, proof


def _weighted(law: str, scope: ProofContext, total: Sum, a: Expr, b: Expr, *weights: Expr) -> tuple[Expr, str]:
    """Return the value and proof of a sum whose term at j is the law's times a combination of C(j, 0), C(j, 1), ..."""
    terms, j, n = scope.terms, Name(scope.fresh("i")), total.high
    if law == "vandermonde":
        a, b = terms.integer(a), terms.integer(b)
        plain, given = call("binomial", a, j) * call("binomial", b, n - j), f"{terms.as_int(a)} {terms.as_int(b)}"
    else:
        plain, given = call("binomial", n, j) * (a**j * b ** whole(n - j)), f"{terms.rat(a)} {terms.rat(b)}"
    term: Expr = ZERO
    value: Expr = ZERO
    proof = no_terms(scope, ZERO, n)
    for r, weight in ((Number(r), weight) for r, weight in enumerate(weights) if weight != ZERO):
        needs = Number(0) <= r
        if law == "vandermonde":
            share = call("binomial", a, r) * call("binomial", a + b - r, n - r)
            needs = needs & ((Number(0) <= a) & (Number(0) <= b))
        else:
            share = If(n >= r, call("binomial", n, r) * (a ** whole(r) * (a + b) ** whole(n - r)), ZERO)
        term, value = weight * (plain * call("binomial", j, r)) + term, weight * share + value
        instance = f"({law} {given} {terms.as_int(n)} {terms.as_int(r)} {scope.holds(needs)})"
        proof = f"(sum_weighted {terms.rat(weight)} {instance} {proof})"
    return 1 * value, f"Eq.trans ({termwise(scope, total, Sum(term, j.name, ZERO, n))}) (congrArg (1 * ·) {proof})"


def _thinning(
    scope: ProofContext, total: Sum, chance: Expr, counts_down: Expr, plain: Expr, weights: Sum
) -> tuple[Expr, str]:
    terms, n, j, r = scope.terms, total.high, Name(scope.fresh("i")), Name(scope.fresh("i"))

    def weighted(term: Expr) -> Expr:
        return plain + Sum(weights.at(r) * term, r.name, weights.low, weights.high)

    law = call("binomial", n, j) * (chance**j * (1 - chance) ** whole(n - j)) * weighted(call("binomial", j, r))
    reordered, way = recounted(scope, total)[1 if counts_down == TRUE else 0]
    arguments = [
        *map(terms.rat, (chance, plain)),
        *map(terms.as_int, (n, weights.low, weights.high)),
        terms.function(weights.index, weights.term),
        scope.holds((Number(0) <= n) & (Number(0) <= weights.low)),
    ]
    same = f"Eq.trans {reordered} ({termwise(scope, way, Sum(law, j.name, ZERO, n))})"
    value = weighted(call("binomial", n, r) * chance**r)
    return 1 * value, f"Eq.trans ({same}) (congrArg (1 * ·) (thinning {' '.join(arguments)}))"


_LAWS: dict[str, Callable[..., tuple[Expr, str]]] = {
    "termwise": _termwise,
    "cut": _cut,
    "thinning": _thinning,
    "telescoping": _telescoping,
    "binomial_theorem": partial(_weighted, "binomial_theorem"),
    "vandermonde": partial(_weighted, "vandermonde"),
}
