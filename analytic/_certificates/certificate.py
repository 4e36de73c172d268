"""The ideas that a user can give to `prove`, or read from a proof."""

from dataclasses import dataclass, fields
from typing import Any

import sympy

from chains._documents.formulas import formula_text


@dataclass(frozen=True, kw_only=True, repr=False)
class Certificate:
    """The ideas of a proof, as text or sympy. `prove` looks for those left out, and checks them all.

    Args:
        value: The answer from each state. A variance takes two, the mean and the second moment. A conditional
            question takes the chance of the condition first, and then its moments times that chance.
        visits: The expected visits to each state, which can stand in for the last value.
        rank: A quantity that some move always lowers.
        invariant: A condition that holds in every state that can occur.

    >>> from analytic import catalogue, prove
    >>> question = catalogue.load("coupon").steps().mean()
    >>> prove(question, certificate=Certificate(value="n*H(n - k)", rank="n - k")).formula.status
    'proved'
    >>> prove(question).certificate
    Certificate(value=['n*H(n - k)'], rank='n - k', invariant='0 <= k <= n')
    """

    value: Any = ()
    visits: Any = None
    rank: Any = None
    invariant: Any = None

    def __repr__(self) -> str:
        def shown(part: Any) -> Any:
            if isinstance(part, list | tuple):
                return [*map(shown, part)]
            return formula_text(part) if isinstance(part, sympy.Basic) else part

        ideas = {field.name: shown(getattr(self, field.name)) for field in fields(self)}
        return f"Certificate({', '.join(f'{name}={part!r}' for name, part in ideas.items() if part not in (None, []))})"
