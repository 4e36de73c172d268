"""Trials that numpy plays all at once. Each step is written again for a single trial, and those are read as a loop."""

from __future__ import annotations

import ast
import copy
import itertools
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np

from chains._python.trees import code
from chains._scripts.itemwise import item_type
from chains._scripts.limits import (
    MANY_TRIALS,
    OVERFLOW,
    RUN,
    SINGLE_TRIALS,
    Limit,
    Results,
    Unknown,
    Unread,
    no_limit,
    unread,
)
from chains._scripts.reach import Scope

_SIZE_AT = {"random": 0, "choice": 1, "geometric": 1, "randint": 2, "integers": 2, "binomial": 2, "uniform": 2}
_SIZE_AT |= {"random_sample": 0, "hypergeometric": 3}
_SIGNS = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**"}
_TESTS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_LOGIC = {"and": "and", "or": "or", "xor": "!="}
_ALONG_ROWS = {"sum": "sum({0})", "mean": "sum({0}) / len({0})", "max": "max({0})", "min": "min({0})"}
_ALONG_ROWS |= {"any": "any({0})", "all": "all({0})", "count_nonzero": "sum([x_ != 0 for x_ in {0}])"}
_ALONG_ROWS |= {"amax": "max({0})", "amin": "min({0})"}
_NUMBERS = itertools.count()
MAX_STEPS = 300
PAIRWISE_WIDTH = 8
"""numpy adds up a row of so many floats in an order of its own."""


@dataclass(frozen=True)
class Step:
    """The variable of this `number` is set to our own `text`, which may read the script's values in `given`.

    A draw has a `stream`, which is the same for those that one generator makes from one seed.
    """

    number: int
    text: str
    given: dict[str, Any] = field(default_factory=dict, compare=False)
    stream: Any = None

    @property
    def name(self) -> str:
        return f"step_{self.number}"


