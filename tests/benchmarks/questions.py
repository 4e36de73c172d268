"""Time symbols, distributions and lumping beside a yardstick: python tests/benchmarks/questions.py [--qvbs FOLDER]

Times are processor seconds, the best of three, taken in turns in one process after the imports. Answers must be equal.
The folder holds models of the Quantitative Verification Benchmark Set, exported by Storm as NAME-parametric.drn.
"""

import argparse
import gc
import importlib
import math
import tempfile
import time
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import NamedTuple

import solver_tools
import solver_workloads
import stormpy as storm
import sympy
from flint import fmpq, fmpq_mat

import chains
from analytic import catalogue
from chains import Chain

REPEATS = 3
P, Q = sympy.symbols("p q")


class Side(NamedTuple):
    """Only `work` is timed. It is given what `prepare` makes, and `read` puts its answer in a common form."""

    work: Callable
    read: Callable = lambda answer: answer
    prepare: Callable = lambda: None


def point(name):
    return Fraction(sum(map(ord, name)), 2003)


def at_point(answer):
    return Fraction(str(answer.xreplace({s: sympy.Rational(point(s.name)) for s in answer.free_symbols})))


def storm_at_point(answer):
    values = {v: storm.RationalFunctionCoefficient(str(point(v.name))) for v in answer.gather_variables()}
    return Fraction(str(answer.evaluate(values)))


def storm_chance(build, bisimulation, _):
    model, formula = build(), storm.parse_property('P=? [F "goal"]')
    if bisimulation:
        model = storm.transformations.perform_bisimulation(model, formula)
    return storm.model_checking(model, formula, only_initial_states=True).get_value(model.initial_states[0])


def storm_sides(build):
    ways = {"Storm": False, "with bisimulation": True}
    return {name: Side(partial(storm_chance, build, way), storm_at_point) for name, way in ways.items()}


def published(path):
    ours = Side(lambda _: chains.read(path).probability("goal"), at_point)
    return ours, storm_sides(lambda: storm.build_model_from_drn[storm.RationalFunction](path))


RALLY = """dtmc const double p; const double q; const int n = {n};
module rally a: [0..n]; b: [0..n]; s: [0..1];
[] a < n & b < n & s = 0 -> p: (a' = a + 1) + 1 - p: (s' = 1);
[] a < n & b < n & s = 1 -> q: (b' = b + 1) + 1 - q: (s' = 0);
[] a = n | b = n -> true;
endmodule label "goal" = a = n;"""


def rally(n, folder):
    """Only the server can score. A server who loses the rally gives up the serve."""

    def step(state):
        a, b, server = state
        return [((a, b + 1, 1), Q), ((a, b, 0), 1 - Q)] if server else [((a + 1, b, 0), P), ((a, b, 1), 1 - P)]

    def ours(_):
        return Chain.explore((0, 0, 0), step, until=lambda s: n in s[:2]).probability(lambda s: s[0] == n)

    (path := Path(folder, "rally.pm")).write_text(RALLY.format(n=n))
    return Side(ours, at_point), storm_sides(
        lambda: storm.build_model[storm.RationalFunction](storm.parse_prism_program(str(path)))
    )


def chutes():
    """The yardstick is given the matrix, and leaves its answer as two lists of coefficients."""

    def matrices():
        chain = catalogue.load("chutes")()
        number = {state: i for i, state in enumerate(chain.transient)}
        inner, ending = fmpq_mat(len(number), len(number)), fmpq_mat(len(number), 1)
        for state, i in number.items():
            for target, chance, _ in chain.moves(state):
                matrix, j = (inner, number[target]) if target in number else (ending, 0)
                matrix[i, j] += fmpq(chance.p, chance.q)
        return inner, ending

    def by_charpoly(given):
        inner, vector = given
        bottom, series = inner.charpoly().coeffs()[::-1], [0]
        for _ in range(inner.nrows()):
            series.append(vector[0, 0])
            vector = inner * vector
        return [sum(bottom[j] * series[k - j] for j in range(k + 1)) for k in range(len(series))], bottom

    def read(parts):
        top, bottom = (sum(Fraction(str(c)) * point("z") ** k for k, c in enumerate(part)) for part in parts)
        return top / bottom

    ours = Side(lambda chain: chain.pgf(), at_point, lambda: catalogue.load("chutes")())
    return ours, {"FLINT's `charpoly`": Side(by_charpoly, read, matrices)}


def explored(row):
    return solver_tools.Chains().build(solver_workloads.game(row))


def final_value(row, value):
    """The value is that of the state's first coordinate."""
    ours = Side(lambda chain: chain.final(lambda s: s[0]).pmf(value), prepare=partial(explored, row))
    return ours, {"our `probability`": ours._replace(work=lambda chain: chain.probability(lambda s: s[0] == value))}


def lumping(row):
    game, tool = solver_workloads.game(row), solver_tools.Storm(bisimulation=True)
    ours = Side(lambda chain: chain.lump(events=[]), lambda chain: len(chain.states), partial(explored, row))
    peer = Side(
        lambda model: storm.transformations.perform_bisimulation(model, tool.formula),
        lambda model: model.nr_states,
        lambda: tool.model(solver_tools.explore(game), game, storm.RationalFunction),
    )
    return ours, {"Storm's bisimulation": peer}


def timed(side):
    given = side.prepare()
    sympy.core.cache.clear_cache()
    gc.collect()
    began = time.process_time()
    answer = side.work(given)
    return time.process_time() - began, answer


def compare(name, ours, peers):
    best, answers = dict.fromkeys(["chains", *peers], math.inf), set()
    for repeat in range(REPEATS):
        for who, side in {"chains": ours, **peers}.items():
            if not repeat or best[who] < 2:
                seconds, answer = timed(side)
                best[who] = min(best[who], seconds)
                answers |= set() if repeat else {side.read(answer)}
    assert len(answers) == 1, name
    own = best.pop("chains")
    times, leads = ("; ".join(text.format(t, t / own) for t in best.values()) for text in ("{0:.2g}", "{1:.2f}×"))
    print(f"| {name} | {own:.2g} | {'; '.join(peers)} | {times} | {leads} |", flush=True)


def workloads(qvbs, folder):
    models = sorted(Path(qvbs).glob("*-parametric.drn")) if qvbs else []
    return {
        **{f"Reading and solving `{path.stem}`": partial(published, path) for path in models},
        "Side-out rally scoring to 19, in two symbols": partial(rally, 19, folder),
        "The `pgf` of Chutes and Ladders": chutes,
        "The `pmf` of the final score in first to 300": partial(final_value, "lopsided_first_to 300", 250),
        "The `pmf` of the final column of a skew grid of 30×30": partial(final_value, "skew_grid 30", 5),
        "`lump` of first to 316, with 100,000 states": partial(lumping, "first_to 316"),
        "`lump` of a grid with 100,000 states": partial(lumping, "grid 316"),
        "`lump` of fair ruin with 100,000 states": partial(lumping, "fair_ruin 100000"),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--qvbs", metavar="FOLDER")
    parser.add_argument("words", nargs="*", help="time only the rows whose names hold one of these")
    options = parser.parse_args()
    importlib.import_module("scipy.sparse.csgraph")
    print("| Question | chains | Yardstick | Its time | Lead |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, sides in workloads(options.qvbs, folder).items():
            if any(word in name for word in options.words or [""]):
                compare(name, *sides())


if __name__ == "__main__":
    main()
