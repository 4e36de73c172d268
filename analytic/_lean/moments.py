"""The limit of each moment of the total, from a formula for it or from the visits to each state."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import comb

from analytic._checker.flow import CheckedVisits
from analytic._checker.normal_form import normal
from analytic._lean.chain import AbsorptionProof
from analytic._lean.closed_sums import know, no_terms, recounted
from analytic._lean.game import COST, TOTAL, WEIGHT, LeanGame, nested
from analytic._lean.laws import termwise
from analytic._lean.scope import ProofContext, first_that_works
from analytic._lean.terms import Stuck, whole
from chains._expressions.tree import ONE, ZERO, Expr, If, Name, Number, Sum, product_of
from chains._rules.symbolic import Move


@dataclass(frozen=True)
class Moment:
    """The total to the power `order`, counted as 0 unless the game has ended in the event, if there is one."""

    game: LeanGame
    order: int
    event: Expr | None

    def of(self, total: Expr, weight: Expr) -> Expr:
        power = total if self.order == 1 else total ** Number(self.order)
        return product_of([power if self.order else ONE, ONE if self.event is None else weight])

    def function(self, of: Callable[[Expr, Expr], Expr] | None = None) -> str:
        """Return the moment as a Lean function of the total and the state."""
        text = self.game.terms.rat((of or self.of)(TOTAL, WEIGHT))
        return f"(fun ({TOTAL.name} : Rat) ({self.game.state} : State) => {self.weighted(text)})"

    def weighted(self, text: str) -> str:
        return text if self.event is None else text.replace(WEIGHT.name, self.game.weight(self.event))

    @property
    def at_the_end(self) -> Expr:
        return ZERO if self.order or self.event is None else If(self.event, ONE, ZERO)


@dataclass(frozen=True)
class MomentLimit:
    """A moment's limit, and the proof of it: both functions of the state, or else both for the start alone."""

    moment: Moment
    value: Expr
    proof: str


def expansion(lower: Sequence[MomentLimit], order: int, amount: Expr, at: dict[str, Expr]) -> Expr:
    """Return the terms in the lower moments of (amount + total)^order, as `combined` adds them up."""
    total: Expr = ZERO
    for found in reversed(lower):
        total = _coefficient(order, found, amount) * found.value.substituted(at) + total
    return total


def _coefficient(order: int, found: MomentLimit, amount: Expr) -> Expr:
    return Number(comb(order, found.moment.order)) * amount ** Number(order - found.moment.order)


def combined(scope: ProofContext, moment: Moment, lower: Sequence[MomentLimit], amount: Expr, target: Expr) -> str:
    """Prove the limit of `target`, which is the `expansion` as a polynomial in the total."""
    terms, game = scope.terms, moment.game
    steps = (f"limit_add {terms.rat(_coefficient(moment.order, found, amount))} {found.proof}" for found in lower)
    terms_at = [MomentLimit(found.moment, found.moment.of(TOTAL, WEIGHT), "") for found in lower]
    inner = scope.inner(COST.name, TOTAL.name, WEIGHT.name)
    expanded = expansion(terms_at, moment.order, amount, {})
    proof = inner.closed(inner.identity(expanded, target))
    weight = "0" if moment.event is None else game.weight(moment.event)
    claim = terms.equation(expanded, target)
    general = f"(show ∀ {WEIGHT.name} : Rat, {claim} from fun {WEIGHT.name} => {proof})"
    return f"(limit_congr {nested(steps, 'limit_zero')} fun {TOTAL.name} {game.state} => {general} {weight})"


def obeys(chain: AbsorptionProof, moment: Moment, lower: Sequence[MomentLimit]) -> str:
    """Prove that the expectations follow the first-step equations."""
    game, s = chain.game, chain.game.state
    gain = f"fun ({COST.name} : Rat) => {game.function(expansion(lower, moment.order, COST, {}))}"
    here = [MomentLimit(found.moment, found.value, f"({found.proof} {s} inside'0)") for found in lower]
    added = moment.of(COST + TOTAL, WEIGHT) - moment.of(TOTAL, WEIGHT)
    proof = combined(chain.scope, moment, here, COST, added)
    return f"(obeys_expected solvable'0 {moment.function()} (gain := {gain}) fun {COST.name} {s} inside'0 => {proof})"


def ends_as(chain: AbsorptionProof, moment: Moment, function: Expr) -> str:
    terms = chain.game.terms

    def prove(scope: ProofContext, over: str) -> str:
        if moment.event is None:
            return scope.equal(moment.of(ZERO, ONE), function)
        around = f"(fun ({WEIGHT.name} : Rat) => {terms.rat(moment.of(ZERO, WEIGHT))})"
        weight = f"(endsIn_ended ({terms.prop(moment.event)}) {over} rfl)"
        rest = scope.equal(moment.of(ZERO, If(moment.event, ONE, ZERO)), function)
        return f"Eq.trans (congrArg {around} (a₁ := {chain.game.weight(moment.event)}) {weight}) {rest}"

    return chain.at_the_end(prove)


def gains(moment: Moment, lower: Sequence[MomentLimit], function: Expr) -> Callable[[Move], Expr]:
    return lambda move: expansion(lower, moment.order, move.costs[""], dict(move.to)) + function.substituted(move.to)


def by_values(chain: AbsorptionProof, moment: Moment, lower: Sequence[MomentLimit], function: Expr) -> str:
    """Prove that from every state the limit is this function."""
    proofs = [ends_as(chain, moment, function), chain.average_is(gains(moment, lower, function), function)]
    return (
        f"limit_by_values solvable'0 {obeys(chain, moment, lower)} {chain.game.function(function)} {' '.join(proofs)}"
    )