@dataclass(eq=False, repr=False)
class Batch(Results):
    """An array with an item for each trial, or a row of `width` items. It is what the last of the `steps` gives.

    The trials lie along the `axis`. If there is a `mask`, only those in which that variable is true are left. No
    whole number among the items is larger than `bound`.
    """

    steps: tuple[Step, ...]
    trials: int
    width: int | None = None
    axis: int = 0
    is_truth: bool = False
    mask: str | None = None
    bound: float = 1
    shares_items: bool = field(default=False, init=False)

    @property
    def _name(self) -> str:
        return self.steps[-1].name

    def _then(self, text: str, *others: Batch, given: Any = None, **changes: Any) -> Batch:
        if any((other.trials, other.mask) != (self.trials, self.mask) for other in others):
            raise Unread("it combines arrays that hold different trials. Play one game in each turn of a loop")
        steps = sorted({step for batch in (self, *others) for step in batch.steps}, key=lambda step: step.number)
        if len(steps) > MAX_STEPS:
            raise Unread(f"its arrays of trials take more than {MAX_STEPS} steps. Play one game in each turn of a loop")
        if len({step.stream for step in steps} - {None}) > 1 and len(set(seeds := RUN.get().seeds)) < len(seeds):
            raise Unread("it combines arrays that may be drawn from the same seed, and so be alike. Seed just once")
        if changes.get("bound", 0) >= RUN.get().int_bound:
            raise Unread(OVERFLOW)
        return replace(self, steps=(*steps, Step(next(_NUMBERS), text, given or {})), **changes)

    @cached_property
    def results(self) -> Any:
        """Return the Sample of the items or rows."""
        run, line = RUN.get(), RUN.get().line()
        steps = "".join(f"\n  {step.name} = {step.text}" for step in self.steps)
        text = f"if True:\n kept_ = []\n for _ in range({self.trials}):{steps}\n  if {self.mask or True}:"
        node = code(
            f"{text} kept_.append({self._name})", ast.Pass(lineno=line, col_offset=0, end_lineno=line, end_col_offset=0)
        )
        given = {name: value for step in self.steps for name, value in step.given.items()}
        sample = run.see(run.execute(node, Scope(frozenset(), {}, run.namespace() | given), {})["kept_"])
        if isinstance(sample, list):
            return no_limit(SINGLE_TRIALS)
        if not isinstance(sample, Unknown):
            sample.is_array, sample.experiment.draws = True, {step for step in self.steps if step.stream}
        return sample

    def as_list(self) -> Any:
        """Return the results for a library that takes the trials to lie along the first axis."""
        return unread("a table is read whose columns are the trials") if self.axis else self.results

    def along(self, name: str, axis: Any = None) -> Any:
        """Return a summary of each trial's row, or of the whole array, or None if this is neither."""
        if self.width is None or name not in _ALONG_ROWS or (axis is not None and axis % 2 == self.axis):
            return None
        is_truth = name in ("any", "all") or (self.is_truth and name.endswith(("max", "min")))
        bound = self.bound * (self.width if name in ("sum", "count_nonzero") else 1)
        rows = self._then(_ALONG_ROWS[name].format(self._name), width=None, axis=0, is_truth=is_truth, bound=bound)
        return rows if axis is not None else getattr(rows, "sum" if name == "count_nonzero" else name)()

    def _in_rows(self, text: str, axis: int, width: int, terms: int = 1) -> Batch:
        if self.width is None or axis % 2 == self.axis:
            raise Unread("it orders or compares the results of different trials. Play one game in each turn of a loop")
        return self._then(text.format(self._name), width=width, bound=terms * self.bound)

    def astype(self, kind: Any) -> Batch:
        kind = item_type(kind)
        return itemwise("1 * {}" if kind is float else f"{kind.__name__}({{}})", kind is bool, self)

    @property
    def shape(self) -> tuple:
        size = self.trials if self.mask is None else self.results.length
        return (size,) if self.width is None else (self.width, size) if self.axis else (size, self.width)

    def __getitem__(self, index: Any) -> Any:
        if type(index) is Batch and index.is_truth and index.width is None and not self.axis:
            return self._then(self._name, index, mask=f"({self.mask or True} and {index._name})")
        self.shares_items = True
        places = (*(index if type(index) is tuple else (index,)), slice(None))[:2]
        if self.width is None:
            return self.results[index.results if type(index) is Batch else index]
        if not all(isinstance(place, int | slice) for place in places) or places[self.axis] != slice(None):
            return unread("some trials of a table are picked out. Use them all")
        if isinstance(picked := range(self.width)[places[1 - self.axis]], int):
            view = self._then(f"{self._name}[{picked}]", width=None, axis=0)
        else:
            view = self._then(f"[{self._name}[k_] for k_ in {picked!r}]", width=len(picked))
        view.shares_items = True
        return view

    def __setitem__(self, index: Any, value: Any) -> None:
        if type(index) is not Batch or not index.is_truth or type(value) is not int or self.is_truth:
            raise Unread("it changes a part of an array of trials. Use np.where")
        self._become(itemwise("{1} if {0} else {2}", False, index, value, self))

    def _become(self, other: Batch) -> Batch:
        if self.shares_items or type(other) is not Batch:
            raise Unread("it changes an array of trials in place. Make a new array")
        self.__dict__ = dict(vars(other))
        return self

    def sort(self, axis: int = -1) -> None:
        self._become(_sorted(self, axis))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in ("results", "shape"):
            raise AttributeError(name)
        if name in ("sum", "mean", "var", "std", "max", "min", "any", "all", "cumsum"):
            return partial(RUN.get().callable(getattr(np, name)), self)
        if name in ("fill", "resize", "put", "partition"):
            raise Unread("it changes an array of trials in place. Make a new array")
        if name == "size" and self.width is not None:
            return self.shape[0] * self.shape[1]
        if self.width is not None:
            return unread(f"`{name}` of a table of trials is not known")
        return (lambda: replace(self)) if name == "copy" else getattr(self.results, name)

    __index__ = __bool__ = Results.__iter__
    __neg__ = lambda self: self * -1  # noqa: E731
    __abs__ = lambda self: itemwise("abs({})", self.is_truth, self)  # noqa: E731
    __invert__ = lambda self: _logical("not {}", self)  # noqa: E731


