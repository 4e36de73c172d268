"""What a whole script, or a function that holds its own trials, converges to."""

from __future__ import annotations

import ast
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from decimal import localcontext
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from chains._base.deadline import OutOfTime
from chains._base.errors import ChainError
from chains._base.limits import limits
from chains._base.quiet import warnings_ignored
from chains._documents.names import printable, quoted
from chains._python.source import as_written
from chains._scripts.class_counters import as_globals
from chains._scripts.counts import Split
from chains._scripts.found import Estimates, pieces_of
from chains._scripts.given import HookedCopier
from chains._scripts.instrument import HOOKS
from chains._scripts.limits import LEAST_TRIALS, RUN, Lack, Limit, Unknown, Unread, is_number
from chains._scripts.modules import Drawn, Exit
from chains._scripts.one_game import as_one_trial, left_out, with_main_inline
from chains._scripts.run import Run
from chains._scripts.samples import Sample
from chains._scripts.summaries import held
from chains._scripts.trials import modest_limits
from chains._simulation.values.context import Refusal

SMALL_GAME = 3000
"""A script whose loop has few turns is first tried as one game with this many states."""


def estimates(script: str | PathLike[str] | Callable[..., Any], /, *args: Any, **kwargs: Any) -> Estimates:
    """Return an Estimate for each number that a simulation prints or returns, and that depends on its draws.

    The trials are not run, so their number does not matter. The rest is run as Python, without its files and plots.

    Args:
        script: The path of a script, or a function that holds the trials.
        args, kwargs: The function's arguments. A script takes `argv` and `inputs`: lists of its arguments and of the
            answers to `input()`.

    >>> import random
    >>> def study(trials):
    ...     both = boys = 0
    ...     for _ in range(trials):
    ...         children = [random.choice("BG") for _ in range(2)]
    ...         boys += "B" in children
    ...         both += children == ["B", "B"]
    ...     print("Two boys, given one:", both / boys)
    >>> estimates(study, 10**6)
    Two boys, given one: 1/3 ≈ 0.3333333 (± 0.00054)
    """
    if callable(script):
        return _with_least(partial(_call, script, args, kwargs))
    if not isinstance(script, str | PathLike) or args or kwargs.keys() - {"argv", "inputs"}:
        raise ChainError(
            'Give a script, as in estimates("sim.py", argv=["500"], inputs=["6"]), or a function with its arguments.'
        )
    if any(not isinstance(words, list | tuple) for words in kwargs.values()):
        raise ChainError('`argv` and `inputs` are lists, as in argv=["500"].')
    try:
        source = Path(script).read_bytes()
    except (OSError, ValueError) as error:
        raise ChainError(f"Cannot read {quoted(str(script))}: {getattr(error, 'strerror', None) or error}.") from None
    return of_source(source, str(script), folder=Path(script).parent, **kwargs)


def of_source(
    source: str | bytes,
    filename: str,
    argv: Sequence[Any] = (),
    inputs: Sequence[Any] = (),
    folder: Path | None = None,
    given: dict[str, Any] | None = None,
) -> Estimates:
    """Return the estimates of a script's text. It may use the `given` names, as a cell uses those of its notebook."""
    try:
        with warnings_ignored():
            statements = as_globals(ast.parse(source, filename).body)
    except (SyntaxError, ValueError) as error:
        problem = printable(str(getattr(error, "msg", error)))
        raise ChainError(f"In line {getattr(error, 'lineno', 1)}: this is not Python 3: {problem}.") from None

    def attempt(statements: list[ast.stmt], least: int) -> Run:
        new_run = partial(Run, [filename, *map(str, argv)], list(map(str, inputs)), folder=folder)
        return _with_games(partial(execute, statements), new_run, least)

    def execute(statements: list[ast.stmt], run: Run) -> None:
        with _running(run):
            namespace, code = run.namespace(), run.code(statements, filename)
            if given:
                copier = HookedCopier(run)
                copier.fill_namespace(code, given)
                namespace = copier.namespace(given)
            run.module = namespace
            exec(code, namespace)
            if run.first_shuffle and not run.experiments:
                raise Drawn(run.first_shuffle)

    try:
        return _found(attempt(statements, LEAST_TRIALS))
    except _Undrawn as drawn:
        first = drawn
    refusal = small = None
    if first.run.has_few_trials:
        with suppress(_Undrawn, ChainError):
            small = attempt(statements, 2)
            if any(one.trials >= LEAST_TRIALS for one in small.experiments):
                return _found(small)
    try:
        if (run := _past_demonstrations(first, statements, attempt)) is not None:
            return _found(run)
    except ChainError as error:  # If a later loop's trials were refused, that says more than the first draw does.
        refusal = error if isinstance(error.__context__, ChainError) else None
    if not first.run.experiments:
        # Drawing begins in the first statement that shuffles, or else in the one that was stopped.
        line = first.run.first_shuffle or first.top_line
        start = next(k for k, node in enumerate(statements) if (node.end_lineno or 0) >= line)
        may_be_trials = first.run.has_few_trials or first.is_long or refusal
        with (
            suppress(_Undrawn, ChainError if may_be_trials else _Undrawn),
            limits(states=SMALL_GAME if may_be_trials else None),
        ):
            return _found(attempt(as_one_trial(statements, start), LEAST_TRIALS))
    if first.run.has_few_trials:
        with suppress(_Undrawn):
            return _found(small or attempt(statements, 2))
    raise refusal or ChainError(str(first))


