"""What `analytic` may see inside the public classes. None of it is promised to users."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import sympy

from chains._api.chain import Chain
from chains._api.exactly import Result
from chains._api.game import Game
from chains._api.question import Asked, Question, RulesTotal
from chains._api.question import FinitePuzzle as FinitePuzzle
from chains._api.question import Puzzle as Puzzle
from chains._api.question import PuzzleTotal as PuzzleTotal
from chains._api.rules import Rules
from chains._api.statistics import STATISTICS as STATISTICS
from chains._api.statistics import TOTAL_STATISTICS as TOTAL_STATISTICS
from chains._api.total import Total
from chains._api.unbounded import Unbounded
from chains._api.unbounded import lazily as lazily
from chains._documents.blocks import Line
from chains._documents.document import Displayed, Document
from chains._expressions.tree import Expr
from chains._model.model import Model
from chains._model.unreached import among_sizes as among_sizes
from chains._numbers.ratio import Scalar
from chains._rules.measure import Event as Event
from chains._rules.symbolic import SymbolicRules
from chains._rules.view import SympyRules
from chains._rules.written import Written
from chains._totals.reward import Charged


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


def original_of(question: Question) -> Question:
    """Return the question as it was asked, before any rewriting."""
    return question._original or question


def as_plain_question(question: Question, answer: Expr | None = None) -> Question:
    """Return the same question as a statistic of one cost, or the probability of an ending, of rewritten rules."""
    return question._reduced(answer)


def needs_answer(question: Question) -> bool:
    """Tell whether `as_plain_question` has to be given the answer, which a proof must then reach exactly."""
    return question._needs_answer


def is_as_written(question: Question) -> bool:
    """Tell whether the question is about the rules as they stand, with no horizon and no rewriting for a proof."""
    return question._original is None and not question.rules._horizon_phrase()


def question_of(total: RulesTotal, statistic: str, argument: Any = None) -> Question:
    """Return the question of the total's statistic with this name."""
    return total._asked(statistic, argument)


def with_symbol(puzzle: Asked, name: str) -> Asked:
    """Return the puzzle with this name as a real parameter above 0 and at most 1, if it has to know of the name."""
    return puzzle._with_symbol(name)


def assuming(rules: Rules, condition: Expr) -> Rules:
    """Return the rules with this range in place of their own, which it must imply."""
    written = rules._written
    return rules._with(replace(written, game=replace(written.game, assume=condition)), rules._given)


def presuming(rules: Rules, samples: Iterable[Mapping[str, Scalar]]) -> Rules:
    """Return the rules with a plain form that relies on what holds in the games at these parameters."""
    return rules._presuming(samples)


def symbols_in(game: Unbounded) -> tuple[sympy.Symbol, ...]:
    """Return the user's own symbols in the game's moves."""
    return tuple(game._symbols.values())


def lone_cost_of(total: Total) -> Charged | None:
    """Return the one cost that the total adds up, or None if it is anything more."""
    return total._reward.plain


def endings_with(result: Result, value: Any) -> tuple[Hashable, ...] | None:
    """Return the endings at which the simulation returns the value, or None if a counter decides that."""
    return result._endings_with(value)


def layout_of(game: Game) -> str:
    """Return the sentence that says how the game's file was understood, which may be empty."""
    return game._process.naming.read_as


def document_of(shown: Displayed, *options: Any) -> Document:
    """Return what the object shows of itself."""
    return shown._document(*options)