def itemwise(template: str, is_truth: bool, *values: Any, bound: float | None = None) -> Any:
    """Return the batch that our template gives for the items in the same places of these batches and numbers."""
    batches = [value for value in values if type(value) is Batch]
    first, texts, given = batches[0], [], {}
    for value in values:
        if isinstance(value, np.ndarray) and value.shape == first.shape and (value == value.flat[0]).all():
            value = value.flat[0]
        if type(value) is Batch and (value.width, value.axis) == (first.width, first.axis):
            texts.append(value._name if first.width is None else f"{value._name}_item")
        elif isinstance(value, int | float | str | np.generic):
            given[name := f"given_{next(_NUMBERS)}"] = value.item() if isinstance(value, np.generic) else value
            texts.append(name)
        else:
            raise Unread("it combines arrays of different shapes. Play one game in each turn of a loop")
    text = template.format(*texts)
    if first.width is not None:
        rows = list(dict.fromkeys(batch._name for batch in batches))
        source = f"zip({', '.join(rows)})" if rows[1:] else rows[0]
        text = f"[{text} for {', '.join(f'{row}_item' for row in rows)} in {source}]"
    bound = 1 if is_truth else max(map(_bound, values)) if bound is None else bound
    return first._then(text, *batches, given=given, is_truth=is_truth, bound=bound)


def _bound(value: Any) -> float:
    """Return the largest size of the finite numbers in a batch, a number or a collection, and at least 1."""
    if type(value) is Batch:
        return value.bound
    if (type(value) is range and value) or (type(value) is np.ndarray and value.size):
        value = [value[0], value[-1]] if type(value) is range else [min(value.flat), max(value.flat)]
    if isinstance(value, list | tuple):
        return max(map(_bound, value), default=1)
    return max(abs(float(value)), 1) if isinstance(value, int | float | np.number) and math.isfinite(value) else 1


def _bound_after(name: str, *values: Any) -> float | None:
    """Return a bound for the result of an operator, or None if it is no larger than the operands."""
    left, right = map(_bound, values)
    if name == "pow":
        return left**right if right * math.log2(left) < 64 else math.inf
    return left * right if name == "mul" else left + right if name in ("add", "sub") else None


def _is_truth(value: Any) -> bool:
    return value.is_truth if type(value) is Batch else np.asarray(value).dtype == bool


def _logical(template: str, *values: Any) -> Batch:
    if not all(map(_is_truth, values)):
        raise Unread("it takes arrays of numbers for truth values. Compare them with something")
    return itemwise(template, True, *values)


def _operator(name: str, is_reflected: bool) -> Callable[[Batch, Any], Any]:
    def method(self: Batch, other: Any) -> Any:
        if isinstance(other, Unknown):
            return other
        if isinstance(other, Limit):
            return getattr(self.results, f"__{'r' * is_reflected}{name}__")(other)
        values = (other, self) if is_reflected else (self, other)
        if name in _LOGIC:
            return _logical(f"{{}} {_LOGIC[name]} {{}}", *values)
        if name in ("add", "mul") and all(map(_is_truth, values)):
            return _logical("{} or {}" if name == "add" else "{} and {}", *values)
        return itemwise(
            f"{{}} {(_SIGNS | _TESTS)[name]} {{}}", name in _TESTS, *values, bound=_bound_after(name, *values)
        )

    return method


for _name in (*_SIGNS, *_TESTS, *_LOGIC):
    setattr(Batch, f"__{_name}__", _operator(_name, False))
for _name in (*_SIGNS, *_LOGIC):
    setattr(Batch, f"__r{_name}__", _operator(_name, True))
    setattr(Batch, f"__i{_name}__", lambda self, other, name=_name: self._become(_operator(name, False)(self, other)))


def _sorted(batch: Batch, axis: int = -1) -> Any:
    return batch._in_rows("sorted({})", axis, batch.width or 0)


def zipped(*batches: Batch) -> Any:
    names = "".join(f"{batch._name}, " for batch in batches)
    return batches[0]._then(f"({names})", *batches).as_list()


def _differences(batch: Batch, axis: int = -1) -> Batch:
    step = "b_ != a_" if batch.is_truth else "b_ - a_"
    return batch._in_rows(f"[{step} for a_, b_ in zip({{0}}, {{0}}[1:])]", axis, (batch.width or 0) - 1, 2)


def _either(template: str) -> Callable[..., Any]:
    return lambda *values: itemwise(template, all(map(_is_truth, values[-2:])), *values)


_OF_BATCH: dict[Any, Callable[..., Any]] = {
    np.where: lambda test, first, second: _either("{1} if {0} else {2}")(test, first, second),
    np.maximum: _either("max({}, {})"),
    np.minimum: _either("min({}, {})"),
    np.logical_and: partial(_logical, "{} and {}"),
    np.logical_or: partial(_logical, "{} or {}"),
    np.logical_not: partial(_logical, "not {}"),
    np.isin: lambda batch, items: reduce(operator.or_, (batch == item for item in np.ravel(items))),
    np.abs: abs,
    abs: abs,
    np.array: replace,
    np.asarray: lambda batch: batch,
    np.diff: _differences,
    np.sort: _sorted,
    len: lambda batch: batch.shape[0],
    zip: zipped,
}


