"""The whole file: the statement, the general lemmas that are needed, and the proof."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import MISSING, fields, replace
from textwrap import indent, wrap

from analytic._checker.certificate import FiniteCertificate
from analytic._checker.check import Derivation
from analytic._checker.problem import Problem
from analytic._checker.states import unrolled
from analytic._lean.chain import AbsorptionProof
from analytic._lean.closed_sums import learn
from analytic._lean.game import TOTAL, WEIGHT, LeanGame, Words
from analytic._lean.hints import hints_of
from analytic._lean.lattice import by_lattice
from analytic._lean.lemmas import DEFINITIONS, THEOREMS, needed
from analytic._lean.linear import Arithmetic
from analytic._lean.moments import Moment, MomentLimit, by_values, by_visits, combined, expansion
from analytic._lean.prover import Prover
from analytic._lean.scope import ProofContext, Shared
from analytic._lean.terms import Stuck
from analytic._lean.theorems import TooLong
from chains import ChainError, Question
from chains._api.access import is_as_written, phrase_of, written_rules_of
from chains._base.deadline import OutOfTime, time_limit
from chains._documents.names import printable
from chains._documents.plain import line_text
from chains._expressions.tree import FALSE, ONE, TRUE, ZERO, Expr, Name, fresh_name, sum_of

SECONDS = 60.0

_NEXT_MOVE = "\n     "
_KNOWN_FIELDS = {
    *("rules", "assume", "event", "cost", "order", "is_variance", "given", "source"),
    *("invariant", "bounds", "rank", "values", "visits", "row", "preimages", "exits", "potential", "partial_sums"),
    *("is_averaged", "lemmas", "arguments"),
}
_NOTE = """\
-- To trust the result, read down to the end of `Statement`, and run `lean` on this file.
-- Real parameters are taken as rationals. Where an integer is called for, / rounds down. In Lean, x / 0 is 0.
-- min, max and abs are written with `if`, and ceil by rounding down. Moves with a `for_each` are listed first.
set_option linter.unusedVariables false"""
_OPTIONS = """\
/-! The proof. Lean checks all that follows, and none of it can change the meaning of `Statement`. -/

set_option linter.all false
set_option maxHeartbeats 4000000
set_option maxRecDepth 100000"""


def lean_file(question: Question, derivation: Derivation) -> str:
    """Return the Lean file of a proof, with an opening comment that says what is asked."""
    # The description tells how rules were read from Python, and why a collection became counts.
    heading = [
        *filter(None, [question.rules.title, question.rules.description, question.rules.source]),
        f"The formula is {line_text(phrase_of(question))}.",
    ]
    problem = derivation.solution.problem
    if rewritings := list(_rewritings(question, problem)):
        heading += [*rewritings, "Lean takes these rewritings as given."]
    if problem.rules.opening_costs.get(problem.cost or "", ZERO) != ZERO:
        heading.append("In `Statement`, what is added to `total` is the amount that is counted before the first move.")
    with time_limit(SECONDS):
        return lean_source(derivation, heading, written_rules_of(question.rules).plain.words.values)


def _rewritings(question: Question, problem: Problem) -> Iterator[str]:
    """Yield a sentence for each way in which Lean's game is not the one that the user wrote."""
    written, source = written_rules_of(question.rules), problem.source
    if not is_as_written(question):
        yield "In `game`, the rules are rewritten so as to make that a plain mean or probability."
    yield from map(line_text, written.plain.notes)
    if source is not None and source.moves != source.rules.moves:
        yield 'In `game`, weights and "otherwise" are worked out as chances.'
    if source is not None and source.traps != FALSE:
        yield "In `game`, the old endings are left out, since play never comes to them."
    if problem.rules.until is None or written.game.until is None:
        yield "The rules do not say when the game is over. In `game`, that is where no move leads anywhere else."
    if any(single.ranges != move.ranges for move in problem.rules.moves for single in unrolled(move)):
        yield "In `game`, a `for_each` between two numbers is written out, one move for each value."
    if any(move.when != TRUE for move in problem.rules.moves):
        yield "In `game`, a move has chance 0 where its `when` fails."


def lean_source(derivation: Derivation, heading: Sequence[str] = (), words: Words | None = None) -> str:
    """Return the Lean file with `heading` in its opening comment, or raise a ChainError naming the step that fails.

    `words` has the named values of each variable that has them.
    """
    problem = derivation.solution.problem
    with _step("the question"):
        for part in (problem, derivation.certificate):
            _require_known(part)
    with _step("the statement"):
        game = LeanGame(problem)
        statement = _statement(game.in_words(words or {}), problem, game.tree(derivation.formula))
    with _step("the first-step equations"):
        hints = hints_of(derivation.certificate, game)
    with closing(Arithmetic(game.terms)) as arithmetic:
        shared = Shared(game.terms, arithmetic, hints)
        proof = _proof(game, derivation, Prover(shared, game.parameters))
    return assembled(heading, statement, proof, shared.theorems.needed(proof))


