"""One game of chance, as an absorbing Markov chain with exact answers.

Only the names in `__all__` are public.
"""

from chains._chain import Chain
from chains._errors import ChainError
from chains._files import read
from chains._rules.question import Question
from chains._rules.rules import Rules
from chains._text.numbers import decimal
from chains._total import Total

__all__ = ["Chain", "ChainError", "Question", "Rules", "Total", "decimal", "read"]