def called(function: Any, args: tuple, kwargs: dict[str, Any], on_results: Callable[..., Any]) -> Any:
    """Call a library's function on batches. If it is no step within each trial, `on_results` is given their results."""
    name, first = getattr(function, "__name__", ""), args[0]
    has_rows = type(first) is Batch and first.width is not None
    if (step := next((step for known, step in _OF_BATCH.items() if known is function), None)) is not None and (
        has_rows or function is not np.sort
    ):
        try:
            return step(*args, **kwargs)
        except (TypeError, AttributeError):
            return unread(f"this use of `{name}` on an array of trials is not known")
    if function is sum and has_rows and first.axis and not args[1:]:
        return first.along("sum", 0)
    if function is np.cumsum and has_rows and (axis := [*args[1:], *kwargs.values()]) in ([0], [1], [-1]):
        sums = first._in_rows(
            f"[sum({{}}[: k_ + 1]) for k_ in range({first.width})]", axis[0], first.width, first.width
        )
        return replace(sums, is_truth=False)
    is_summary = has_rows and getattr(np, name, None) is function and kwargs.keys() <= {"axis"} and not args[2:]
    if is_summary and (found := first.along(name, *args[1:], **kwargs)) is not None:
        return found
    return on_results(function, tuple(v.as_list() if type(v) is Batch else v for v in args), kwargs)


def drawn_at_once(draw: Any, args: tuple, kwargs: dict[str, Any]) -> tuple[tuple[int, ...], Callable[[], Any]]:
    """Return the shape of the array that a draw is asked for, and the function that gives its batch."""
    name, named = getattr(draw, "__name__", ""), dict(kwargs)
    place = 0 if name == "rand" else _SIZE_AT.get(name, len(args))
    size = args if name == "rand" else named.pop("size", named.pop("k", args[place] if args[place:] else ()))
    shape = tuple(np.atleast_1d(size).tolist()) if isinstance(size, int | np.integer | tuple | list) else ()

    def batch() -> Any:
        is_listed, options = name == "choices", args[0] if args else named.get("a", ())
        is_known = (name in ("rand", "choices", *_SIZE_AT)) and len(shape) <= 2
        is_known &= name == "rand" or not args[place + 1 :]
        is_known &= bool(named.pop("replace", True)) and item_type(named.pop("dtype", int)) is not bool
        is_scalar = all(np.ndim(value) == 0 for value in (*args[:place], *named.values()))
        if not is_known or not (is_scalar or is_listed or (name == "choice" and np.ndim(options) <= 1)):
            raise Unread("it draws all its trials at once, in a way that is not known. Play one game in each turn")
        number, axis = next(_NUMBERS), int(shape[0] < min(max(shape), MANY_TRIALS))
        given = {f"draw_{number}": draw} | {f"given_{number}_{k}": value for k, value in enumerate(args[:place])}
        given |= {f"given_{number}_{key}": value for key, value in named.items()}
        words = [*list(given)[1 : 1 + len(args[:place])], *(f"{key}=given_{number}_{key}" for key in named)]
        text, width = f"draw_{number}({', '.join(words)}){'[0]' * is_listed}", shape[1 - axis] if shape[1:] else None
        if name == "choice" and (width or 0) >= PAIRWISE_WIDTH and np.asarray(options).dtype == float:
            text = f"float({text})"  # It then remembers its fraction, and what rounding would tip is refused.
        text = text if width is None else f"[{text} for _ in range({width})]"
        given = copy.deepcopy({**given, f"draw_{number}": None}) | {f"draw_{number}": draw}
        step = Step(number, text, given, (id(getattr(draw, "__self__", None)), len(RUN.get().seeds)))
        bound = _bound([*args[:place], *named.values()])
        if name == "geometric":  # A longer wait than this is too rare for any run to see.
            bound = 40 / float(args[0] if args else named["p"])
        made = Batch((step,), shape[axis], width, axis, name == "choice" and _is_truth(options), bound=bound)
        return made.results.tolist() if is_listed else made

    return shape, batch
