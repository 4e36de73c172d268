"""The proof that the invariant makes a finite chain which is sure to end, and of averages over its moves."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from analytic._checker.certificate import FiniteCertificate
from analytic._lean.closed_sums import telescope
from analytic._lean.game import LeanGame, at_index, nested
from analytic._lean.scope import ProofContext, any_works, first_that_works
from analytic._lean.terms import Stuck, rational, whole
from chains._expressions.tree import ONE, ZERO, Expr, If, Name, Not, Number, Sum
from chains._rules.symbolic import Move

Prove = Callable[[ProofContext], str]


@dataclass(frozen=True)
class AbsorptionProof:
    """The parts of the proof that a game is absorbing. `scope` knows what is assumed of the parameters."""

    game: LeanGame
    certificate: FiniteCertificate
    scope: ProofContext

    @property
    def invariant(self) -> Expr:
        return self.game.tree(self.certificate.invariant)

    @property
    def predicate(self) -> str:
        return f"(fun ({self.game.state} : State) => {self.game.terms.prop(self.invariant)})"

    def in_play(self, prove: Prove, state: str = "") -> str:
        """Return a Lean function of a state, which may have a name of its own, and of a proof that it is in play."""
        state, name = state or self.game.state, self.scope.fresh()
        place = self.game.named(state)
        inner = self.scope.inner(*map(self.game.terms.bare, place.values()))
        inner.assume(self.invariant.substituted(place), f"{name}.1")
        inner.assume(Not(self.game.until.substituted(place)), f"of_decide_eq_false {name}.2")
        return f"(fun ({state} : State) {name} => {inner.closed(inner.by_cases(prove))})"

    def at_the_end(self, prove: Callable[[ProofContext, str], str]) -> str:
        """Return a Lean function of a state, the invariant, and a proof that the game is over, which `prove` gets."""
        inner, inside, over = self.scope.inner(*self.game.fields), self.scope.fresh(), self.scope.fresh()
        inner.assume(self.invariant, inside)
        inner.assume(self.game.until, f"of_decide_eq_true {over}")
        return f"(fun {self.game.state} {inside} {over} => {inner.closed(inner.by_cases(lambda s: prove(s, over)))})"

    def average(self, gain: Callable[[Move], Expr]) -> tuple[Expr, str]:
        """Return the average of the gain over the moves, as Lean unfolds it, and the proof of that."""
        total: Expr = ZERO
        for move in reversed(self.game.moves):
            term = move.probability * gain(move)
            total = (Sum(term, *move.ranges[0]) if move.ranges else term) + total
        steps = ("average_each" if move.ranges else "average_cons" for move in self.game.moves)
        return total, nested(steps, "average_nil")

    def average_is(self, gain: Callable[[Move], Expr], value: Expr) -> str:
        total, unfolding = self.average(gain)

        def prove(scope: ProofContext) -> str:
            rest = total
            for _ in self.game.moves:
                share, rest = rest.parts
                if isinstance(share, Sum):
                    self._close(scope, share)
            return f"Eq.trans {unfolding} {scope.identity(total, value)}"

        return self.in_play(prove)

    def _close(self, scope: ProofContext, share: Sum) -> None:
        """Let the scope learn the value of the sum, if it telescopes. If not, a law may yet evaluate it."""
        partials = (replace(share, term=self.game.tree(partial)) for partial in self.certificate.partial_sums)
        any_works(partials, lambda partial: telescope(scope, share, partial))

    def _every_move(self, scope: ProofContext, prove: Callable[[ProofContext, Move], str]) -> str:
        def one(move: Move) -> str:
            if not move.ranges:
                return f"every_cons ({scope.by_cases(lambda case: prove(case, move))})"
            return f"every_each {scope.for_each(*move.ranges[0][1:], lambda case, i: prove(case, at_index(move, i)))}"

        return nested(map(one, self.game.moves), "every_nil")

    def finite(self) -> str:
        game, terms = self.game, self.game.terms
        limits = {
            game.variable(name): [*map(game.integer, self.certificate.bounds[name])] for name in game.rules.variables
        }
        indices = {name: self.scope.fresh("i") for name in limits}
        states = f"[State.mk {' '.join(indices.values())}]"
        for name, (low, high) in reversed(limits.items()):
            states = f"(forEach {terms.as_int(low)} {terms.as_int(high)} fun {indices[name]} => {states}).flatten"

        def listed(scope: ProofContext) -> str:
            within = {x: scope.holds((low <= Name(x)) & (Name(x) <= high)) for x, (low, high) in limits.items()}
            return nested((f"in_box {x} {proof}" for x, proof in within.items()), "(List.Mem.head _)")

        return f"⟨{states}, {self.in_play(listed)}⟩"

    def clocked(self, closed: str, total_probability: str) -> str:
        """Prove that the game is solvable, since every move takes a variable toward one of its bounds."""
        game = self.game

        def runs_down(left: Expr) -> str:
            def ticks(scope: ProofContext) -> str:
                falls = self._every_move(scope, lambda case, move: case.holds(left.substituted(move.to) < left))
                return f"⟨{scope.holds(Number(0) <= left)}, {falls}⟩"

            function = f"(fun ({game.state} : State) => {game.terms.as_int(left)})"
            return f"solvable_clocked {function} {closed} {total_probability} {self.in_play(ticks)}"

        gaps = []
        for name, (low, high) in self.certificate.bounds.items():
            clock = Name(game.variable(name))
            gaps += [game.integer(high) - clock, clock - game.integer(low)]
        return first_that_works(gaps, runs_down)

    def closed(self) -> str:
        def stays(scope: ProofContext, move: Move) -> str:
            sign, inside = scope.signed(move.probability, "nonneg"), self.invariant.substituted(move.to)
            ways: list[Prove] = [
                lambda case: f"Or.inr {case.holds(inside)}",
                lambda case: f"Or.inl {case.equal(move.probability, ZERO)}",
            ]
            return f"⟨{sign}, {first_that_works(ways, lambda way: way(scope))}⟩"

        return self.in_play(lambda scope: self._every_move(scope, stays))

    def total_probability(self) -> str:
        return self.average_is(lambda _: ONE, ONE)

    def ranked(self, closed: str, total_probability: str) -> str:
        game = self.game
        rank = game.tree(self.certificate.rank)
        with suppress(Stuck):
            marked = whole(rank) if game.terms.is_integer(rank) else rank
            return f"⟨{game.function(marked)}, {self.in_play(lambda scope: self._progress(scope, rank))}⟩"
        extended = If(game.until, ZERO, rank)
        falls = self.average_is(lambda move: extended.substituted(move.to), extended - 1)
        function, s = game.function(extended), game.state
        proofs = " ".join(f"({proof} {s} playing'0)" for proof in (closed, total_probability, "falls'0"))
        claim = f"average ({game.name}.moves {s}) (fun move'0 => {function} move'0.to) = {function} {s} - 1"
        return (
            f"have falls'0 : ∀ {s}, Playing {game.name} {self.predicate} {s} → {claim} := {falls};\n"
            f"⟨{function}, fun {s} playing'0 => falls_on_average (I := {self.predicate}) (rank := {function}) {proofs}⟩"
        )

    def _progress(self, scope: ProofContext, rank: Expr) -> str:
        """Prove that some move ends the game or lowers the rank. Of a range, only the ends are tried."""
        game, terms = self.game, self.game.terms

        def helps(option: tuple[int, Expr | None]) -> str:
            place, index = option
            move, found = game.moves[place], "(List.Mem.head _)"
            if index is not None:
                _, low, high = move.ranges[0]
                inside = scope.holds((low <= index) & (index <= high))
                found = f"(List.mem_append_left _ (each_mem.mpr ⟨{terms.as_int(index)}, {inside}, rfl⟩))"
                move = at_index(move, index)
            later = rank.substituted(move.to)
            is_integer = terms.is_integer(rank)
            lower = later < rank if is_integer else rational(later) < rational(rank)
            either = scope.holds(game.until.substituted(move.to) | lower)
            past = ("List.mem_append_right _" if m.ranges else "List.Mem.tail _" for m in game.moves[:place])
            member = nested(past, found)
            cast = "Rat.intCast_lt_intCast.mpr" if is_integer else "id"
            made = scope.holds(Number(0) < rational(move.probability))
            return f"⟨{game.move_text(move)}, {member}, {made}, Or.imp decide_eq_true {cast} {either}⟩"

        options = [
            (n, end) for n, move in enumerate(game.moves) for end in (move.ranges[0][1:] if move.ranges else [None])
        ]
        return first_that_works(options, helps)
