"""An absorbing Markov chain, and the questions that it answers."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from os import PathLike
from typing import TYPE_CHECKING, Any

import sympy

from chains._api.statistics import StepDistribution
from chains._api.total import Total
from chains._base.errors import ChainError, TooLarge, unknown_name
from chains._display.pictures.diagram import Diagram, draw
from chains._display.summaries import chain_summary
from chains._documents.document import Displayed, Document
from chains._files.formats import write_chain
from chains._files.frame import from_matrix
from chains._files.graph import from_graph, to_graph
from chains._model import arguments
from chains._model.answers import answer, matrix_answer
from chains._model.by_state import ByState, Frozen
from chains._model.explore import explore
from chains._model.model import Model
from chains._model.stopped import Stopped, stopped_after
from chains._model.table import Table
from chains._model.unreached import reached_part
from chains._totals.reward import Kind, Observed, Reward

if TYPE_CHECKING:
    import networkx as nx

MAX_FUNDAMENTAL = 1000
_OMITTED: Any = object()


def _itself(state: Any) -> Any:
    return state


def _name_of(f: Any) -> str:
    """Return a label, or a function's own name, for displays."""
    name = f if isinstance(f, str) else getattr(f, "__name__", "")
    return name if name[:1].isalpha() else "value"


class Chain(Displayed, StepDistribution[sympy.Expr]):
    """A game of chance with finitely many states. It is immutable, and every answer is exact.

    An *event* is a function of the state, a single state, a set of states, or the name of a label.
    The examples below play gambler's ruin: from 1 coin, win or lose one at a time until 0 or 3.

    >>> ruin = Chain.explore(1, lambda k: [(k - 1, 0.5), (k + 1, 0.5)], until={0, 3})
    >>> ruin.steps().mean(), ruin.probability(lambda k: k == 3), ruin.endings()
    (2, 1/3, {0: 2/3, 3: 1/3})
    >>> ruin.transient, ruin.visits(), ruin.fundamental_matrix()[1, :]
    ((1, 2), {1: 4/3, 2: 2/3}, Matrix([[2/3, 4/3]]))
    >>> ruin.given(3).steps().mean(), ruin.starting_at(2).probability(3), ruin.until({0, 2}).steps().mean()
    (8/3, 2/3, 1)
    >>> dict(ruin.lump(events=[]).groups), ruin.traps()
    ({1: (1, 2), 0: (0, 3)}, [])
    """

    def __init__(self, model: Model | Stopped) -> None:
        if not isinstance(model, Model | Stopped):
            raise ChainError("Build a chain with Chain.explore, Chain.from_matrix or chains.read.")
        self._game = model
        self._totals: dict[str | None, Total[Chain]] = {}

    def __reduce__(self) -> tuple[type, tuple[Model | Stopped]]:
        return Chain, (self._game,)

    @property
    def _model(self) -> Model:
        return self._game.unrolled

    @property
    def _table(self) -> Table:
        return self._model.table

    @classmethod
    def explore(
        cls,
        start: Any,
        step: Callable[[Any], Iterable[Any]],
        *,
        until: Any = None,
        weights: bool = False,
        max_states: int | None = None,
        opening_costs: Mapping[str, Any] | None = None,
        horizon: int | None = None,
    ) -> Chain:
        """Return the game that begins at `start`, a state or a dict of probabilities, and moves by `step`.

        Args:
            start: A state, or a dict from states to their probabilities.
            step: Yields `(next_state, probability)` or `(next_state, probability, {"cost": amount})`.
            until: The event that ends the game. Without it, the game ends in any state that it cannot leave.
            weights: Whether to scale each state's moves to sum to 1.
            max_states: A larger game is refused. By default, `chains.limits` decides.
            opening_costs: What is charged before the first move.
            horizon: As `stopped_after`, but only the states within reach are explored, so there may be no end to them.

        >>> def roll(state):
        ...     yield "six", 1 / 6
        ...     yield "rolling", 5 / 6, {"misses": 1}
        >>> Chain.explore("rolling", roll, until="six").total("misses").mean()
        5
        """
        if not callable(step):
            raise ChainError("`step` must be a function that yields the moves from a state.")
        moves = None if horizon is None else arguments.whole(horizon, "The horizon", 0)
        walk = partial(explore, start, step, arguments.ending_test(until), weights)
        explored = walk(max_states, horizon=moves)
        arguments.refuse_mistaken_until(until, explored.states)
        model = Model.of(explored, opening_costs=opening_costs)
        return cls(model if moves is None else Stopped.explored(model, moves, lambda most: walk(most).states))

    @classmethod
    def from_matrix(
        cls,
        rows: Any,
        *,
        start: Any,
        states: Sequence[Hashable] | None = None,
        weights: bool = False,
        columns: Mapping[str, str | None] | None = None,
    ) -> Chain:
        """Return the chain whose moves from state i are row i of a matrix. A row of zeros ends the game.

        A data frame's rows and columns are matched by label, its labels are the states, and a state with no row
        ends the game. A frame may also list moves, under from, to and probability or the headings that `columns` gives
        those roles. The matrix may be text, pasted from LaTeX, numpy or R.

        >>> Chain.from_matrix([[0.7, 0.2, 0.1], [0.3, 0.5, 0.2], [0, 0, 1]], start=0).steps().mean()
        70/9
        """
        return cls(from_matrix(rows, start, states, weights, columns))

    @classmethod
    def from_networkx(
        cls,
        graph: nx.Graph,
        start: Any = None,
        *,
        weights: bool = False,
        columns: Mapping[str, str | None] | None = None,
    ) -> Chain:
        """Return the chain of a graph whose edges have a `probability` (or `weight`) and perhaps `costs`.

        If no edge has either, all are equally likely. Nodes may be marked `ending=True`.
        `columns={"probability": name}` names another attribute.

        >>> import networkx as nx
        >>> Chain.from_networkx(nx.cycle_graph(6), start=0).until(3).steps().mean()
        9
        """
        return cls(from_graph(graph, start, weights, columns))

    def to_networkx(self) -> nx.DiGraph:
        """Return the graph that `from_networkx` reads. It is a MultiDiGraph if parallel moves differ in cost."""
        return to_graph(self._model)

    def write(self, path: str | PathLike[str]) -> None:
        """Save the chain as .csv, .tsv, .json or .drn, for `chains.read`."""
        write_chain(self._model, path)

    def diagram(self, max_states: int = 30) -> Diagram:
        """Return a picture of the chain, as SVG, DOT or TikZ.

        An ending is green with a double outline, a trap is red, and a dashed box stands for states left out.

        Args:
            max_states: At most 200. A larger chain loses the states out of reach, is then lumped if that makes it fit,
                and is otherwise abridged to the states nearest the start. The picture and its `notes` say which.
        """
        return draw(self._model, max_states)

    @cached_property
    def states(self) -> tuple[Hashable, ...]:
        """Return every state, in the order met."""
        return tuple(self._model.states)

    @cached_property
    def transient(self) -> tuple[Hashable, ...]:
        """Return the states that neither end the game nor belong to a trap."""
        return self._model.named(self._table.transient)

    @cached_property
    def absorbing(self) -> tuple[Hashable, ...]:
        """Return the states that end the game."""
        return self._model.named(self._table.ended)

    @property
    def start(self) -> ByState:
        """Return the probability of starting in each state."""
        return ByState._of("start", self._game.start())

    @property
    def costs(self) -> tuple[str, ...]:
        """Return the names that `total` takes."""
        return self._game.costs

    @property
    def labels(self) -> Mapping[str, frozenset]:
        """Return the named sets of states, from a file or from the events of Rules."""
        return Frozen(self._model.labels)

    @cached_property
    def groups(self) -> Mapping[Hashable, tuple[Hashable, ...]]:
        """Return, for each state, the original states that `lump` merged into it."""
        return Frozen({state: (self._model.naming.groups or {}).get(state, (state,)) for state in self.states})

    @property
    def assumptions(self) -> sympy.Basic:
        """Return the condition on the symbols under which the answers hold: every move's probability is positive."""
        return self._game.assumptions

    def moves(self, state: Hashable) -> list[tuple[Hashable, sympy.Expr, dict[str, sympy.Expr]]]:
        """Return the moves from a state, as (next state, probability, costs), with identical moves added up."""
        return self._model.moves(state)

    def steps(self) -> Total[Chain]:
        """Return the number of moves in a game."""
        return self._total(None)

    def total(self, cost: str) -> Total[Chain]:
        """Return the sum of a named cost over a game."""
        if not isinstance(cost, str) or cost not in self.costs:
            raise unknown_name("cost", cost, self.costs)
        return self._total(cost)

    def _total(self, name: str | None) -> Total[Chain]:
        return self._totals.get(name) or self._totals.setdefault(name, Total(self, name))

    def final(self, f: Any = _itself) -> Total[Chain]:
        """Return the value of the state in which the game ends. The game must be sure to end.

        Args:
            f: A function or dict from states to numbers, or an event, which counts 1 where it holds.
                By default, the state itself.

        >>> walk = Chain.explore(0, lambda x: [(x - 1, 0.5), (x + 1, 0.5)], horizon=10)
        >>> walk.final(abs).mean(), walk.final().variance()
        (315/128, 10)
        """
        return self._observed("final", f)

    def highest(self, f: Any = _itself) -> Total[Chain]:
        """Return the greatest value among the states met, the first and last included.

        Args:
            f: As for `final`.

        >>> ruin = Chain.explore(3, lambda k: [(k - 1, 0.5), (k + 1, 0.5)], until={0, 10})
        >>> ruin.highest().mean(), ruin.lowest().pmf(3)
        (5281/840, 1/8)
        """
        return self._observed("highest", f)

    def lowest(self, f: Any = _itself) -> Total[Chain]:
        """Return the least value among the states met, the first and last included. See `highest`."""
        return self._observed("lowest", f)

    def _observed(self, kind: Kind, f: Any, name: str | None = None) -> Total[Chain]:
        values = self._game.final_values(f) if kind == "final" else self._game.values(f)
        return Total(self, Reward.of(Observed(kind, values, name or _name_of(f))))

    def long_run(self, f: Any = _OMITTED) -> ByState | sympy.Expr:
        """Return the long-run share of the time in each state, from the start. A game that ends stays where it ended.

        Args:
            f: A function or dict from states to numbers, or an event. Then the answer is its long-run average.

        >>> weather = Chain.from_matrix([[0.9, 0.1], [0.5, 0.5]], states=["sun", "rain"], start="sun")
        >>> weather.long_run(), weather.long_run("rain")
        ({'sun': 5/6, 'rain': 1/6}, 1/6)
        """
        if f is _OMITTED:
            return ByState._of("long-run share", self._game.long_run())
        return answer(self._game.average(f))

    def probability(self, event: Any) -> sympy.Expr:
        """Return the probability that the game ends, and in a state where the event holds."""
        return answer(self._game.probability(reached_part(event, self._game.base.naming)))

    def probabilities(self, event: Any) -> ByState:
        """Return, from every state, the probability of ending where the event holds."""
        goals = self._model.naming.mask(event, self._table.ended)
        return ByState("probability", self.states, self._model.analysis.chances(goals))

    def endings(self) -> ByState:
        """Return the probability of each possible ending. They sum to less than 1 if the game may never end."""
        return ByState._of("probability", self._game.endings())

    def traps(self) -> list[frozenset]:
        """Return the sets of states, within reach of the start, in which the game goes on for ever."""
        return [frozenset(self.states[i] for i in trap) for trap in self._model.analysis.traps()]

    def visits(self) -> ByState:
        """Return the expected number of visits to each transient state, the start included; `oo` in a trap."""
        return ByState._of("expected visits", self._game.visits())

    def fundamental_matrix(self) -> sympy.ImmutableMatrix:
        """Return the inverse of I - Q: expected visits to each of `transient` (columns) from each (rows)."""
        if len(self.transient) > MAX_FUNDAMENTAL:
            raise TooLarge(
                f"The fundamental matrix would have {len(self.transient):,} rows; the limit is "
                f"{MAX_FUNDAMENTAL:,}. `visits()` gives the start's row, and `steps().means()` the row sums."
            )
        return matrix_answer(self._model.analysis.everywhere.inverse())

    def given(self, event: Any) -> Chain:
        """Return the game conditioned on ending where the event holds."""
        return Chain(self._game.given(event))

    def until(self, event: Any) -> Chain:
        """Return the game that ends just where the event holds. Any other ending of this game becomes a trap."""
        return Chain(self._game.until(event))

    def stopped_after(self, t: int) -> Chain:
        """Return the game ended after `t` moves at most. Events, `endings` and `final` see the original states.

        Unless `until` ends the game there, a state that only loops goes on charging its costs.

        >>> weather = Chain.from_matrix([[0.9, 0.1], [0.5, 0.5]], states=["sun", "rain"], start="sun")
        >>> weather.stopped_after(2).endings()
        {'sun': 43/50, 'rain': 7/50}
        """
        return Chain(stopped_after(self._game, arguments.whole(t, "The number of moves", 0)))

    def starting_at(self, state: Any) -> Chain:
        """Return the game from another state, or from a dict of probabilities. Opening costs no longer apply."""
        return Chain(self._game.starting_at(state))

    def until_return(self, state: Hashable = _OMITTED) -> Chain:
        """Return the game from a state, by default the start, until it first comes back there."""
        return Chain(self._game.until_return(self._game.only_start() if state is _OMITTED else state))

    def return_time(self, state: Hashable = _OMITTED) -> Total[Chain]:
        """Return the number of moves from a state, by default the start, until the game first comes back there.

        >>> Chain.from_matrix([[0.9, 0.1], [0.5, 0.5]], start=1).return_time().mean()
        6
        """
        return self.until_return(state).steps()

    def lump(self, by: Any = None, *, costs: Iterable[str] | None = None, events: Iterable[Any] | None = None) -> Chain:
        """Return the smallest chain that gives the same answers. `groups` shows which states merged.

        Args:
            by: Your own grouping, which is checked: a function or dict that names each state's group, or a list of
                groups. A group that has no name goes by that of its first state.
            costs, events: Those to preserve. By default, every cost, ending and label.
        """
        names = self.costs if costs is None else [costs] if isinstance(costs, str) else costs
        kept = [self.total(name).name for name in names]
        return Chain(self._model.lumped(by, kept, events))

    def subs(self, given: Mapping[Any, Any] | None = None, /, **values: Any) -> Chain:
        """Return the chain with values for its symbols. Unlike substituting in an answer, this is right at p = 0 too.

        >>> p = sympy.Symbol("p")
        >>> coin = Chain.from_matrix([[1 - p, p], [0, 1]], start=0)
        >>> coin.steps().mean(), coin.assumptions, coin.subs(p=0.25).steps().median()
        (1/p, (p > 0) & (p < 1), 3)
        """
        if not isinstance(given, Mapping | None):
            raise ChainError("Give values by name, as in subs(p=0.5), or as a dict.")
        return Chain(self._game.subs({**(given or {}), **values}))

    def _document(self) -> Document:
        return chain_summary(self._game)