def _past_demonstrations(drawn: _Undrawn, statements: list[ast.stmt], attempt: Callable[..., Run]) -> Run | None:
    """Return the run without the single games that change nothing else, if that leaves some trials."""
    if (flat := list(with_main_inline(statements))) != statements:
        try:
            return attempt(flat, LEAST_TRIALS)
        except _Undrawn as again:
            drawn = again
    done = -1
    while True:
        k = next((k for k, node in enumerate(flat) if node.lineno <= drawn.top_line <= (node.end_lineno or 0)), done)
        if k <= done or drawn.is_long or (skipped := left_out(flat[k], drawn.run)) is None:
            return None
        flat[done := k] = skipped
        try:
            run = attempt(flat, LEAST_TRIALS)
        except _Undrawn as later:
            drawn = later
        else:
            return run if run.experiments else None


def _with_least(execute: Callable[[Run], None]) -> Estimates:
    for least in (LEAST_TRIALS, 1):
        try:
            return _found(_with_games(execute, partial(Run, [""], []), least))
        except _Undrawn as drawn:
            if least == 1 or not drawn.run.has_few_trials:
                raise ChainError(f"{drawn} For a function that plays one game, use `exactly`.") from None
    raise AssertionError


def _with_games(execute: Callable[[Run], None], new_run: Callable[[int], Run], least: int) -> Run:
    """Return the run or, if the loops that it took for trials turn out to be games, one that takes the outer loops."""
    run, refusal = new_run(least), None
    try:
        execute(run)
    except ChainError as error:
        refusal = error
    if run.may_hold_games:
        (outer := new_run(2)).has_games = True
        with suppress(ChainError, _Undrawn), modest_limits():
            execute(outer)
            return outer
    if refusal:
        raise refusal
    return run


def _call(function: Any, args: tuple, kwargs: dict[str, Any], run: Run) -> None:
    with _running(run):
        copier = HookedCopier(run)
        returned = copier.copy(function)(*copier.copy(args), **copier.copy(kwargs))
        run.last_line = getattr(getattr(function, "__code__", None), "co_firstlineno", 0)
        with suppress(ChainError, AttributeError):
            parts = ast.walk(as_written(function))
            run.last_line = max(n.lineno for n in parts if isinstance(n, ast.Return | ast.Lambda | ast.FunctionDef))
        printed = [piece.value for piece in run.output.printed()]
        if is_number(returned) and run.experiments and not printed:
            returned = Limit.of(returned)  # At some sizes every trial gives the same.
        if returned is not None and not (
            printed and all(any(v is p for p in printed) or isinstance(v, Sample) for v in held(returned))
        ):
            run.output.write(f"{run.see(returned)}\n")


class _Undrawn(Exception):
    """The script draws outside any trials. The statement at its top level that did so is in `top_line`."""

    def __init__(self, run: Run, drawn: Drawn, top_line: int) -> None:
        line, *declined = drawn.args
        loop = "".join(f" The loop in line {at} is not one, since {reason}." for at, reason in declined)
        super().__init__(
            f"In line {line}: it draws outside any loop over trials.{loop} Play each game in one turn of a plain loop, "
            "and add up or append its result."
        )
        self.run, self.top_line, self.is_long = run, top_line, run.has_long_loop


@contextmanager
def _running(run: Run) -> Iterator[None]:
    """Make this the current run, and put whatever goes wrong in the user's terms."""
    token = RUN.set(run)
    try:
        with warnings_ignored(), np.errstate(all="ignore"), localcontext():
            yield
    except Exit:
        pass
    except OutOfTime:
        raise
    except (Drawn, Unread, Refusal, Split, SystemExit, Exception) as error:
        lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if HOOKS in frame.f_globals] or [0]
        if isinstance(error, Drawn):
            raise _Undrawn(run, error, lines[0]) from None
        if isinstance(error, Unread) and run.first_shuffle and not run.experiments and not run.is_one_game:
            raise _Undrawn(run, Drawn(run.first_shuffle), lines[0]) from None
        if isinstance(error, SystemExit) and not error.code:
            return
        if isinstance(error, ChainError):
            raise type(error)(f"In the trials of line {lines[-1]}: {error}") from None
        problem = str(error) if isinstance(error, Unread | Refusal) else f"it raises {type(error).__name__}: {error}"
        if isinstance(error, IndexError) and len(run.argv) == 1 and not run.experiments:
            problem += ". If it needs arguments, give them too"
        raise ChainError(f"In line {lines[-1]}: {printable(problem).rstrip('.')}.") from None
    finally:
        RUN.reset(token)


def _found(run: Run) -> Estimates:
    with _running(run):
        found = Estimates([part for piece in run.output.pieces for part in pieces_of(piece, run)])
    unread = [p for p in run.output.printed() if isinstance(p.value, Unknown) and p.value._lack is Lack.UNREAD]
    if unread and all(estimate.reason for estimate in found):
        raise ChainError(f"In line {unread[0].value._line or unread[0].line}: {unread[0].value._reason}.")
    if not found:
        what = "prints no number that depends on its trials" if run.experiments else "has no trials, or never runs them"
        raise ChainError(f"The script {what}. Print each estimate after the loop.")
    return found
