"""The table of the functions that a formula may hold. To add a function, add its row.

The parser, the evaluators, the printers and the checker all read it. Since the checker does, it imports no sympy.
"""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import reduce

from flint import arb, fmpq, fmpz

from chains._base.errors import Undefined
from chains._numbers.arithmetic import floor, limit_bits, rational, remainder, whole
from chains._numbers.ratio import Scalar, balanced_sum

SHORT_SUM = 300
"""Up to this many terms, a ball is found by adding them."""


@dataclass(frozen=True)
class Function:
    """All that is known of one function. A fact that is left out is one that nothing relies on."""

    name: str
    """What a tree calls it."""
    exact: Callable[..., Scalar] | None
    """Its value in rational arithmetic, or None if that is irrational. Whole arguments arrive as ints."""
    _: KW_ONLY
    spellings: tuple[str, ...] = ()
    """The words that a text may use, with the printed one first. A single letter may take a subscript, as in F_n."""
    arity: tuple[int, int] = (1, 1)
    """The least and the greatest number of arguments."""
    whole_from: int | None = None
    """The arguments from this place on must be whole numbers. So it is 0 for a sequence."""
    least: int | None = None
    """There is no value if the first whole argument is below this."""
    bits: Callable[..., float] | None = None
    """About how long the exact value is, so that one past the limit is refused before it is begun."""
    sympy_name: str | None = None
    """The class in sympy that has the same values. Without one, it gets a class that sympy knows nothing about."""
    letter: str | None = None
    """LaTeX prints this with the argument as a subscript. Without one, sympy's printer decides."""
    ball: Callable[..., arb] | None = None
    """An enclosure, from ints for whole arguments and balls for others. Without one, digits need the exact value."""
    is_whole: bool = False
    """Whether every value is an integer."""
    positive_from: int | None = None
    """The value is at least 1 if the first argument is at least this."""
    increasing_from: float | None = None
    """From here up, the value never falls as the first argument grows, nor as one that need not be whole does."""

    @property
    def is_counting(self) -> bool:
        """Tell whether all its arguments are whole numbers."""
        return self.whole_from == 0

    def checked(self, arguments: tuple) -> tuple:
        """Return the arguments with the whole ones as ints. Raise Undefined if the function has no value there."""
        if self.whole_from is None:
            return arguments
        counts = [*map(whole, arguments[self.whole_from :])]
        if self.least is not None and counts[0] < self.least:
            raise Undefined(f"it needs a number from {self.least} up where it has {counts[0]}")
        return *arguments[: self.whole_from], *counts

    def value(self, *arguments: Scalar) -> Scalar:
        """Return the exact value, once the arguments and its length have been checked."""
        assert self.exact
        arguments = self.checked(arguments)
        if self.bits:
            limit_bits(self.bits(*arguments))
        return self.exact(*arguments)


def _binomial(n: int, k: int) -> int:
    if not 0 <= k <= n:
        return 0
    return int(fmpz.bin_uiui(n, k)) if n < 2**62 else math.comb(n, k)


def _binomial_ball(n: int, k: int) -> arb:
    return arb(n + 1).gamma() * arb(k + 1).rgamma() * arb(n - k + 1).rgamma() if 0 <= k <= n else arb(0)


_LAST_HARMONIC = [(0, fmpq(0))]
"""A walk asks for one harmonic number after another. The pair is replaced whole, so threads may share it."""


def _harmonic(n: int, order: int = 1) -> Scalar:
    if order != 1:
        return balanced_sum([fmpq(k) ** -order for k in range(1, n + 1)])
    last, value = _LAST_HARMONIC[0]
    value = sum((fmpq(1, k + 1) for k in range(last, n)), value) if 0 <= n - last <= 4 else fmpq.harmonic(n)
    _LAST_HARMONIC[0] = n, value
    return value


def _harmonic_ball(n: int, order: int = 1) -> arb:
    if n <= SHORT_SUM:  # the zeta function is slow at the high precisions that a value of 0 leads to
        return sum((arb(j) ** -order for j in range(1, n + 1)), arb(0))
    if order == 1:
        return arb(n + 1).digamma() + arb.const_euler()
    return arb(order).zeta() - arb(order).zeta(n + 1)


