"""What is left out of the state. It starts from the boldest guess, and only ever grows more careful."""

from collections.abc import Hashable
from typing import Any, NoReturn

from chains._simulation.values.cards import Dealing
from chains._simulation.values.context import restart
from chains._simulation.values.counters import Counting
from chains._simulation.values.domains import Symmetry
from chains._simulation.values.history import Keeping
from chains._simulation.values.merged_cards import MAX_SPLITS


class Accumulation:
    """How one variable that is added to is treated, if it is a number, and if it is a list or a string."""

    def __init__(self, name: str) -> None:
        self.counting, self.keeping = Counting(name), Keeping(name)
        self.may_be_undrawn = True


class Plan:
    """The choices of what to leave out. `identified` has the immutable types that the game compares with `is`.

    `ordered_loops` has the loops, and the functions, that must keep Python's order, and `reordering` the functions
    whose lists may be in an order of our own.
    """

    def __init__(self, symmetry: Symmetry | None = None) -> None:
        self.symmetry = symmetry or Symmetry()
        self.is_stale = False
        self.hides_nothing = False
        self.keeps_dict_order = self.has_reordered_dicts = False
        self.identified: set[type] = set()
        self.ordered_loops: set[Hashable] = set()
        self.reordering: set[Hashable] = set()
        self._growths: dict[Hashable, Accumulation] = {}
        self._dealings: dict[Hashable, Dealing] = {}

    def start_afresh(self) -> None:
        """Forget all that was kept for the sake of a symmetry that has since been given up."""
        hides_nothing, self.symmetry.has_changed = self.hides_nothing, False
        Plan.__init__(self, self.symmetry)
        self.hides_nothing = hides_nothing

    def forget_growths(self) -> None:
        """Forget what was kept of counters and lists because they held a stand-in that is now gone."""
        self._growths = {}

    def growth(self, key: Hashable, name: str) -> Accumulation:
        if key not in self._growths:
            self._growths[key] = Accumulation(name)
        return self._growths[key]

    def dealing(self, key: Any) -> Dealing:
        return self._dealings.setdefault(key, Dealing())

    def may_reorder_dicts(self) -> bool:
        self.has_reordered_dicts = not self.keeps_dict_order
        return self.has_reordered_dicts

    def need_dict_order(self) -> None:
        self.keeps_dict_order = True
        if self.has_reordered_dicts:
            self.has_reordered_dicts = False
            restart()

    def need_order(self, *loops: Hashable) -> NoReturn:
        self.ordered_loops.update(loops)
        restart()

    def reorder_in(self, function: Hashable) -> None:
        if function is not None and function not in self.reordering:
            self.reordering.add(function)
            restart()

    def need_identity(self, kind: type) -> None:
        if kind not in self.identified:
            self.identified.add(kind)
            restart()

    def drop_stand_ins(self) -> bool:
        """Keep every list and string whole and every card apart, and tell whether that changes anything."""
        cut = [growth.keeping for growth in self._growths.values() if not growth.keeping.is_visible]
        for keeping in cut:
            keeping.is_visible = True
        merged = [dealing.classes for dealing in self._dealings.values() if dealing.classes.are_merged]
        for classes in merged:
            classes.splits = MAX_SPLITS + 1
        return bool(cut or merged)
