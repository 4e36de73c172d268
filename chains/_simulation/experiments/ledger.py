"""What one attempt has spent, saved and understood."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NoReturn

from chains._base.deadline import OutOfTime, check_time
from chains._simulation.values.context import Refusal

FREE_WORK, FREE_POOL_WORK = 1500, 200_000
"""This much work may be done before any has been saved, and more once hands are dealt. A unit is about an outcome."""
FREE_SHARE = 0.25
"""A last attempt may do this share of its work before it has saved any."""
SETUP_WORK, CHECK_EVERY = 5, 5000
NO_ORDER, UNNAMED = "", "<list>"
"""These are the origins of a collection that has no order at all, and of a list that no variable holds."""

CONVOLVED = "independent sums were convolved"
DEALT = "pools were dealt face by face"
COUNTED = "counters were kept apart from the state"
REUSED = "repeated experiments were solved once"

Rival = Callable[[], bool] | None
"""This tells whether the machine finds the game small, as it may by forgetting what is kept here."""


class Unsolved(Exception):
    """The game is not of a kind that is solved here."""


class OverBudget(Unsolved):
    """The game might be solved here, with more work."""


class Endless(Unsolved):
    """A counter has no bound, and is not just returned."""


class Refined(Unsolved):
    """Something was left out that the game reads. The ledger now says so, and the game must be solved again."""


class Ledger:
    """An account of work. `saved` estimates the moves that following every draw would have taken besides.

    A thrifty attempt spends little more than it saves. `doubts_numpy` tells that something was done which would go
    otherwise if a value were one of numpy's. Until the `rival` has been asked, many hands are only sampled. That shows
    cheaply what the game reads of them, and whether they are too many.

    Of a drawn value, only as much is kept as the game is known to read. `ordered` names the variables whose lists keep
    their order, `classes` has what tells each face from others, and `cuts` has the thresholds of each `random()`.
    """

    def __init__(self, most_work: float, most_outcomes: float, is_thrifty: bool, rival: Rival = None) -> None:
        self.most_work, self.most_outcomes, self.is_thrifty, self.rival = most_work, most_outcomes, is_thrifty, rival
        self.work = self.saved = self.draws = 0
        self.has_numpy = self.doubts_numpy = self.has_waits = self.has_sampled = False
        self.reductions: dict[str, None] = {}
        self.remarks: list[str] = []
        self.notes: dict[tuple[int, str], dict[str, None]] = {}
        self.ordered: set[str] = set()
        self.classes: dict[Hashable, tuple] = {}
        self.cuts: dict[str, set[Any]] = {}
        self.interned: dict[Hashable, Any] = {}
        self._next_check, self._free_work = 0.0, FREE_WORK if is_thrifty else most_work * FREE_SHARE

    def need_order(self, origin: str) -> NoReturn:
        if origin == NO_ORDER or origin in self.ordered:
            raise Unsolved
        self.ordered.add(origin)
        raise Refined

    def need_savings(self) -> None:
        if self.is_thrifty and not self.reductions:
            raise OverBudget

    def ask_rival(self) -> None:
        """Leave the game to the machine if that finds it small. Otherwise, discard whatever came of samples."""
        rival, self.rival = self.rival, None
        if rival is not None and rival():
            raise OverBudget
        if self.has_sampled:
            self.has_sampled = False
            raise Refined

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > self._next_check:
            check_time()
            allowed = min(self._free_work + self.saved, self.most_work)
            if self.work > allowed:
                raise OverBudget
            self._next_check = min(allowed, self.work + CHECK_EVERY)

    def hold(self, outcomes: int) -> None:
        """Give up if a law would have too many outcomes."""
        if outcomes > self.most_outcomes:
            raise Unsolved

    def save(self, moves: int, reduction: str) -> None:
        if moves > 0:
            self.saved += min(moves, 10**9)
            self.reductions[reduction] = None
            if reduction == DEALT:
                self._free_work = max(self._free_work, FREE_POOL_WORK)


LEDGER: ContextVar[Ledger] = ContextVar("ledger")


@contextmanager
def attempt(ledger: Ledger) -> Iterator[None]:
    """Make this the current ledger, and turn whatever goes wrong into `Unsolved`."""
    token = LEDGER.set(ledger)
    try:
        yield
    except (OutOfTime, Unsolved):
        raise
    except (Exception, Refusal) as error:
        raise Unsolved from error
    finally:
        LEDGER.reset(token)


class Experiments:
    """The results of one experiment, by its inputs."""

    def __init__(self) -> None:
        self._solved: dict[Hashable, tuple[Any, int, int] | None] = {}

    def result(self, inputs: Hashable, solve: Callable[[], Any]) -> Any:
        ledger = LEDGER.get()
        if (known := self._solved.get(inputs)) is not None:
            ledger.draws += known[2]
            ledger.save(known[1], REUSED)
            return known[0]
        if inputs in self._solved:
            raise Unsolved  # It calls itself with the same inputs.
        self._solved[inputs] = None
        ledger.spend(SETUP_WORK)
        work, saved, draws = ledger.work, ledger.saved, ledger.draws
        result = solve()
        draws = min(ledger.draws - draws, 2)
        self._solved[inputs] = result, ledger.saved - saved + (ledger.work - work) * (draws > 1), draws
        return result
