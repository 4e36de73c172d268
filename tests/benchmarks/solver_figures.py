"""Measurements of this project alone. Each function prepares, and returns the work to be timed."""

import contextlib

import solver_workloads as workloads
from solver_tools import Chains

from chains import ChainError, Rules


def _chain(row):
    return Chains().build(workloads.game(row))


def mean(row):
    return lambda: _chain(row).steps().mean()


def variance_after_mean(row):
    steps = _chain(row).steps()
    steps.mean()
    return steps.variance


def conditioned_mean(row):
    return lambda: _chain(row).given(lambda place: place[0] == 0).steps().mean()


def thousand_means(row):
    tool, game = Chains(), workloads.game(row)
    return lambda: [tool.solve(game) for _ in range(1000)]


def median_and_99_percent(row):
    def work():
        steps = _chain(row).steps()
        return steps.median(), steps.quantile(0.99)

    return work


def million_games(row):
    return lambda: _chain(row).steps().sample(10**6, seed=1)


def _refusal(build):
    def work():
        with contextlib.suppress(ChainError):
            build()
            raise AssertionError("the walk was not refused")

    return work


def refusal(row):
    return _refusal(lambda: _chain(row))


def _walk(dimensions, until):
    names = "xy"[:dimensions]
    moves = [
        {"to": {name: f"{name} {sign} 1"}, "probability": f"1/{2 * dimensions}"} for name in names for sign in "+-"
    ]
    return Rules(start=dict.fromkeys(names, 0), moves=moves, until=until)


def refusal_of_rules(row):
    return _refusal(_walk(int(row.split()[1]), "x == -10^9"))


def mean_of_rules(row):
    rules = _walk(1, f"abs(x) == {int(row.split()[1]) // 2}")
    return lambda: rules().steps().mean()
