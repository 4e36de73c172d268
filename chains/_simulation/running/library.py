"""The library functions that are run as they are: those known to draw nothing and to keep no state."""

import bisect
import builtins
import collections
import copy
import fractions
import functools
import heapq
import itertools
import math
import operator
import statistics
from typing import Any

import numpy as np
import sympy

_NAMES = {
    builtins: """abs all any bin bool chr complex dict divmod enumerate filter float format frozenset hex int isinstance
        iter len list map max min next object ord pow print range repr reversed round set slice sorted str sum super
        tuple type zip""",
    bisect: "bisect bisect_left bisect_right insort insort_left insort_right",
    collections: "Counter OrderedDict defaultdict deque",
    copy: "copy deepcopy",
    fractions: "Fraction",
    functools: "partial reduce",
    heapq: "heapify heappop heappush heappushpop heapreplace nlargest nsmallest",
    itertools: """accumulate chain combinations combinations_with_replacement count cycle groupby islice pairwise
        permutations product repeat""",
    operator: "add attrgetter eq floordiv ge gt itemgetter le lt mod mul ne neg sub xor",
    statistics: "mean median mode multimode",
    sympy: "Integer Rational binomial factorial",
    np: """all allclose amax amin any append arange argmax argmin argsort argwhere array array_equal asarray average
        bincount bool_ clip column_stack concatenate copy count_nonzero cumprod cumsum delete diag diff dot eye
        fill_diagonal flatnonzero flip fliplr flipud float64 full full_like hstack insert int8 int16 int32 int64
        intersect1d isclose isin linspace max mean median min nonzero ones ones_like outer prod ravel repeat reshape
        roll rot90 round searchsorted setdiff1d sort stack sum take tile trace transpose uint8 union1d unique vstack
        where zeros zeros_like ndarray""",
}
_PURE = {id(getattr(module, name)) for module, names in _NAMES.items() for name in names.split()}
_PURE |= {id(value) for value in vars(math).values() if callable(value)}


def _ids(*functions: Any) -> frozenset[int]:
    return frozenset(map(id, functions))


ORDER_FREE = _ids(
    *(len, bool, isinstance, type, next, copy.copy, copy.deepcopy, heapq.heappush, bisect.insort_left),
    *(bisect.insort_right, heapq.heappushpop, heapq.heapreplace),
    *(getattr(operator, name) for name in _NAMES[operator].split() if name != "mod"),
)
"""They do not loop over a set or a dict that they are given."""
SYMMETRIC = _ids(sum, min, max, sorted, any, all, set, frozenset, math.prod)
"""Without a key, their result does not depend on the order of plain values."""
SHOWING = _ids(str, repr, format, operator.mod)
SUMMARIES = _ids(abs, all, any, max, min, range, sorted, sum)
"""The commonest, which need no care when they are given ints."""
LEAVE_CARDS = _ids(len, list, tuple, bool, isinstance, type, collections.deque, copy.copy)
EXHAUSTING = _ids(list, tuple, sum, min, max, sorted, set, collections.Counter)
CHANGE_FIRST = _ids(
    *(heapq.heapify, heapq.heappop, heapq.heappush, heapq.heappushpop, heapq.heapreplace),
    *(bisect.insort_left, bisect.insort_right, np.fill_diagonal),
)
CHANGING_METHODS = frozenset(
    {"add", "append", "appendleft", "clear", "discard", "extend", "extendleft", "fill", "insert", "move_to_end"}
    | {"pop", "popitem", "popleft", "put", "remove", "reverse", "rotate", "setdefault", "sort", "subtract", "update"}
    | {"difference_update", "intersection_update", "symmetric_difference_update", "partition", "resize"}
)
STORING_METHODS = frozenset({"append", "appendleft", "insert", "extend", "extendleft"})
"""They do not look at the items that they are given."""
SEARCHING_METHODS = frozenset({"index", "count", "remove"})
WRITING_METHODS = frozenset({"tofile", "dump", "setflags"})
"""They reach outside the game."""
ORDERED_METHODS = frozenset({"popitem", "most_common"})


def is_pure(value: Any) -> bool:
    if isinstance(value, type) and issubclass(value, Exception):
        return value.__module__ == "builtins"
    return id(value) in _PURE or isinstance(value, np.ufunc | operator.itemgetter | operator.attrgetter)


def is_known(module: str) -> bool:
    """Tell whether some of the module's functions can be used."""
    return module.partition(".")[0] in {"random", "secrets", "math", *(known.__name__ for known in _NAMES)}
