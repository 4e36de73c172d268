"""One game of chance, as an absorbing Markov chain with exact answers.

Only the names in `__all__` are public.
"""

from chains._api.chain import Chain
from chains._api.exactly import Result, exactly
from chains._api.game import Game
from chains._api.question import Question, RulesTotal
from chains._api.read import read
from chains._api.rules import Rules
from chains._api.strategy import Comparison, Strategy
from chains._api.total import Total
from chains._api.unbounded import Unbounded
from chains._base.errors import ChainError, TooLarge
from chains._base.limits import limits
from chains._display.pictures.diagram import Diagram
from chains._documents.document import Document
from chains._model.by_state import ByState
from chains._numbers.printing import decimal
from chains._scripts.estimates import estimates
from chains._scripts.found import Estimate
from chains._scripts.magic import load_ipython_extension  # noqa: F401
from chains._totals.simulate import Simulation
from chains._totals.support import Support

__all__ = [
    "ByState",
    "Chain",
    "ChainError",
    "Comparison",
    "Diagram",
    "Document",
    "Estimate",
    "Game",
    "Question",
    "Result",
    "Rules",
    "RulesTotal",
    "Simulation",
    "Strategy",
    "Support",
    "TooLarge",
    "Total",
    "Unbounded",
    "decimal",
    "estimates",
    "exactly",
    "limits",
    "read",
]