def assembled(heading: Sequence[str], statement: str, proof: str, facts: Sequence[str] = ()) -> str:
    """Return the whole file, with the definitions and the lemmas that the statement and its proof use."""
    theorems = [*needed(THEOREMS, "\n".join([proof, *facts])), *facts]
    definitions = needed(DEFINITIONS, statement)
    helpers = [text for text in needed(DEFINITIONS, "\n".join([proof, *theorems])) if text not in definitions]
    opening = "\n".join([*(f"-- {line}" for text in heading for line in _comment_lines(text)), _NOTE])
    ending = [f"theorem answer : Statement := {proof}", "#print axioms answer\n"]
    return "\n\n".join([opening, *definitions, statement, _OPTIONS, *helpers, *theorems, *ending])


def _comment_lines(text: str) -> Iterator[str]:
    """Yield the paragraphs filled to the margin. One that is indented is code, whose meaning lies in its lines."""
    for paragraph in text.split("\n\n"):
        is_code = paragraph.startswith("    ")
        yield from map(printable, paragraph.splitlines() if is_code else wrap(" ".join(paragraph.split()), 117))


def _require_known(part: Problem | FiniteCertificate) -> None:
    """Refuse whatever the checker has learnt since this export was written, so that none of it is passed over."""
    for field in fields(part):
        default = field.default if field.default_factory is MISSING else field.default_factory()
        if field.name not in _KNOWN_FIELDS and getattr(part, field.name) != default:
            raise Stuck(f"it uses {field.name.replace('_', ' ')}, for which there is no Lean lemma")


@contextmanager
def _step(name: str) -> Iterator[None]:
    try:
        yield
    except (Stuck, TooLong, RecursionError, OutOfTime) as failure:
        reasons = {RecursionError: "it is nested too deeply", OutOfTime: f"it takes over {SECONDS:g} s"}
        reason = reasons.get(type(failure), failure)
        raise refusal(name, str(reason)) from None


def refusal(step: str, reason: str) -> ChainError:
    """Return the error that says why a step of a proof has no Lean form."""
    return ChainError(
        f'The step "{step}" cannot be exported to Lean: {printable(reason)}. '
        "The proof itself stands, and can be written as .tex or .md."
    )


def _moments(game: LeanGame, problem: Problem) -> list[Moment]:
    """Return a moment for each of the checker's unknowns."""
    has_events = problem.event is not None or problem.given is not None
    return [Moment(game, u.order, game.tree(u.event) if has_events else None) for u in problem.unknowns]


def _statement(game: LeanGame, problem: Problem, formula: Expr) -> str:
    terms, s, t = game.terms, game.state, fresh_name("t", {*game.parameters, game.state})

    def mean(moment: Moment) -> str:
        value = terms.bare(moment.of(sum_of([game.opening, Name("total")]), WEIGHT))
        total, state = "total" if moment.order else "_", "_" if moment.event is None else s
        return f"meanAfter {game.name} {t} (fun {total} {state} => {moment.weighted(value)})"

    means = [mean(moment) for moment in _moments(game, problem)]
    if problem.given is not None:
        means = [f"{text}\n      / {means[0]}" for text in means[1:]]
    asked = f"{means[1]}\n    - ({means[0]}) ^ 2" if problem.is_variance and problem.event is None else means[-1]
    everywhere = f" ∀{game.binders()}," if game.parameters else ""
    assumed = "" if game.assume == TRUE else f" {terms.prop(game.assume)} →"
    possible = "" if problem.given is None else f" Possible {game.name} {game.event(game.tree(problem.given))} ∧"
    codes = {word: code for _, words in terms.words for code, word in enumerate(words)}
    named = "".join(f"abbrev {word} : Int := {code}\n\n" for word, code in codes.items())
    return f"""\
{named}structure State where ({" ".join(game.fields.values())} : Int)

def game{game.binders()} : Game State where
  start := {game.state_text(game.start)}
  over := fun {s} => decide ({terms.prop(game.until)})
  moves := fun {s} =>
    {game.moves_text(_NEXT_MOVE)}

def formula{game.binders()} : Rat := {terms.bare(formula)}

/-- The chances are a distribution, and the game ends. With more and more moves, the quantity tends to the formula. -/
def Statement : Prop :={everywhere}{assumed}
  Stochastic {game.name} ∧ Ends {game.name} ∧{possible}
  TendsTo (fun {t} => {asked})
    ({" ".join(["formula", *game.parameters])})"""


