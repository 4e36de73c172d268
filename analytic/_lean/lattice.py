"""The limit of a moment from the visits to the points of a lattice, summed along the rows where a move adds to it."""

from collections.abc import Sequence
from dataclasses import replace

from analytic._checker.boundary import Boundary, Stretch
from analytic._checker.normal_form import constant, normal
from analytic._lean.chain import AbsorptionProof
from analytic._lean.closed_sums import recounted
from analytic._lean.game import nested
from analytic._lean.moments import Moment, MomentLimit, ends_as, gains, obeys
from analytic._lean.scope import ProofContext, first_that_works
from analytic._lean.terms import unmarked, whole
from chains._expressions.tree import ONE, ZERO, And, Expr, If, Name, Not, Sum, all_of
from chains._rules.symbolic import Move

Place = dict[str, Expr]


def by_lattice(
    chain: AbsorptionProof, moment: Moment, lower: Sequence[MomentLimit], boundary: Boundary, at_start: str
) -> tuple[Expr, str]:
    """Return the limit of a moment from the start, and its proof."""
    game, scope, terms = chain.game, chain.scope, chain.game.terms
    visits, over = game.tree(boundary.visits), game.until.substituted(game.start)
    last = If(game.until, moment.at_the_end, ZERO if boundary.potential is None else game.tree(boundary.potential))
    rows = [_Row(chain, stretch) for stretch in boundary.stretches]
    total = _added([row.recounted[1] for row in rows])

    def summed(case: ProofContext) -> str:
        reward = visits * (chain.average(gains(moment, lower, last))[0] - last)
        shares = _added([row.share for row in rows])
        along = nested((f"adds_two {row.adds_up(case)}" for row in rows), "adds_zero")
        same = replace(chain, scope=case).in_play(lambda inner: inner.identity(reward, shares))
        return f"adds_congr {along} {same} rfl"

    other = scope.fresh("s")
    same = terms.prop(_same(game.named(game.state), game.named(other)))
    conditions = f"(fun {game.state} {other} => {same}) (fun {game.state} => {terms.prop(game.until)})"
    fields = "⟨fun a b => by cases a; cases b; simp, fun _ => decide_eq_false_iff_not⟩"
    arguments = [
        obeys(chain, moment, lower),
        f"fields'0 {game.function(visits)} {game.function(last)} {game.name}.start {at_start}",
        ends_as(chain, moment, last),
        scope.supposing(Not(over), lambda case: _balance(replace(chain, scope=case), visits)),
        scope.supposing(Not(over), summed),
    ]
    return last.substituted(game.start) + If(over, ZERO, total), (
        f"have fields'0 : Fields {game.name} {conditions} := {fields};\n"
        f"limit_by_lattice (x := {terms.rat(total)}) absorbing'0 {' '.join(arguments)}"
    )


def _added(parts: Sequence[Expr]) -> Expr:
    """Return the sum of the parts, nested as `adds_two` nests it."""
    return parts[0] + _added(parts[1:]) if parts else ZERO


def _same(first: Place, second: Place) -> Expr:
    return all_of(first[variable].equals(second[variable]) for variable in first)


def _playing(chain: AbsorptionProof, place: Place) -> Expr:
    return And((chain.invariant, Not(chain.game.until))).substituted(place)


def _balance(chain: AbsorptionProof, visits: Expr) -> str:
    """Prove that the visits to a state are what arrives there."""
    game, terms, name = chain.game, chain.game.terms, chain.scope.fresh("s")
    here, there = game.named(game.state), game.named(name)

    def arriving(scope: ProofContext, move: Move) -> tuple[Expr, str]:
        # A move that is no shift ends the game, and then any source will do.
        shifts = {variable: constant(unmarked(to) - Name(variable)) or 0 for variable, to in move.to.items()}
        source = {variable: whole(there[variable] - by if by else there[variable]) for variable, by in shifts.items()}
        lands = _same(dict(move.to), there)

        def only(case: ProofContext) -> str:
            ways = [
                lambda: f"Or.inl {case.holds(Not(lands) | _same(here, source))}",
                lambda: f"Or.inr {case.equal(move.probability, ZERO)}",
            ]
            return first_that_works(ways, lambda way: way())

        term = (move.probability * (visits * If(lands, ONE, ZERO))).substituted(source)
        arguments = [
            f"(I := {chain.predicate}) fields'0 {game.state_text(source)} {game.function(move.probability)}",
            f"{game.function(visits)} (fun {game.state} => {terms.prop(lands)})",
            replace(chain, scope=scope).in_play(only),
        ]
        return If(_playing(chain, source), term, ZERO), f"(adds_source {' '.join(arguments)})"

    def balanced(scope: ProofContext) -> str:
        values, proofs = zip(*(arriving(scope, move) for move in game.moves), strict=True)
        rest = visits.substituted(there) - If(_same(game.start, there), ONE, ZERO)
        inflow = nested((f"adds_two {proof}" for proof in proofs), "adds_zero")
        return f"adds_congr {inflow} (fun _ _ => rfl) {scope.identity(_added(values), rest)}"

    return chain.in_play(balanced, name)


class _Row:
    """A stretch of the boundary. `share` is what it has at a state, and `recounted` is the checker's sum of it."""

    def __init__(self, chain: AbsorptionProof, stretch: Stretch) -> None:
        game, row = chain.game, stretch.exit.row
        self.chain, self.index, self.i = chain, game.variable(row.index), Name(chain.scope.fresh("i"))
        self.place = game.place({row.index: Name(row.index), **row.others})
        low, high, term = game.integer(row.low), game.integer(row.high), game.tree(stretch.exit.term)
        within = (low <= Name(self.index)) & (Name(self.index) <= high)
        self.share = If(And((within, _same(game.named(game.state), self.place))), term, ZERO)
        self.sum = Sum(term.substituted({self.index: self.i}), self.i.name, low, high)
        theirs = {normal(part) for part in unmarked(game.tree(stretch.total)).walk() if isinstance(part, Sum)}
        ways = recounted(chain.scope, self.sum)
        self.recounted = next((way for way in ways if normal(unmarked(way[1])) in theirs), ways[0])

    def _at(self, index: Expr) -> Place:
        return {name: whole(value.substituted({self.index: index})) for name, value in self.place.items()}

    def adds_up(self, scope: ProofContext) -> str:
        game, terms, total = self.chain.game, scope.terms, self.sum

        def outside(case: ProofContext, j: Name) -> str:
            return case.identity(If(_playing(self.chain, self._at(j)), total.at(j), ZERO), total.at(j))

        arguments = [
            f"(I := {self.chain.predicate}) fields'0 {terms.as_int(total.low)} {terms.as_int(total.high)}",
            f"(fun {self.i.name} => {game.state_text(self._at(self.i))}) (fun {game.state} => {self.index})",
            f"{terms.function(total.index, total.term)} (fun _ => rfl)",
            scope.for_each(total.low, total.high, outside),
        ]
        return f"(adds_congr (adds_along {' '.join(arguments)}) (fun _ _ => rfl) {self.recounted[0]})"
