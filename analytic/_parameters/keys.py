"""A search for a parameter, as the keys of a claim or the options of the command spell it."""

from collections.abc import Mapping
from typing import Any

import sympy

from analytic._parameters.first import First, first
from analytic._parameters.optimum import Optimum, maximum, minimum
from analytic._parameters.roots import Roots, solve_for
from chains import ChainError, Question

_LABELS = {
    "solve_for": "{name} at which {question} is {equals}",
    "first": "first {name} at which {question} is {bound}",
    "maximum": "maximum over {name} of {question}",
    "minimum": "minimum over {name} of {question}",
    "argmax": "{name} that maximises {question}",
    "argmin": "{name} that minimises {question}",
}
"""Each of these keys names the parameter."""
_TARGETS = {"equals": "solve_for", "at_least": "first", "at_most": "first"}
"""Each with the search that it goes with."""

SEARCH_KEYS = (*_LABELS, *_TARGETS, "where")


def search(
    question: Question, keys: Mapping[str, Any], at: Mapping[str, Any], **budget: Any
) -> Roots | Optimum | First:
    kind = _kind(keys)
    options = {key: keys[key] for key in (*_TARGETS, "where") if key in keys}
    find = {"solve_for": solve_for, "first": first, "maximum": maximum, "argmax": maximum}.get(kind, minimum)
    return find(question.subs(**at), keys[kind], **options, **budget)  # type: ignore[operator]


def right_answers(found: Roots | Optimum | First, keys: Mapping[str, Any]) -> tuple[sympy.Expr, ...]:
    """Return what a claim with these keys may say. There are several if roots or optima are, and perhaps none."""
    if isinstance(found, Optimum):
        return (found.value,) if _kind(keys) in ("maximum", "minimum") else found.ties
    return tuple(found) if isinstance(found, Roots) else (sympy.Integer(int(found)),)


def search_label(question: str, keys: Mapping[str, Any]) -> str:
    """Return the name of the search in a few words, given that of its question."""
    bound = f"at least {keys['at_least']}" if "at_least" in keys else f"at most {keys.get('at_most')}"
    text = _LABELS[kind := _kind(keys)].format(
        name=keys[kind], question=question, equals=keys.get("equals"), bound=bound
    )
    return f"{text}, where {keys['where']}" if "where" in keys else text


def _kind(keys: Mapping[str, Any]) -> str:
    kinds = [kind for kind in _LABELS if kind in keys]
    if len(kinds) != 1:
        raise ChainError(f"Name the parameter to be found with just one of {', '.join(_LABELS)}.")
    if stray := [key for key, kind in _TARGETS.items() if key in keys and kind not in kinds]:
        raise ChainError(f"`{stray[0]}` goes with `{_TARGETS[stray[0]]}`.")
    if kinds == ["solve_for"] and "equals" not in keys:
        raise ChainError("`solve_for` needs `equals`, the value that the answer should have.")
    return kinds[0]