def by_visits(
    chain: AbsorptionProof, moment: Moment, lower: Sequence[MomentLimit], flow: CheckedVisits, at_start: str
) -> tuple[Expr, str]:
    """Return the limit from the start, and its proof. The scope learns that its sum is the one the checker found."""
    game, scope, terms, row = chain.game, chain.scope, chain.game.terms, flow.row
    index, low, high = game.variable(row.index), game.integer(row.low), game.integer(row.high)
    general = game.place({row.index: Name(row.index), **row.others})
    i = Name(scope.fresh("i"))

    def place(at: Expr) -> dict[str, Expr]:
        return {name: whole(value.substituted({index: at})) for name, value in general.items()}

    visits = game.tree(flow.visits).substituted({index: i})
    last = ZERO if moment.at_the_end == ZERO else If(game.until, moment.at_the_end, ZERO)
    reward = chain.average(gains(moment, lower, last))[0] - last
    total = Sum(visits * reward.substituted(place(i)), i.name, low, high)
    limits = f"{terms.as_int(low)} {terms.as_int(high)}"
    layout = f"{limits} (fun {i.name} => {game.state_text(place(i))}) (fun {game.state} => {index})"

    def listed(case: ProofContext) -> str:
        same = ", ".join(case.holds(value.equals(Name(name))) for name, value in general.items())
        inside = case.holds((low <= Name(index)) & (Name(index) <= high))
        fields = f"⟨{same}⟩" if len(general) > 1 else same
        return f"⟨{inside}, Eq.mpr (State.mk.injEq {'_ ' * len(general)}{' '.join(general)}) {fields}⟩"

    def playing(case: ProofContext, j: Name) -> str:
        inside, going = (case.holds(part.substituted(place(j))) for part in (chain.invariant, ~game.until))
        return f"⟨⟨{inside}, decide_eq_false {going}⟩, rfl⟩"

    in_row = f"⟨{chain.in_play(listed)}, {scope.for_each(low, high, playing)}⟩"
    arguments = [
        obeys(chain, moment, lower),
        f"(show InRow {game.name} {chain.predicate} {layout} from {in_row})",
        terms.function(i.name, visits),
        game.function(last),
        f"(s := {game.name}.start) {at_start}",
        ends_as(chain, moment, last),
        scope.for_each(low, high, lambda case, j: _balance(chain, flow, case, j, place)),
    ]
    _match(scope, total, game.tree(flow.total))
    return last.substituted(game.start) + total, f"limit_by_visits absorbing'0 {' '.join(arguments)}"


def _balance(
    chain: AbsorptionProof, flow: CheckedVisits, scope: ProofContext, j: Name, place: Callable[[Expr], dict[str, Expr]]
) -> str:
    """Prove that the visits to state j are what arrives there."""
    game, terms = chain.game, chain.game.terms
    index, low, high = game.variable(flow.row.index), game.integer(flow.row.low), game.integer(flow.row.high)
    visits, i = game.tree(flow.visits), Name(scope.fresh("i"))
    if len(flow.arrivals) != len(game.moves):
        raise Stuck("the moves are not those of the rules")

    def arrives(state: dict[str, Expr]) -> Expr:
        return If((~game.until & Name(index).equals(j)).substituted(state), ONE, ZERO)

    inflow: Expr = ZERO
    proof = no_terms(scope, low, high)
    for move, (_, sources) in reversed([*zip(game.moves, flow.arrivals, strict=True)]):
        term = (move.probability * (visits * arrives(dict(move.to)))).substituted(place(i))
        places = [game.integer(source).substituted({index: j}) for source in sources]
        value, summed = _sparse(scope, Sum(term, i.name, low, high), places)
        inflow, proof = value + inflow, f"(sum_of_two {summed} {proof})"
    over = f"(fun ({game.state} : State) => {terms.prop(game.until)})"
    balanced = scope.identity(arrives(game.start) + inflow, visits.substituted({index: j}))
    return f"by_arrivals {over} (fun _ => rfl) (x := {terms.rat(inflow)}) (by exact ({proof} :)) {balanced}"


def _sparse(scope: ProofContext, total: Sum, sources: Sequence[Expr]) -> tuple[Expr, str]:
    """Return the value and proof of a sum whose terms are 0 but at these places."""
    low, high, terms = total.low, total.high, scope.terms
    if not sources:
        zeros = scope.for_each(low, high, lambda case, i: case.identity(total.at(i), ZERO))
        return ZERO, f"(show {terms.rat(total)} = 0 from sum_zero {zeros})"
    source, i = whole(sources[0]), Name(total.index)
    value, proof = _sparse(scope, Sum(If(i.equals(source), ZERO, total.term), i.name, low, high), sources[1:])
    term = If((low <= source) & (source <= high), total.at(source), ZERO)
    return term + value, f"(sum_source (f := {terms.function(i.name, total.term)}) {terms.as_int(source)} {proof})"


def _match(scope: ProofContext, ours: Sum, theirs: Expr) -> None:
    """Prove that our sum equals the checker's, which may count from either end and leaves out what is 0."""
    if isinstance(theirs, If):
        theirs = theirs.otherwise
    if not isinstance(theirs, Sum):
        raise Stuck("the visits are not added up in one sum")

    def prove(way: tuple[str, Sum]) -> str:
        return f"Eq.trans {way[0]} ({termwise(scope, way[1], theirs)})"

    ways = [way for way in recounted(scope, ours) if normal(way[1].low - theirs.low) == ZERO]
    know(scope, ours, 1 * theirs, first_that_works(ways, prove))
