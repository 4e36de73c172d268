"""The command on a game with choices: its aim, and `chains solve`."""

from argparse import Namespace
from dataclasses import replace
from typing import Any, cast

from analytic._command import records
from analytic._quantity.python_puzzle import PythonPuzzle
from analytic._verdicts.keys import QUESTION_KEYS
from analytic.catalogue._game_puzzle import GamePuzzle, Objective
from chains import ChainError, Document, Game, Rules, Strategy, decimal
from chains._api.access import document_of, layout_of
from chains._documents.axes import save_figure
from chains._documents.names import counted, state_name


def with_aim(puzzle: Rules | PythonPuzzle, options: Namespace) -> Rules | PythonPuzzle:
    """Return the puzzle with the aim that the options state. Without one, its own aim fills in --cost or --event."""
    if "aim" not in options:
        return puzzle
    if not isinstance(puzzle, GamePuzzle):
        if options.aim is not None or options.must_end is not None:
            option = "--aim" if options.aim else "--must-end"
            raise ChainError(f"{option} goes with a game that has choices, and this one has none.")
        return puzzle
    if options.aim is not None:
        _refuse_other_aims(options)
        return replace(puzzle, objective=Objective(options.aim == "max", options.cost, options.event, options.must_end))
    if puzzle.objective and options.must_end is not None:
        puzzle = replace(puzzle, objective=puzzle.objective._replace(must_end=options.must_end))
    if puzzle.objective and options.cost is None and options.event is None and not _other_keys(options):
        options.cost = puzzle.objective.cost
        if getattr(options, "ask", None) in (None, "probability"):
            options.event = puzzle.objective.event
    return puzzle


def _other_keys(options: Namespace) -> list[str]:
    usable = ("ask", "of", "cost", "event", "until")
    return [key for key in QUESTION_KEYS if key not in usable and getattr(options, key, None) is not None]


def _refuse_other_aims(options: Namespace) -> None:
    """Refuse options that would be asked of play that is best for something else, and be mistaken for best values."""
    if keys := _other_keys(options):
        raise ChainError(
            "Best play is found for the steps, a --cost or an --event of the whole game. "
            f"Leave out --{keys[0].replace('_', '-')}."
        )


def solve_game(puzzle: GamePuzzle, at: dict[str, Any], options: Namespace) -> tuple[Document, records.Record]:
    _refuse_other_aims(options)
    if puzzle.objective and (options.cost, options.event) != puzzle.objective[1:3]:
        raise ChainError("That is not the puzzle's own aim, so add --aim max or --aim min.")
    if options.simulate is not None and options.event is not None:
        raise ChainError("--simulate plays for a total, and does not go with --event.")
    game = (puzzle if options.until is None else cast(GamePuzzle, puzzle.until(options.until))).game(**at)
    best = puzzle._best_in(game)
    blocks = list(document_of(best, options.digits).blocks)
    record = {"puzzle": puzzle.title, "parameters": records.parameters(at), "states": len(game.states)}
    if read_as := layout_of(game):
        blocks.append(read_as)
    if options.json:
        record |= {"read_as": read_as or None, **_record(puzzle, best, options.digits)}
    if options.simulate is not None:
        total = best.chain.steps() if options.cost is None else best.chain.total(options.cost)
        run = total.simulate(options.simulate, options.seed)
        blocks += document_of(run).blocks
        record["simulation"] = records.simulation(run)
    _write_files(game, best, options)
    size = "".join(f", {name}={value}" for name, value in at.items())
    return Document(blocks, f"{puzzle.title}{size}: {counted(len(game.states), 'state')}"), record


def _record(puzzle: GamePuzzle, best: Strategy, digits: int) -> records.Record:
    assert puzzle.objective is not None
    maximise, cost, event = puzzle.objective[:3]
    return {
        "aim": "max" if maximise else "min",
        "total": None if event else cost or "steps",
        "event": event,
        "value": records.exact(best.value),
        "decimal": decimal(best.value, digits) if best.value.is_finite else None,
        "policy": [
            {"state": records.state(s), "action": state_name(action), "ties": [*map(state_name, best.ties(s))]}
            for s, action in best.policy.items()
        ],
    }


def _write_files(game: Game, best: Strategy, options: Namespace) -> None:
    if options.output:
        best.write(options.output)
    if options.diagram:
        best.chain.diagram().write(options.diagram)
    if options.save:
        game.write(options.save)
    if options.plot:
        save_figure(best.plot(), options.plot)
