"""Play many games at once, in floats, as a check that shares nothing with the solvers."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import sympy

from chains._base.errors import ChainError, TooLarge
from chains._base.progress import Progress
from chains._documents.blocks import Line, TextTable
from chains._documents.document import Displayed, Document
from chains._documents.values import shown
from chains._model.arguments import whole
from chains._model.table import Cost, Table
from chains._numbers.convert import to_sympy
from chains._numbers.printing import decimal
from chains._numbers.ratio import Ratio, Scalar
from chains._totals.moments import Moments

MAX_STEPS = 100_000
MAX_GAMES = 100_000_000
FIRST_BATCH, LARGEST_BATCH = 64, 65_536
LARGEST_AMOUNT = 1e140
"""The square of a total must still fit a float."""


def _float(value: Scalar) -> float:
    if type(value) is not Ratio:
        number = int(value.numerator) / int(value.denominator) if abs(value) < 2**1000 else np.inf
    elif (constant := to_sympy(value)).is_number:
        number = float(constant)
    else:
        raise ChainError("A game with symbols cannot be simulated. Give them values with `subs`.")
    if abs(number) > LARGEST_AMOUNT:
        raise TooLarge(f"An amount above {LARGEST_AMOUNT:g} cannot be simulated. Count it in larger units.")
    return number


def _floats(values: list[Scalar]) -> np.ndarray:
    return np.array([_float(value) for value in values])


def _chances(table: Table, moves: np.ndarray) -> np.ndarray:
    """Return the probability of each of these moves, and 0 for the rest."""
    chances = np.zeros(len(table.targets))
    if object in (table.weights.dtype, table.totals.dtype):
        chances[moves] = _floats(table.probabilities(moves))
    else:
        chances[moves] = table.weights[moves] / table.totals[table.sources[moves]]
    return chances


class Playout(NamedTuple):
    """A game that goes on in the `playing` states, for at most `horizon` moves, and then gains its `closing`."""

    table: Table
    cost: Cost
    playing: np.ndarray
    closing: np.ndarray
    horizon: int | None = None


class _Simulator:
    def __init__(self, game: Playout, seed: int | None, max_steps: int) -> None:
        table, cost = game.table, game.cost
        self.random, self.max_steps = np.random.default_rng(seed), max_steps
        self.table, self.playing, self.horizon = table, game.playing, game.horizon
        self.shares = _floats(list(table.start.values()))
        played = table.moves_from(game.playing & table.reachable)
        used, prices = np.unique(cost.codes[played]), np.zeros(len(cost.amounts))
        amounts = [cost.amounts[code] for code in used]
        prices[used] = _floats(amounts)
        self.amounts = prices[cost.codes]
        exact = game.closing.tolist() if game.closing.dtype == object else []
        self.whole = all(type(a) is not Ratio and a.denominator == 1 for a in (*amounts, *exact, cost.opening))
        self.final = (_floats(exact) if exact else game.closing) + _float(cost.opening)
        # Move m of state i owns an interval of [i, i + 1), so one search draws a move for every game.
        running = np.cumsum(_chances(table, played))
        before = np.concatenate(([0], running))[table.offsets[:-1]]
        self.bounds = table.sources + np.minimum(running - before[table.sources], 1)
        last = table.offsets[1:][table.offsets[:-1] < table.offsets[1:]] - 1
        self.bounds[last] = table.sources[last] + 1
        self.span = 1 - len(table) * 2.0**-52  # so that i + a draw never rounds up to i + 1

    def play(self, games: int) -> np.ndarray:
        states = self.random.choice(list(self.table.start), games, p=self.shares / self.shares.sum())
        results, players, totals = np.empty(games), np.arange(games), np.zeros(games)
        for made in range(self.max_steps + 1):
            going = self.playing[states] & (made != self.horizon)
            if not going.all():
                done = np.flatnonzero(~going)
                results[players[done]] = totals[done] + self.final[states[done]]
                players, totals, states = players[going], totals[going], states[going]
                if not len(players):
                    return results
            moves = np.searchsorted(self.bounds, states + self.span * self.random.random(len(states)), "right")
            totals += self.amounts[moves]
            states = self.table.targets[moves]
        raise TooLarge(
            f"A simulated game was still going after max_steps={self.max_steps:,} moves, and cutting it "
            "short would bias the result. Raise `max_steps`, or rely on the exact answers."
        )


def sample(moments: Moments, size: int, seed: Any, max_steps: int = MAX_STEPS) -> np.ndarray:
    moments.infinite()  # which refuses a total that is undefined
    table = moments.analysis.table
    # A trap that keeps charging is worth infinity at once.
    closing = np.select([moments.runaway[1], moments.runaway[-1]], [np.inf, -np.inf], 0.0)
    return sample_of(Playout(table, moments.cost, table.transient, closing), size, seed, max_steps)


def sample_of(game: Playout, size: int, seed: Any, max_steps: int) -> np.ndarray:
    left = size = whole(size, "The number of games", 1, MAX_GAMES)
    if not isinstance(seed, np.random.Generator | None):
        seed = whole(seed, "The seed", 0)
    simulator = _Simulator(game, seed, whole(max_steps, "max_steps", 0))
    batches: list[np.ndarray] = []
    with Progress("Simulating") as progress:
        while left:  # a small first batch finds out cheaply whether games run too long
            batches.append(simulator.play(min(left, LARGEST_BATCH if batches else FIRST_BATCH)))
            left -= len(batches[-1])
            progress.update(f"{size - left:,} of {size:,} games")
    totals = np.concatenate(batches)
    return totals.astype(np.int64) if simulator.whole and np.abs(totals).max() < 2**53 else totals


@dataclass(frozen=True, repr=False)
class Simulation(Displayed):
    """Simulated games beside the exact values. `endless` counts the games whose total ran away.

    >>> from chains import Chain
    >>> flips = Chain.from_matrix([[0.5, 0.5], [0, 1]], start=0).steps()
    >>> run = flips.simulate(10_000, seed=1)
    >>> run.shortest, run.exact_mean, abs(run.mean - 2) < 3 * run.standard_error
    (1, 2, True)
    """

    games: int
    endless: int
    mean: float
    std: float
    standard_error: float
    shortest: float
    longest: float
    exact_mean: sympy.Expr
    exact_std: sympy.Expr
    exact_shortest: sympy.Expr
    exact_longest: sympy.Expr

    def _document(self) -> Document:
        error = self.exact_std.evalf(20) / self.games**0.5
        rows: list[tuple[Line, ...]] = [
            ("mean", f"{self.mean:.6g}", shown(self.exact_mean)),
            ("standard deviation", f"{self.std:.6g}", decimal(self.exact_std, 6)),
            ("standard error", f"{self.standard_error:.3g}", decimal(error, 3)),
            ("shortest", f"{self.shortest:.15g}", shown(self.exact_shortest)),
            ("longest", f"{self.longest:.15g}", shown(self.exact_longest)),
        ]
        endless = [f"{self.endless:,} of the games never end."] if self.endless else []
        return Document([TextTable(("", f"{self.games:,} simulated games", "exact"), rows), *endless])


def summarise(totals: np.ndarray, *exact: sympy.Expr) -> Simulation:
    games, endless = len(totals), int(np.isinf(totals).sum())
    std = np.inf if endless or games == 1 else float(totals.std(ddof=1))
    extremes = (totals.min().item(), totals.max().item())
    return Simulation(games, endless, float(totals.mean()), std, std / games**0.5, *extremes, *exact)
