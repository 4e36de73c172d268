"""The checker's lemmas about sums. Each is proved, and then known to its scope."""

from analytic._checker.certificate import Induction, Lemma, Pairing, Telescoping
from analytic._checker.normal_form import constant
from analytic._lean.game import LeanGame
from analytic._lean.scope import KnownSum, ProofContext
from analytic._lean.terms import Stuck, unmarked, whole
from chains._expressions.tree import ZERO, Expr, Name, Sum


def learn(scope: ProofContext, game: LeanGame, lemma: Lemma) -> None:
    total = game.tree(lemma.sum)
    assert isinstance(total, Sum)

    def term(expr: Expr) -> Sum:
        """Return the sum of an expression over the lemma's own index and limits."""
        made = game.tree(Sum(expr, lemma.sum.index, lemma.sum.low, lemma.sum.high))
        assert isinstance(made, Sum)
        return made

    match lemma:
        case Telescoping():
            telescope(scope, total, term(lemma.partial))
        case Pairing():
            _pair(scope, total, term(lemma.weight))
        case Induction():
            _induct(scope, game, lemma, total, term(lemma.partial))
        case _:
            raise Stuck(f"there is no Lean lemma for {type(lemma).__name__}")


def know(scope: ProofContext, total: Sum, value: Expr, proof: str) -> None:
    scope.sums.append(KnownSum(total, value, scope.fact(scope.terms.equation(total, value), lambda: proof)))


def is_known(scope: ProofContext, total: Sum) -> bool:
    return any(known.sum == total for known in scope.sums)


def recounted(scope: ProofContext, total: Sum) -> list[tuple[str, Sum]]:
    """Return the sum as it is, and counted from either end, each after a proof that it is the same."""
    i, low, high = Name(total.index), total.low, total.high
    ways = [("rfl", total)]
    for lemma, place in (("sum_from_top", high - i), ("sum_from_bottom", low + i)):
        ways.append((f"{lemma} _ _ _", Sum(total.at(whole(place)), i.name, ZERO, high - low)))
    return [(f"(show {scope.terms.equation(total, way)} from {proof})", way) for proof, way in ways]


def no_terms(scope: ProofContext, low: Expr, high: Expr) -> str:
    """Return the proof that zeros add up to 0, from which a sum is built up part by part."""
    limits = f"(low := {scope.terms.as_int(low)}) (high := {scope.terms.as_int(high)})"
    return f"(sum_zero {limits} (f := fun _ => 0) fun _ _ => rfl)"


def telescope(scope: ProofContext, total: Sum, partial: Sum) -> None:
    """Prove the value of a sum whose partial sums are the term of `partial`, and let the scope learn it."""
    low, high = total.low, total.high
    if is_known(scope, total) or scope.implies(high < low):
        return
    filled, i = scope.holds(low <= high), Name(scope.fresh("i"))
    first = scope.identity(total.at(whole(low)), partial.at(whole(low)))
    step = scope.supposing(
        (low < i) & (i <= high),
        lambda case: case.identity(partial.at(whole(i - 1)) + total.at(i), partial.at(i)),
        i.name,
    )
    function = scope.terms.function(partial.index, partial.term)
    know(scope, total, partial.at(whole(high)), f"sum_telescopes {function} {filled} {first} {step}")


def _pair(scope: ProofContext, total: Sum, weights: Sum) -> None:
    if is_known(scope, total):
        return
    low, high, i = total.low, total.high, Name(scope.fresh("i"))

    def pair(place: Expr) -> Expr:
        return total.at(whole(place)) + total.at(whole(low + high - place))

    def step(case: ProofContext) -> str:
        return case.identity(pair(i + 1) * weights.at(i), pair(i) * weights.at(whole(i + 1)))

    proofs = [
        scope.for_each(low, high, lambda case, j: case.signed(weights.at(j), "nonzero")),
        scope.identity(pair(low), pair(low) * weights.at(whole(low))),
        scope.supposing((low <= i) & (i < high), step, i.name),
    ]
    arguments = f"{scope.terms.function(weights.index, weights.term)} {scope.terms.rat(pair(low))}"
    know(scope, total, pair(low) / 2 * weights, f"sum_paired {arguments} {' '.join(proofs)}")


def _induct(scope: ProofContext, game: LeanGame, lemma: Induction, total: Sum, partial: Sum) -> None:
    if is_known(scope, total):
        return
    terms, n, m = scope.terms, game.variable(lemma.parameter), Name(scope.fresh("n"))
    value, ratio, first = game.tree(lemma.value), game.tree(lemma.ratio), game.integer(lemma.first)
    admitted = game.assume & (first <= Name(n))
    start, now, after = {n: whole(first)}, {n: m}, {n: whole(m + 1)}
    before, later = total.substituted(now), total.substituted(after)
    assert isinstance(before, Sum) and isinstance(later, Sum)
    if constant(unmarked(later.low - before.low)) != 0:
        raise Stuck("the lower limit of a sum varies")
    hypothesis, name = scope.fresh(), scope.fresh()

    def step(case: ProofContext) -> str:
        if not is_known(case, before):
            know(case, before, value.substituted(now), f"{hypothesis} {case.holds(admitted.substituted(now))}")
        i, factor = Name(case.fresh("i")), ratio.substituted(now)
        shared = Sum(later.at(i), i.name, before.low, before.high)
        rest = Sum(later.at(i) - factor * before.at(i), i.name, before.low, before.high)
        telescope(case, rest, Sum(partial.at(i).substituted(now), i.name, before.low, before.high))
        if not is_known(case, shared):
            split = "(fun _ _ => (Rat.sub_add_cancel).symm.trans (Rat.add_comm _ _))"
            parts = f"{terms.function(before.index, before.term)} {terms.function(i.name, rest.term)}"
            know(case, shared, factor * before + rest, f"sum_combined {terms.rat(factor)} {parts} {split}")
        return case.equal(later, value.substituted(after))

    base = scope.supposing(
        admitted.substituted(start), lambda case: case.equal(*(e.substituted(start) for e in (total, value)))
    )
    inner = scope.inner(m.name)
    inner.assume(first <= m, name)
    supposed = f"{terms.prop(admitted.substituted(now))} → {terms.equation(before, value.substituted(now))}"
    inner.stated[supposed] = hypothesis
    onward = inner.closed(inner.supposing(admitted.substituted(after), step))
    claim = f"fun ({n} : Int) => {terms.prop(admitted)} → {terms.equation(total, value)}"
    proof = f"from_first (P := {claim}) {terms.as_int(first)} {base} (fun {m.name} {name} {hypothesis} => {onward})"
    know(scope, total, value, f"{proof} {n} {scope.holds(first <= Name(n))} {scope.holds(admitted)}")