def _fibonacci(n: int) -> int:
    return int(fmpz.fib_ui(abs(n))) * (-1 if n < 0 and n % 2 == 0 else 1)


def _fibonacci_ball(n: int) -> arb:
    golden = (1 + arb(5).sqrt()) / 2
    return (golden**n - (-1) ** (n % 2) * golden**-n) / arb(5).sqrt()


_ROWS = (
    Function(
        "floor",
        floor,
        spellings=("floor",),
        sympy_name="floor",
        ball=arb.floor,
        is_whole=True,
        increasing_from=-math.inf,
    ),
    Function(
        "ceil",
        lambda x: -floor(-x),
        spellings=("ceil", "ceiling"),
        sympy_name="ceiling",
        ball=arb.ceil,
        is_whole=True,
        increasing_from=-math.inf,
    ),
    Function("mod", remainder, arity=(2, 2)),  # Python's %
    Function(
        "abs", lambda x: abs(rational(x)), spellings=("abs", "Abs"), sympy_name="Abs", ball=abs, increasing_from=0
    ),
    Function(
        "min",
        lambda *xs: min(map(rational, xs)),
        spellings=("min", "Min"),
        arity=(2, 20),
        sympy_name="Min",
        ball=lambda *xs: reduce(arb.min, xs),
        increasing_from=-math.inf,
    ),
    Function(
        "max",
        lambda *xs: max(map(rational, xs)),
        spellings=("max", "Max"),
        arity=(2, 20),
        sympy_name="Max",
        ball=lambda *xs: reduce(arb.max, xs),
        increasing_from=-math.inf,
    ),
    Function("ln", None, spellings=("ln", "log"), sympy_name="log", ball=arb.log, increasing_from=0),
    Function(  # it is 0 unless 0 <= k <= n
        "binomial",
        _binomial,
        spellings=("binomial", "binom", "comb", "C"),
        arity=(2, 2),
        whole_from=0,
        bits=lambda n, k: min(n, min(k, n - k) * n.bit_length()),
        sympy_name="binomial",
        ball=_binomial_ball,
        is_whole=True,
    ),
    Function(
        "factorial",
        lambda n: int(fmpz.fac_ui(n)),
        spellings=("factorial",),
        whole_from=0,
        least=0,
        bits=lambda n: 20 * n,
        sympy_name="factorial",
        ball=lambda n: arb(n + 1).gamma(),
        is_whole=True,
        positive_from=0,
        increasing_from=0,
    ),
    Function(
        "rising",
        lambda x, n: math.prod(x + k for k in range(n)),
        arity=(2, 2),
        whole_from=1,
        least=0,
        bits=lambda x, n: 1000 * n,
        sympy_name="RisingFactorial",
        ball=arb.rising,
    ),
    Function(
        "harmonic",
        _harmonic,
        spellings=("H", "harmonic"),
        arity=(1, 2),
        whole_from=0,
        least=0,
        bits=lambda n, order=1: 16 * n * abs(order),  # more than its length, since it is slow to compute
        sympy_name="harmonic",
        letter="H",
        ball=_harmonic_ball,
        positive_from=1,
        increasing_from=0,
    ),
    Function(
        "fibonacci",
        _fibonacci,
        spellings=("fibonacci", "F"),
        whole_from=0,
        bits=abs,
        sympy_name="fibonacci",
        letter="F",
        ball=_fibonacci_ball,
        is_whole=True,
        positive_from=1,
        increasing_from=0,
    ),
    Function(
        "lucas",
        lambda n: _fibonacci(n - 1) + _fibonacci(n + 1),
        spellings=("lucas", "L"),
        whole_from=0,
        bits=abs,
        sympy_name="lucas",
        letter="L",
        ball=lambda n: _fibonacci_ball(n - 1) + _fibonacci_ball(n + 1),
        is_whole=True,
        positive_from=1,
        increasing_from=1,
    ),
)
FUNCTIONS = {row.name: row for row in _ROWS}
