"""What a simulation shows of itself: the chances of its results, and what was understood of its code."""

from collections.abc import Hashable, Mapping

from chains._display.summaries import assumed, is_quick
from chains._documents.blocks import Block, Line, Strong, TextTable
from chains._documents.names import counted, state_name
from chains._documents.values import shown
from chains._model.answers import answer
from chains._model.model import Model
from chains._numbers.ratio import Scalar
from chains._simulation.running.draw_notes import MergeNote
from chains._simulation.simulation import SimulationSummary

LISTED_RESULTS = 12


def chances_summary(model: Model, labels: Mapping[Hashable, Hashable]) -> list[Block]:
    """Return the blocks that show the chance of each result. `labels` gives the result at each ending."""
    heading = (Strong("Result"), f" of a chain of {counted(len(model.states), 'state')}.")
    if len(set(labels.values())) > LISTED_RESULTS or not is_quick(model.table):
        return [(heading, " Ask for the chance of one with pmf(...).")]
    chances: dict[Hashable, Scalar] = {}
    for number, chance in model.analysis.resting_places().items():
        label = labels[model.states[number]]
        chances[label] = chances.get(label, 0) + chance
    rows: list[list[Line]] = [[state_name(label), shown(answer(chance))] for label, chance in chances.items()]
    return [heading, TextTable(["result", "probability"], rows), *assumed(model)]


def _merge_text(note: MergeNote) -> str:
    groups = f", except for {'; '.join(note.groups)}" if note.groups else ""
    cap = f" A count for one of them matters only up to {note.cap}." if note.cap else ""
    return f"The {note.values} are interchangeable{groups}, so states that only rename them are merged.{cap}"


def reading_summary(reading: SimulationSummary) -> list[Block]:
    if not reading.draws:
        return [f"{reading.name} draws nothing."]
    rows = [[str(draw.line), draw.code, draw.outcomes] for draw in reading.draws]
    state = f"The state is made of {', '.join(reading.variables)}." if reading.variables else "No variable is kept."
    costs = f" Added up along the way: {', '.join(reading.counters)}." if reading.counters else ""
    return [
        f"The draws of {reading.name}:",
        TextTable(["line", "draw", "outcomes"], rows),
        state + costs,
        *([f"To keep it small, {'; '.join(reading.reductions)}."] if reading.reductions else []),
        *map(_merge_text, reading.merged),
    ]
