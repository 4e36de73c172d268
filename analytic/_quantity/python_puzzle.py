"""A puzzle whose chains come from a Python function."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from analytic._quantity.where import argument_names
from chains import Chain, ChainError
from chains._api.access import Event, FinitePuzzle
from chains._base.errors import TooLarge, place, refuse_unknown
from chains._base.limits import limits_in_force
from chains._documents.names import state_name
from chains._expressions.meaning import evaluator
from chains._expressions.parameters import by_name
from chains._expressions.parser import read_scalar
from chains._expressions.reading import read_quantity_tree
from chains._numbers.arithmetic import whole
from chains._numbers.convert import to_scalar
from chains._numbers.ratio import Scalar


@dataclass(frozen=True, repr=False)
class PythonPuzzle(FinitePuzzle):
    """A Python puzzle is a catalogue entry that Rules cannot express. It is asked as Rules are, but not proved.

    >>> from analytic import catalogue
    >>> painting = catalogue.load("painting")
    >>> painting(n=4).steps().mean(), painting.steps().mean()(n=5)
    (9, 16)
    """

    build: Callable[..., Chain]
    title: str
    source: str = ""
    claims: Sequence[Mapping[str, Any]] = ()
    _kinds: Mapping[str, str] | None = None
    _declared: frozenset[str] = field(default=frozenset(), kw_only=True)

    @property
    def parameters(self) -> dict[str, str]:
        """Return each parameter's name, with "integer" or "real"."""
        return dict.fromkeys(argument_names(self.build), "integer") if self._kinds is None else dict(self._kinds)

    def __repr__(self) -> str:
        call = ", ".join(f"{name}=..." for name in self.parameters)
        return f"{self.title}: a Python model. Call it as model({call}) for the chain."

    def subs(self, **values: Any) -> PythonPuzzle:
        """Return this puzzle with values for some parameters."""
        kinds = {name: kind for name, kind in self.parameters.items() if name not in values}
        return replace(self, build=partial(self.build, **self._read(values)), claims=(), _kinds=kinds)

    def until(self, event: Any) -> PythonPuzzle:
        """Return this puzzle, ended just where the `event` holds."""
        return self._then(lambda chain: chain.until(event_in(chain, event)))

    def given(self, event: Any) -> PythonPuzzle:
        """Return this puzzle, conditioned on ending where the `event` holds."""
        return self._then(lambda chain: chain.given(event_in(chain, event)))

    def stopped_after(self, t: Any) -> PythonPuzzle:
        """Return this puzzle, ended after `t` moves at the latest: a number, or an expression in the parameters."""
        with place("stopped_after"):
            horizon = self._expression(t)
        return self._around(lambda **at: self(**at).stopped_after(whole(evaluator(horizon)(at))), {})

    def declaring(self, **kinds: str) -> PythonPuzzle:
        """Return this puzzle with more parameters, each "integer" or "real", for a horizon or a question to name."""
        refuse_unknown("kind", kinds.values(), ("integer", "real"))
        if taken := sorted(kinds.keys() & self.parameters):
            raise ChainError(f"The name {taken[0]!r} is already in use. Choose another.")
        return self._around(lambda **at: self(**{name: at[name] for name in at if name not in kinds}), kinds)

    def _around(self, build: Callable[..., Chain], kinds: Mapping[str, str]) -> PythonPuzzle:
        declared = self._declared.union(kinds)
        return PythonPuzzle(build, self.title, self.source, _kinds={**self.parameters, **kinds}, _declared=declared)

    def _then(self, change: Callable[[Chain], Chain]) -> PythonPuzzle:
        return replace(self, build=lambda **at: change(self.build(**at)), claims=(), _kinds=self.parameters)

    def _event(self, event: Any) -> Event:
        return Event(event if isinstance(event, str) else "", event)

    def _quantity(self, f: Any) -> Event:
        """Read text in `state`, such as "abs(state)", as an expression in it, and other text as an event's name."""
        if callable(f):
            return Event("the given function", f)
        if not isinstance(f, str) or not re.search(r"\bstate\b", f):
            return self._event(f)
        value = evaluator(read_quantity_tree(f, ["state"]))
        return Event(f, lambda state: value({"state": _number(state)}))

    def _played(self, values: Sequence[Any], named: Mapping[str, Any]) -> tuple[Chain, Callable[[Event], Any]]:
        chain = self.build(**self._read(by_name(self.parameters, values, named)))
        return chain, lambda event: event_in(chain, event.condition)

    def _read(self, values: Mapping[str, Any]) -> dict[str, Any]:
        refuse_unknown("parameter", values, self.parameters)
        exact = dict(values)
        for name in (name for name in values if self.parameters[name] == "integer"):
            with place(f"The parameter {name}"):
                exact[name] = whole(read_scalar(values[name]))
                if exact[name] < 1:
                    raise ChainError("it must be at least 1")
                if exact[name] > (most := limits_in_force().states) and name not in self._declared:
                    raise TooLarge(
                        f"it is above the limit of {most:,.0f} states. To try it, raise that limit, in a block "
                        "`with chains.limits(states=...)` (--max-states)"
                    )
        return exact


def _number(state: Any) -> Scalar:
    with place(f"The state {state_name(state)}"):
        return to_scalar(state)


def event_in(chain: Chain, event: Any) -> Any:
    """Return the event for this chain. Text that is no label may be a state's printed name."""
    if isinstance(event, str) and event not in chain.labels:
        return next(({state} for state in chain.states if state_name(state) == event), event)
    return event
