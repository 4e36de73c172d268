"""`chains solve`: the mean, spread, quantiles and endings of one chain."""

from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any

import sympy

from analytic._command import inputs, records
from analytic._command.choices import solve_game
from analytic._verdicts.keys import read_puzzle, read_total
from analytic.catalogue._game_puzzle import GamePuzzle
from chains import ChainError, Document, Total, decimal
from chains._api.access import document_of, model_of
from chains._base.deadline import OutOfTime, time_limit
from chains._documents.axes import save_figure
from chains._documents.blocks import Block, Line, TextTable
from chains._documents.names import counted, listed, state_name
from chains._documents.values import maths, prose, shown

LEVELS = {"0.5": "median", "0.9": "90% quantile", "0.99": "99% quantile"}
SHOWN_STATES, SHOWN_TRAPS = 12, 3
EXTRA_SECONDS = 10.0
"""Anything but the mean is left out, with a note, if it takes longer than this."""


class _Summary:
    def __init__(self, total: Total, digits: int) -> None:
        self.total, self.chain, self.digits = total, total.chain, digits
        self.left_out: dict[str, str] = {}
        # A cost of both signs has no mean in a game that never ends, but it has a rate.
        self.mean = total.mean() if self.chain.absorbing else self._extra("mean", total.mean)
        self.variance = self._extra("variance", total.variance)
        self.std = None if self.variance is None else total.std()
        self.quantiles = {level: self._extra("quantiles", partial(total.quantile, level)) for level in LEVELS}
        self.support = self._extra("support", total.support)
        self.endings: Mapping = self._extra("endings", self.chain.endings) or {}
        endless = not self.endings and "endings" not in self.left_out
        self.shares: Mapping = (self._extra("long run", self.chain.long_run) if endless else None) or {}
        self.rate = self._extra("long run", total.rate) if endless and total.name != "steps" else None
        self.naming = model_of(self.chain).naming
        ends = set(self.chain.absorbing)
        self.events = {
            name: self.chain.probability(name) for name, states in self.chain.labels.items() if states <= ends
        }

    def _extra(self, name: str, compute: Callable[[], Any]) -> Any:
        try:
            with time_limit(EXTRA_SECONDS):
                return None if name in self.left_out else compute()
        except (ChainError, OutOfTime) as error:
            self.left_out[name] = str(error) or f"Not found within {EXTRA_SECONDS:g} s."
            return None

    def _decimal(self, value: sympy.Expr | None) -> str | None:
        return decimal(value, self.digits) if value is not None and value.is_number else None

    def record(self) -> records.Record:
        moments, chain = {"mean": self.mean, "variance": self.variance, "std": self.std}, self.chain
        return {
            "total": self.total.name,
            "states": len(chain.states),
            **{name: records.exact(value) for name, value in moments.items()},
            "decimals": {name: self._decimal(value) for name, value in moments.items()},
            "quantiles": {level: records.exact(value) for level, value in self.quantiles.items()},
            "support": records.exact(self.support),
            "endings": {records.state(state): records.exact(chance) for state, chance in self.endings.items()},
            "start": {records.state(state): records.exact(chance) for state, chance in chain.start.items()},
            "read_as": self.naming.read_as or None,
            "assumed_endings": [*map(records.state, self.naming.assumed_endings)],
            "long_run": {records.state(state): records.exact(share) for state, share in self.shares.items()},
            "rate": records.exact(self.rate),
            "events": {name: records.exact(chance) for name, chance in self.events.items()},
            "traps": [sorted(map(records.state, trap)) for trap in chain.traps()],
            "assumptions": None if chain.assumptions == sympy.true else records.exact(chain.assumptions),
            "left_out": self.left_out,
        }

    def _rows(self) -> Iterator[tuple[Line, Line]]:
        if self.mean is not None:
            yield "mean", shown(self.mean, self.digits)
        if self.rate is not None:
            yield "long-run rate per move", shown(self.rate, self.digits)
        if self.variance is not None:
            yield "variance", shown(self.variance, self.digits)
        if (std := self._decimal(self.std)) is not None:
            yield "standard deviation", std
        yield from ((LEVELS[level], maths(value)) for level, value in self.quantiles.items() if value is not None)
        if self.support is not None:
            yield "values", str(self.support)
        yield from ((f"P({name})", shown(chance, self.digits)) for name, chance in self.events.items())

    def _by_state(self, values: Mapping, noun: str, heading: str) -> Iterator[Block]:
        if rows := [(state_name(s), shown(p, self.digits)) for s, p in islice(values.items(), SHOWN_STATES)]:
            yield TextTable([noun, heading], rows)
        if len(values) > SHOWN_STATES:
            yield f"... and {len(values) - SHOWN_STATES:,} more {noun}s."

    def blocks(self) -> Iterator[Block]:
        yield TextTable([self.total.name, "exact"], list(self._rows()))
        yield from self._by_state(self.endings, "ending", "probability")
        yield from self._by_state(self.shares, "state", "long-run share")
        if self.naming.read_as:
            yield self.naming.read_as
        if self.naming.assumed_start:
            yield f"The game starts at {listed(self.chain.start)}, the first state listed. Choose another with --start."
        if self.naming.assumed_endings:
            yield f"Taken as endings, since no moves from them are given: {listed(self.naming.assumed_endings)}."
        for trap in self.chain.traps()[:SHOWN_TRAPS] if self.chain.absorbing else ():
            yield f"The game may never end: it can be trapped in {{{listed(sorted(trap, key=state_name))}}}."
        if not self.chain.absorbing:
            yield "No state ends the game. Name one with --until."
        if self.chain.assumptions != sympy.true:
            yield prose("These hold if {}.", self.chain.assumptions)
        yield from (f"No {name}: {note}" for name, note in self.left_out.items())


def solve(options: Namespace) -> tuple[Document, records.Record]:
    decimal(0, options.digits)  # so that too many are refused before the solve
    puzzle = inputs.load(options.puzzle, options)
    if isinstance(puzzle, GamePuzzle):
        return solve_game(puzzle, inputs.parameters_of(options.words, puzzle), options)
    keys = {**inputs.question_keys(options), "event": None}
    puzzle = read_puzzle(puzzle, keys)
    at = inputs.parameters_of(options.words, puzzle)
    total = read_total(puzzle, keys)(**at)
    summary = _Summary(total, options.digits)
    if options.event is not None:
        summary.events[options.event] = puzzle.probability(options.event)(**at)
    blocks = list(summary.blocks())
    record = {"puzzle": puzzle.title, "parameters": records.parameters(at), **summary.record()}
    if options.simulate is not None:
        run = total.simulate(options.simulate, options.seed)
        blocks += document_of(run).blocks
        record["simulation"] = records.simulation(run)
    _write_files(total, options)
    size = "".join(f", {name}={value}" for name, value in at.items())
    title = f"{puzzle.title or options.puzzle}{size}: {counted(len(total.chain.states), 'state')}"
    return Document(blocks, title), record


def _write_files(total: Total, options: Namespace) -> None:
    if options.output:
        total.solution().write(options.output)
    if options.diagram:
        total.chain.diagram().write(options.diagram)
    if options.save:
        total.chain.write(options.save)
    if options.plot:
        save_figure(total.plot(simulate=options.simulate, seed=options.seed), options.plot)
