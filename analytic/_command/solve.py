"""`chains solve`: the mean, spread, quantiles and endings of one chain."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import Any

import sympy

from analytic._claims.puzzle import Ask
from analytic._command import inputs, records
from chains import ChainError, Total, decimal
from chains._progress import OutOfTime, time_limit
from chains._text.document import Block, Document, Line, Table
from chains._text.names import counted, listed, state_name
from chains._text.values import maths, shown

LEVELS = ("0.5", "0.9", "0.99")
SHOWN_ENDINGS = 12
EXTRA_SECONDS = 10.0
"""What the mean does not need is left out, with a note, if it takes longer than this."""


class _Extras:
    def __init__(self) -> None:
        self.notes: dict[str, str] = {}

    def get(self, name: str, compute: Callable[[], Any]) -> Any:
        try:
            with time_limit(EXTRA_SECONDS):
                return None if name in self.notes else compute()
        except (ChainError, OutOfTime) as error:
            self.notes[name] = str(error) or f"Not found within {EXTRA_SECONDS:g} s."
            return None


def solve(options: Namespace) -> tuple[Document, records.Record]:
    puzzle = inputs.load(options.puzzle, options)
    at, _ = inputs.split_words(options.words, puzzle)
    ask = Ask(cost=options.cost, given=options.given, until=options.until)
    total, extras = ask.total_at(puzzle, at), _Extras()
    chain, decimals = total.chain, {}
    values = {"mean": total.mean(), "variance": extras.get("variance", total.variance)}
    values["std"] = None if values["variance"] is None else total.std()
    if options.event is not None:
        values["probability"] = replace(ask, ask="probability", event=options.event).answer(puzzle, at)
    quantiles = {level: extras.get("quantiles", lambda level=level: total.quantile(level)) for level in LEVELS}  # type: ignore[misc]
    support, endings = extras.get("support", total.support), extras.get("endings", chain.endings) or {}
    chances = {name: chain.probability(name) for name in chain.labels if chain.labels[name] <= set(chain.absorbing)}
    for name, value in values.items():
        decimals[name] = decimal(value, options.digits) if value is not None and value.is_number else None
    record = {
        "puzzle": puzzle.title,
        "parameters": records.parameters(at),
        "total": total.name,
        "states": len(chain.states),
        **{name: records.exact(value) for name, value in values.items()},
        "decimals": decimals,
        "quantiles": {level: records.exact(value) for level, value in quantiles.items()},
        "support": records.exact(support),
        "endings": {_full_name(state): records.exact(chance) for state, chance in endings.items()},
        "events": {name: records.exact(chance) for name, chance in chances.items()},
        "traps": [sorted(map(_full_name, trap)) for trap in chain.traps()],
        "assumptions": records.exact(chain.assumptions) if chain.assumptions != sympy.true else None,
        "left_out": extras.notes,
    }
    labels = {"std": "standard deviation", "probability": f"P({options.event})"}
    rows: list[list[Line]] = [
        [labels.get(name, name), decimals[name] if name == "std" and decimals[name] else shown(value, options.digits)]
        for name, value in values.items()
        if value is not None
    ]
    rows += [
        ["median" if q == "0.5" else f"{float(q):.0%} quantile", maths(v)]
        for q, v in quantiles.items()
        if v is not None
    ]
    rows += [["values", str(support)]] * (support is not None)
    rows += [[f"P({name})", shown(chance, options.digits)] for name, chance in chances.items() if name != options.event]
    blocks: list[Block] = [Table([total.name, "exact"], rows), *_endings(total, endings, options.digits)]
    blocks += [("These hold if ", maths(chain.assumptions), ".")] * (chain.assumptions != sympy.true)
    blocks += [f"No {name}: {note}" for name, note in extras.notes.items()]
    if options.simulate is not None:
        run = total.simulate(options.simulate, options.seed)
        blocks += run._document().blocks
        record["simulation"] = {key: str(value) for key, value in vars(run).items() if not key.startswith("exact")}
    _write_files(total, options)
    size = "".join(f", {name}={value}" for name, value in at.items())
    return Document(blocks, f"{puzzle.title or options.puzzle}{size}: {counted(len(chain.states), 'state')}"), record


def _full_name(state: Any) -> str:
    return state if isinstance(state, str) else repr(state) if isinstance(state, tuple) else state_name(state)


def _endings(total: Total, endings: Any, digits: int) -> list[Block]:
    rows = [[state_name(state), shown(chance, digits)] for state, chance in islice(endings.items(), SHOWN_ENDINGS)]
    blocks: list[Block] = [Table(["ending", "probability"], rows)] * bool(rows)
    blocks += [f"... and {len(endings) - SHOWN_ENDINGS:,} more endings."] * (len(endings) > SHOWN_ENDINGS)
    traps = total.chain.traps()
    return blocks + [
        f"The game may never end: it can be trapped in {{{listed(sorted(t, key=state_name))}}}." for t in traps[:3]
    ]


def _write_files(total: Total, options: Namespace) -> None:
    if options.output:
        total.solution().write(options.output)
    if options.diagram:
        total.chain.diagram().write(options.diagram)
    if options.save:
        total.chain.write(options.save)
    if options.plot:
        from chains._pictures.axes import save_figure

        save_figure(total.plot(simulate=options.simulate, seed=options.seed), options.plot)
