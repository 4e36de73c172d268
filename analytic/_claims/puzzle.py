"""A puzzle, whether Rules, a Python model or a single chain, and what is asked of it."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import sympy

from analytic._family.domain import Domain, argument_names
from analytic._family.family import SECONDS, Family
from chains import Chain, ChainError, Question, Rules, Total
from chains._errors import unknown_name
from chains._exact.convert import to_scalar, to_sympy
from chains._notation.evaluate import whole
from chains._rules.schema import place
from chains._text.names import state_name

STATISTICS = ("mean", "variance", "std", "median", "quantile", "moment", "pmf", "cdf", "probability", "support")
_WITH_ARGUMENT = ("quantile", "moment", "pmf", "cdf")


@dataclass(frozen=True, repr=False)
class Model:
    """A function from whole numbers to a chain, with what Rules carry besides."""

    build: Callable[..., Chain]
    title: str
    source: str = ""
    claims: Sequence[Mapping[str, Any]] = ()

    @property
    def parameters(self) -> dict[str, str]:
        return dict.fromkeys(argument_names(self.build), "integer")

    def __repr__(self) -> str:
        call = ", ".join(f"{name}=..." for name in self.parameters)
        return f"{self.title}: a Python model. Call it as model({call}) for the chain."

    def __call__(self, **parameters: Any) -> Chain:
        for name in parameters.keys() - self.parameters.keys():
            raise unknown_name("parameter", name, self.parameters)
        values = {}
        for name in self.parameters:
            if name not in parameters:
                raise ChainError(f"The parameter {name} needs a value, as in {name}=6.")
            with place(f"The parameter {name}"):
                values[name] = whole(to_scalar(parameters[name]))
                if values[name] < 1:
                    raise ChainError("it must be at least 1")
        return self.build(**values)


Puzzle = Rules | Model


@dataclass(frozen=True)
class Ask:
    """A question in words that fit any puzzle: the keys of a claim, or the options of the command."""

    ask: str = "mean"
    of: Any = None
    cost: str | None = None
    event: Any = None
    given: Any = None
    until: Any = None

    def __post_init__(self) -> None:
        if self.ask not in STATISTICS:
            raise unknown_name("question", self.ask, STATISTICS)
        if (self.of is None) == (self.ask in _WITH_ARGUMENT):
            raise ChainError(f"`of` gives the number for {', '.join(_WITH_ARGUMENT)}, and goes with nothing else.")
        if (self.event is None) == (self.ask == "probability"):
            raise ChainError("`event` names the ending for a probability, and goes with nothing else.")

    def game(self, source: Any) -> Any:
        """Rules or a chain, ended and conditioned as asked."""
        source = source if self.until is None else source.until(_event(source, self.until))
        return source if self.given is None else source.given(_event(source, self.given))

    def total(self, source: Any) -> Any:
        game = self.game(source)
        return game.steps() if self.cost is None else game.total(self.cost)

    def put_to(self, source: Any) -> Any:
        """A chain's answer, or the Question for Rules."""
        if self.ask == "probability":
            game = self.game(source)
            return game.probability(_event(game, self.event))
        number = [] if self.of is None else [to_sympy(to_scalar(self.of))]
        return getattr(self.total(source), self.ask)(
            *(int(k) if self.ask == "moment" and k.is_Integer else k for k in number)
        )

    def total_at(self, puzzle: Puzzle, at: Mapping[str, Any]) -> Total:
        return self.total(puzzle)(**at) if isinstance(puzzle, Rules) else self.total(puzzle(**at))

    def answer(self, puzzle: Puzzle, at: Mapping[str, Any]) -> sympy.Expr:
        return self.put_to(puzzle)(**at) if isinstance(puzzle, Rules) else self.put_to(puzzle(**at))

    def question(self, puzzle: Puzzle, at: Mapping[str, Any]) -> Question:
        if not isinstance(puzzle, Rules):
            raise ChainError("A proof needs Rules, as in a .toml file. For this puzzle, `derive` can verify a formula.")
        return self.put_to(puzzle).subs(**at)

    def family(
        self, puzzle: Puzzle, at: Mapping[str, Any], seconds: float = SECONDS, executor: Executor | None = None
    ) -> Family:
        """The answer as a function of the parameters that `at` leaves open."""
        if self.ask == "support":
            raise ChainError("The support is found at one size: give a value to every parameter.")
        if isinstance(puzzle, Rules):
            return Family.of(self.question(puzzle, at), None, seconds, executor)
        names = open_parameters(puzzle, at)
        domain = Domain.of([*map(sympy.Symbol, names)], (), sympy.true, None)
        return Family(
            lambda *point: self.answer(puzzle, {**at, **dict(zip(names, point, strict=True))}),
            domain,
            seconds,
            executor,
        )

    def __str__(self) -> str:
        subject = "steps" if self.cost is None else self.cost
        text = {
            "probability": f"P({self.event})",
            "pmf": f"P({subject} = {self.of})",
            "cdf": f"P({subject} <= {self.of})",
            "quantile": f"{self.of} quantile of {subject}",
            "moment": f"moment {self.of} of {subject}",
            "mean": f"mean {subject}",
            "median": f"median {subject}",
        }.get(self.ask, f"{self.ask} of {subject}")
        return text + "".join(
            f" {key} {value}" for key in ("until", "given") if (value := getattr(self, key)) is not None
        )


def open_parameters(puzzle: Puzzle, at: Mapping[str, Any]) -> list[str]:
    """The integer parameters that have no value yet."""
    for name in at.keys() - puzzle.parameters.keys():
        raise unknown_name("parameter", name, puzzle.parameters)
    return [name for name, kind in puzzle.parameters.items() if kind == "integer" and name not in at]


def _event(source: Any, event: Any) -> Any:
    """On a chain, text that is no label may be a state's printed name."""
    if isinstance(source, Chain) and isinstance(event, str) and event not in source.labels:
        return next(({state} for state in source.states if state_name(state) == event), event)
    return event