def _proof(game: LeanGame, derivation: Derivation, scope: ProofContext) -> str:
    scope.assume(game.assume, "assumed'0")
    chain, s, lines = AbsorptionProof(game, derivation.certificate, scope), game.state, []
    playing = f"∀ {s}, Playing {game.name} {chain.predicate} {s} →"

    def show(name: str, claim: str, proof: str) -> None:
        lines.append(f"have {name} : {claim} := (\n{indent(proof, ' ')});")

    with _step("the invariant holds at the start"):
        start = chain.invariant.substituted(game.start)
        show("start'0", f"{chain.predicate} {game.name}.start", scope.by_cases(lambda case: case.holds(start)))
    with _step("moves preserve the invariant"):
        stays = f"0 ≤ move'0.chance ∧ (move'0.chance = 0 ∨ {chain.predicate} move'0.to)"
        show("closed'0", f"{playing} ∀ move'0 ∈ {game.name}.moves {s}, {stays}", chain.closed())
    with _step("probabilities sum to 1"):
        show("whole'0", f"{playing} average ({game.name}.moves {s}) (fun _ => 1) = 1", chain.total_probability())
    solvable = f"Solvable {game.name} {chain.predicate}"
    if derivation.certificate.bounds.keys() >= set(game.rules.variables):
        with _step("the states are finitely many"):
            finite = chain.finite()
        with _step("the game ends"):
            ranked = chain.ranked("closed'0", "whole'0")
        show("absorbing'0", f"Absorbing {game.name} {chain.predicate}", f"⟨{finite}, closed'0, whole'0, ({ranked})⟩")
        show("solvable'0", solvable, "solvable_absorbing absorbing'0")
    else:
        with _step("the game ends"):
            if derivation.certificate.visits is not None:
                raise Stuck("visits are covered only where every variable has bounds")
            show("solvable'0", solvable, chain.clocked("closed'0", "whole'0"))
    problem, solution = derivation.solution.problem, derivation.solution
    known = [] if problem.given is not None else [MomentLimit(Moment(game, 0, None), ONE, "limit_one solvable'0")]
    starts = [replace(found, proof=f"({found.proof} {game.name}.start start'0)") for found in known]
    moments = _moments(game, problem)
    for number, moment in enumerate(moments):
        name, lower = f"limit'{number}", known[: moment.order]
        if number < len(solution.values):
            with _step("the first-step equations"):
                function = game.tree(solution.values[number].function)
                claim = f"Limit {game.name} {s} {moment.function()} {game.terms.rat(function)}"
                show(name, f"∀ {s}, {chain.predicate} {s} → {claim}", by_values(chain, moment, lower, function))
            known.append(MomentLimit(moment, function, name))
            starts.append(MomentLimit(moment, function.substituted(game.start), f"({name} {game.name}.start start'0)"))
            continue
        with _step("the balance of the flow"):
            if solution.boundary is not None:
                value, proof = by_lattice(chain, moment, lower, solution.boundary, "start'0")
            else:
                assert solution.flow is not None
                value, proof = by_visits(chain, moment, lower, solution.flow, "start'0")
            show(name, f"Limit {game.name} {game.name}.start {moment.function()} {game.terms.rat(value)}", proof)
        starts.append(MomentLimit(moment, value, name))
    with _step("the answer equals the formula"):
        rest = scope.by_cases(lambda case: _conclusion(case, game, derivation, starts))
        lines.append(f"⟨solvable_stochastic solvable'0 start'0, solvable_ends solvable'0 start'0, ({rest})⟩")
    binders = " ".join([*game.parameters, *([] if game.assume == TRUE else ["assumed'0"])])
    body = scope.closed("\n".join(lines))
    return f"fun {binders} => {body}" if binders else body


def _conclusion(scope: ProofContext, game: LeanGame, derivation: Derivation, starts: list[MomentLimit]) -> str:
    """Prove that any condition is possible, and the limit, from the limits of the moments at the start."""
    problem = derivation.solution.problem
    for done in derivation.lemmas:
        learn(scope, game, done.lemma)
    limits = []
    for found in starts[-len(problem.unknowns) :]:
        moment, lower = found.moment, starts[: found.moment.order + 1]
        if game.opening == ZERO or not moment.order:
            limits.append((found.value, found.proof))
        else:
            proof = combined(scope, moment, lower, game.opening, moment.of(game.opening + TOTAL, WEIGHT))
            limits.append((expansion(lower, moment.order, game.opening, {}), proof))
    possible = ""
    if problem.given is not None:
        chance, condition = limits[0]
        nonzero = scope.signed(chance, "nonzero")
        possible = f"And.intro (solvable_possible solvable'0 start'0 {condition} {nonzero}) <| "
        limits = [(value / chance, f"(tends_div {proof} {condition} {nonzero})") for value, proof in limits[1:]]
    value, proof = limits[-1]
    if problem.is_variance and problem.event is None:
        value, proof = value - limits[0][0] ** 2, f"(tends_sub {proof} (tends_square {limits[0][1]}))"
    return f"{possible}tends_congr {proof} (fun _ => rfl) {scope.equal(value, game.tree(derivation.formula))}"
