"""What `analytic` may see inside the public classes. None of it is promised to users."""

from chains._api.chain import Chain
from chains._api.question import FinitePuzzle as FinitePuzzle
from chains._api.question import Puzzle as Puzzle
from chains._api.question import PuzzleTotal as PuzzleTotal
from chains._api.question import Question
from chains._api.rules import Rules
from chains._api.statistics import STATISTICS as STATISTICS
from chains._api.statistics import TOTAL_STATISTICS as TOTAL_STATISTICS
from chains._api.unbounded import lazily as lazily
from chains._documents.blocks import Line
from chains._expressions.tree import Expr
from chains._model.model import Model
from chains._model.unreached import among_sizes as among_sizes
from chains._rules.measure import Event as Event
from chains._rules.symbolic import SymbolicRules
from chains._rules.view import SympyRules
from chains._rules.written import Written


def model_of(chain: Chain) -> Model:
    """Return the chain's own states and moves, apart from any horizon."""
    return chain._game.base


def timed_model_of(chain: Chain) -> Model:
    """Return the chain's states and moves, with a state for each time if it has a horizon."""
    return chain._model


def written_rules_of(rules: Rules) -> Written:
    """Return the rules as the user wrote them."""
    return rules._written


def plain_rules_of(rules: Rules) -> SymbolicRules:
    """Return the rules with explicit probabilities and no horizon, as inert trees."""
    return rules._inert


def sympy_rules_of(rules: Rules) -> SympyRules:
    """Return the plain rules in sympy, for searching and display."""
    return rules._symbolic


def conditions_of(puzzle: Puzzle) -> tuple[Event, ...]:
    """Return the endings on which the puzzle is conditioned."""
    return puzzle._given


def phrase_of(question: Question) -> Line:
    """Return what is asked, as a noun phrase."""
    return question._phrase()


def as_plain_question(question: Question, answer: Expr | None = None) -> Question:
    """Return the same question as a statistic of one cost, or the probability of an ending, of rewritten rules."""
    return question._reduced(answer)


def needs_answer(question: Question) -> bool:
    """Tell whether `as_plain_question` has to be given the answer, which a proof must then reach exactly."""
    return question._needs_answer
