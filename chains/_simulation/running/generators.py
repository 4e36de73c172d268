"""Know a draw by the object that is called, whatever its name."""

from __future__ import annotations

import secrets
from collections.abc import Callable
from typing import Any

import numpy as np

from chains._python.origins import GENERATORS, generator_of
from chains._simulation.running import arrays, draws
from chains._simulation.running.draws import Draw, Machine
from chains._simulation.values.context import Unusable


class GeneratorStandIn:
    """The stand-in for all generators of one kind. They have no state here, so it matters not which is used."""

    def __init__(self, table: dict[str, Callable[..., Any]]) -> None:
        for name, function in table.items():
            setattr(self, name, Draw(function))

    def __getattr__(self, name: str) -> Unusable:
        return Unusable(
            f"`{name}` is a continuous or unknown draw. Only draws with countable outcomes can be made exact, such as "
            "randint, choice, shuffle, or random() compared with a threshold"
        )


_PYTHON = GeneratorStandIn(draws.PYTHON)
_NUMPY: dict[type, dict] = {np.random.RandomState: arrays.RANDOM_STATE, np.random.Generator: arrays.GENERATOR}
SOURCES = {kind: _PYTHON if home == "random" else GeneratorStandIn(_NUMPY[kind]) for kind, home in GENERATORS.items()}


def _maker(kind: type) -> Draw:
    def make(m: Machine, *args: Any, **kwargs: Any) -> GeneratorStandIn:
        draws.seed(m, *args, **kwargs)
        return SOURCES[kind]

    return Draw(make)


_FUNCTIONS = {id(kind): _maker(kind) for kind in GENERATORS if kind is not np.random.Generator} | {
    id(np.random.default_rng): _maker(np.random.Generator),
    id(np.random.seed): Draw(draws.seed),
    id(secrets.randbelow): Draw(draws.randrange),
    **dict.fromkeys((id(np.random.ranf), id(np.random.sample)), Draw(arrays.GENERATOR["random"])),
}


def as_draw(value: Any) -> Any:
    """Return what stands for a generator, one of its methods, or a function that makes one. None for anything else."""
    if type(value) in SOURCES:
        return SOURCES[type(value)]
    if callable(value) and (kind := generator_of(value)):
        return getattr(SOURCES[kind], value.__name__)
    return _FUNCTIONS.get(id(value))
