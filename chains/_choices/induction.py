"""Backward induction through the strongly connected components of a game."""

import numpy as np
import sympy
from flint import fmpq

from chains._base.progress import Progress
from chains._choices.graph import ChoiceGraph
from chains._choices.iteration import GainingLoop, Subgame
from chains._choices.process import DecisionProcess
from chains._numbers.ratio import Scalar
from chains._solvers.matrix import by_row, entries_of, entry_rows, objects, row_offsets

ZERO = fmpq(0)
BATCH = 100
"""Small components with loops are solved together, up to this many states, to share the cost of setting up."""
STRETCH = 2048
"""So many states without loops are solved between two reports of progress."""


class BackwardInduction:
    """A solver that fills in `values` and `policy` at the `open` states, each after all that can follow it.

    `gains` holds what each choice earns at once, times its total. Only the `allowed` choices are weighed, and
    the leader can make sure of leaving the open states by them.
    """

    def __init__(
        self,
        process: DecisionProcess,
        gains: np.ndarray,
        maximises: np.ndarray,
        leader: np.ndarray,
        open_states: np.ndarray,
        allowed: np.ndarray,
    ) -> None:
        self.graph, self.table = process.graph, process.table
        self.gains, self.maximises, self.leader, self.allowed = gains, maximises, leader, allowed
        self.open = open_states.copy()
        self.values: list[Scalar] = [ZERO] * len(self.graph)
        self.policy = process.groups[:-1].copy()
        # A choice that may stay in its state is repeated until it leaves, so only its other moves count.
        stays = self.graph.targets == self.graph.owners[self.graph.choices]
        self._leaving = self.table.totals - by_row(np.add, self.table.weights * stays, self.graph.offsets)
        self._live = open_states[self.graph.targets] & ~stays  # a move to a closed state has its worth in `gains`

    def run(self) -> None:
        graph = self.graph
        looping = np.bincount(graph.component)[graph.component] > 1
        looping[graph.owners[self._leaving == 0]] = True
        order = np.flatnonzero(self.open)
        order = order[np.argsort(graph.component[order], kind="stable")]
        labels, loops = graph.component[order], np.append(np.flatnonzero(looping[order]), len(order))
        begin = 0
        with Progress("Optimising") as progress:
            while begin < len(order):
                next_loop = loops[np.searchsorted(loops, begin)]
                if begin < next_loop:
                    end, solve = min(next_loop, begin + STRETCH), self._back_up
                else:
                    last = labels[min(begin + BATCH, len(order)) - 1]
                    end, solve = np.searchsorted(labels, last, "right"), self._iterate
                    if end - begin > BATCH and labels[begin] != last:
                        end = np.searchsorted(labels, last)
                solve(order[begin:end][self.open[order[begin:end]]])
                begin = end
                progress.update(f"{end:,} of {len(order):,} states")

    def _choices_of(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the allowed choices of these states, and where each state's begin among them."""
        choices, groups = entries_of(self.graph.groups, states)
        kept = self.allowed[choices]
        return choices[kept], row_offsets(entry_rows(groups)[kept], len(states))

    def _back_up(self, states: np.ndarray) -> None:
        """Solve states whose successors are solved before them, by comparing all the choices of each."""
        choices, groups = self._choices_of(states)
        moves, offsets = entries_of(self.graph.offsets, choices)
        live = self._live[moves]
        moves, bounds = moves[live], row_offsets(entry_rows(offsets)[live], len(choices)).tolist()
        weights, targets = self.table.weights[moves].tolist(), self.graph.targets[moves].tolist()
        gains, totals = self.gains[choices].tolist(), self._leaving[choices].tolist()
        values, picked, first = self.values, [], 0
        # This loop is most of the time of a game without loops, so it is written out flat, on local names.
        for state, end, upward in zip(
            states.tolist(), groups[1:].tolist(), self.maximises[states].tolist(), strict=True
        ):
            best, pick = None, first
            for choice in range(first, end):
                worth = gains[choice]
                for move in range(bounds[choice], bounds[choice + 1]):
                    weight = weights[move]
                    term = values[targets[move]] if weight == 1 else values[targets[move]] * weight
                    worth = term + worth if worth else term
                if type(worth) is int:
                    worth = fmpq(worth, totals[choice]) if worth else ZERO
                elif totals[choice] != 1:
                    worth /= totals[choice]
                # The sign of a difference is found in half the time of flint's own comparison.
                if best is None or (worth - best if upward else best - worth).p > 0:
                    best, pick = worth, choice
            values[state], first = best, end
            picked.append(pick)
        self.policy[states] = choices[picked]

    def _iterate(self, states: np.ndarray) -> None:
        while len(states := np.sort(states[self.open[states]])):
            choices, subgame = self._subgame(states)
            try:
                policy, values = subgame.solve()
            except GainingLoop as loop:
                self._gain_for_ever(states[loop.states], choices[loop.policy[loop.states]])
                continue
            self.policy[states] = choices[policy]
            for state, value in zip(states.tolist(), values.tolist(), strict=True):
                self.values[state] = value
            return

    def _subgame(self, states: np.ndarray) -> tuple[np.ndarray, Subgame]:
        choices, groups = self._choices_of(states)
        moves, offsets = entries_of(self.graph.offsets, choices)
        targets, weights = self.graph.targets[moves], self.table.weights[moves]
        places = np.searchsorted(states, targets)
        outside = states[places.clip(max=len(states) - 1)] != targets
        places[outside] = len(states)
        solved = outside & self._live[moves]
        terms = objects([self.values[target] for target in targets[solved].tolist()]) * weights[solved]
        later = by_row(np.add, terms, row_offsets(entry_rows(offsets)[solved], len(choices)))
        graph = ChoiceGraph(np.append(groups, groups[-1]), offsets, places)
        gains, totals = self.gains[choices] + later, self.table.totals[choices]
        return choices, Subgame(graph, weights, totals, gains, self.leader[states], self.maximises[states])

    def _gain_for_ever(self, states: np.ndarray, choices: np.ndarray) -> None:
        """Give an infinite value to whoever can reach the loop, and so go round it at will and still end the game."""
        loop = np.isin(np.arange(len(self.graph)), states)
        found, towards = self.graph.attractor(loop, self.leader, self.allowed & self.open[self.graph.owners])
        towards[states] = choices
        self.policy[found], self.open[found] = towards[found], False
        for state in np.flatnonzero(found).tolist():
            self.values[state] = sympy.oo if self.maximises[state] else -sympy.oo
