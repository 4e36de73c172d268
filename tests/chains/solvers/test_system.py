"""Every method, both forced and chosen, against a plain dense solve."""

import itertools
import pickle
import random
import sys
from contextlib import suppress
from fractions import Fraction

import numpy as np
import pytest
import sympy
from flint import fmpq, fmpq_mat
from hypothesis import given, settings
from hypothesis import strategies as st

from chains import Chain
from chains._numbers.ratio import Ratio, variable
from chains._solvers import (
    block,
    choose,
    eliminate,
    feedback_set,
    floats,
    quotient,
    refinement,
    rounding,
    system,
    vector,
)
from chains._solvers.matrix import Matrix, by_row, objects, packed
from chains._solvers.method import Method, MethodFailed
from chains._solvers.system import System

P, Q = sympy.symbols("p q")
EVERY_SYMBOL = (variable(P) + variable(Q)).top.context()
seeds = st.integers(0, 10**6)
heights = st.sampled_from([9, 2**30, 2**49, 2**70])


def build(size, edges, exits):
    """From edges (row, column, weight), and the weight with which some rows leave."""
    totals = [exits.get(i, 0) for i in range(size)]
    for i, _, weight in edges:
        totals[i] += weight
    rows, columns = (np.array([edge[k] for edge in edges], np.int64) for k in (0, 1))
    return Matrix.assemble(packed(totals), rows, columns, packed([edge[2] for edge in edges]))


def weighed(rng, size, pairs, leaving, height=9):
    edges = [(i, j, rng.randint(1, height)) for i, j in pairs if 0 <= j < size]
    return build(size, edges, {i: rng.randint(1, height) for i in leaving})


def band(rng, size, steps, height=9):
    pairs = [(i, i + step) for i in range(size) for step in steps]
    return weighed(rng, size, pairs, {i for i, j in pairs if not 0 <= j < size}, height)


def path(rng, height=9):
    return band(rng, 40, (-1, 0, 1), height)


def triangle(rng, height=9):
    return band(rng, 40, (0, 1, 2, 3), height)


def ribbon(rng, height=9):
    return band(rng, 50, (-2, -1, 1, 3), height)


def tangle(rng, height=9, size=30):
    pairs = [(i, j) for i in range(size) for j in ((i + 1) % size, *rng.sample(range(size), 3))]
    return weighed(rng, size, pairs, range(0, size, 5), height)


def lattice(rng, height=9):
    """Without cycles, in layers of six, with moves that skip a layer."""
    pairs = [(i, 6 * (i // 6 + rng.choice([1, 1, 2])) + rng.randrange(6)) for i in range(120) for _ in range(2)]
    edges = [(i, j, rng.randint(1, 3)) for i, j in pairs if j < 120]
    inside = [sum(weight for row, _, weight in edges if row == i) for i in range(120)]
    return build(120, edges, {i: rng.choice([6, 8, min(height, 999)]) - inside[i] for i in range(120)})


def terraces(rng, height=9):
    """Without cycles, in ten layers of twelve that come in order."""
    edges = [(i, 12 * (i // 12 + 1) + k, rng.randint(1, 2)) for i in range(108) for k in (i % 12, rng.randrange(12))]
    inside = [sum(weight for row, _, weight in edges if row == i) for i in range(120)]
    return build(120, edges, {i: rng.choice([4, 6]) - inside[i] for i in range(120)})


def folded(rng, height=9):
    """A path, numbered outward from some place on it."""
    line, middle, side = path(rng, height), rng.randrange(40), rng.choice([-0.1, 0.1])
    order = np.argsort(np.abs(np.arange(40) - middle + side))
    number = np.argsort(order)
    return Matrix.assemble(line.diagonal[order], number[line.rows], number[line.columns], line.weights)


def islands(rng, height=9):
    """Components of many sizes, each leading to earlier ones."""
    pairs, first = [], 0
    for size in rng.choices([1, 1, 2, 5, 9], k=14):
        pairs += [(first + i, first + (i + 1) % size) for i in range(size)]
        pairs += [(first + rng.randrange(size), first - rng.randint(1, 3)) for _ in range(2)] + [(first, first - 1)]
        first += size
    return weighed(rng, first, pairs, [0], height)


def restarts(rng, height=9):
    """Onward moves, and moves back to up to three hubs. The rows come in any order."""
    hubs, number = [0, *rng.sample(range(30), rng.randrange(3))], rng.sample(range(30), 30)
    pairs = [(i, j) for i in range(30) for j in (i, i + 1, i + rng.randint(1, 5), rng.choice(hubs)) if j < 30]
    return weighed(rng, 30, [(number[i], number[j]) for i, j in pairs], [number[29]], height)


def mirror_images(rng, height=9):
    """Three copies of one tangle, between which the moves cross, with rows scaled unalike."""
    base, scales = tangle(rng, height, 12), [rng.choice([1, 2, 3, 8]) for _ in range(36)]
    entries = list(zip(base.rows.tolist(), base.columns.tolist(), base.weights.tolist(), strict=True))
    edges = [
        (3 * i + copy, 3 * j + rng.randrange(3), weight * scales[3 * i + copy])
        for i, j, weight in entries
        for copy in range(3)
    ]
    exits = base.times(np.ones(12, object)).tolist()
    return build(36, edges, {i: exits[i // 3] * scales[i] for i in range(36)})


def leaky(rng, height=9):
    """One or two tangles, which are left once in 10**25 steps: beyond floats."""
    count, size = rng.randint(1, 2), 24
    edges = [
        (first + i, first + j, rng.randint(1, 9) * 10**25)
        for first in range(0, count * size, size)
        for i in range(size)
        for j in ((i + 1) % size, *rng.sample(range(size), 4))
    ]
    return build(count * size, [*edges, (0, count * size - 1, 1), (count * size - 1, 1, 2)], {3: 1})


def fractional(rng, height=9):
    """With fractions as entries, as a generating function's system has."""
    whole = rng.choice([path, tangle, triangle])(rng)
    scales = objects([fmpq(1, rng.randint(1, 12)) for _ in range(len(whole))])
    return Matrix(whole.diagonal * scales, whole.offsets, whole.columns, whole.weights * scales[whole.rows])


SHAPES = [
    path,
    folded,
    triangle,
    lattice,
    terraces,
    ribbon,
    tangle,
    islands,
    restarts,
    mirror_images,
    leaky,
    fractional,
]


def dense(matrix):
    entries = fmpq_mat(len(matrix), len(matrix))
    for i, entry in enumerate(matrix.diagonal.tolist()):
        entries[i, i] = entry
    for i, j, weight in zip(matrix.rows.tolist(), matrix.columns.tolist(), matrix.weights.tolist(), strict=True):
        entries[i, j] = -weight
    return entries


def plain(matrix, side, transposed=False):
    entries = dense(matrix).transpose() if transposed else dense(matrix)
    return entries.solve(fmpq_mat(len(matrix), 1, list(side))).entries()


def some_side(rng, matrix):
    size = len(matrix)
    return rng.choice(
        [
            lambda: matrix.diagonal,
            lambda: packed([rng.randint(-5, 5) for _ in range(size)]),
            lambda: packed([rng.randint(-(2**51), 2**51) for _ in range(size)]),
            lambda: packed([rng.getrandbits(300) - 2**299 for _ in range(size)]),
            lambda: packed([6 * int(i == size // 2) for i in range(size)]),
            lambda: packed([fmpq(rng.randint(-9, 9), rng.randint(1, 9)) for _ in range(size)]),
            lambda: packed([fmpq(rng.getrandbits(700), 3**400 * rng.randint(1, 9)) for _ in range(size)]),
            lambda: packed([0] * size),
        ]
    )()


def some_start(rng, size):
    if rng.random() < 0.6:
        return {rng.randrange(size): rng.choice([1, fmpq(3**500, 7**300)])}
    return {i: fmpq(rng.randint(1, 5), 17) for i in rng.sample(range(size), 3)}


def agrees(matrix, rng, solver=None, questions=4):
    """Ask one System several questions in any order, so that what it has kept is tested too."""
    solver = solver or System(matrix)
    start = some_start(rng, len(matrix))
    for _ in range(questions):
        side, question = some_side(rng, matrix), rng.choice(["value", "value", "values", "row"])
        if question == "row":
            assert solver.row(start) == plain(matrix, [start.get(i, 0) for i in range(len(matrix))], True)
            continue
        expected = plain(matrix, side.tolist())
        if question == "values":
            assert solver.values(side) == expected
        assert solver.value(start, side) == sum(share * expected[i] for i, share in start.items())


@pytest.fixture
def small(monkeypatch):
    """Lower the thresholds, to test the choice itself, and how one method falls back on the next."""
    lowered = {"TINY": 2, "LAYERED_SIZE": 100, "DENSE_SIZE": 4, "MERGE_SIZE": 8, "LONG_BAND": 20, "ROWS_PER_WIDTH": 4}
    for name, value in lowered.items():
        monkeypatch.setattr(choose, name, value)
    monkeypatch.setattr(system, "LONG_BITS", 40)
    monkeypatch.setattr(block, "DENSE_SIZE", 4)
    monkeypatch.setattr(block, "DENSE_SHARE", 1)
    monkeypatch.setattr(refinement, "CHECKED_AT_ONCE", 7)
    return monkeypatch


def watch(monkeypatch, owner, name):
    """The list of what that function returns from now on."""
    results, function = [], getattr(owner, name)

    def watched(*arguments):
        results.append(function(*arguments))
        return results[-1]

    monkeypatch.setattr(owner, name, watched)
    return results


@pytest.mark.parametrize("shape", SHAPES)
@settings(max_examples=15)
@given(seeds, heights)
def test_any_questions_with_large_methods(small, shape, seed, height):
    rng = random.Random(seed)
    agrees(shape(rng, height), rng)


@pytest.mark.parametrize("shape", SHAPES)
@settings(max_examples=4)
@given(seeds)
def test_any_questions_with_the_real_thresholds(shape, seed):
    rng = random.Random(seed)
    agrees(shape(rng), rng)


def halving(n):
    """A walk that halves its distance to either end, so that its expected visits are short fractions."""
    pairs = [(z - 1, to - 1) for z in range(1, 2 * n) for to in (z // 2, (z + 2 * n + 1) // 2)]
    return build(2 * n - 1, [(i, j, 1) for i, j in pairs if 0 <= j < 2 * n - 1], {0: 1, 2 * n - 2: 1})


def countdown(rng, height=9):
    """Every move is sure, so the values are short."""
    return weighed(rng, 40, [(i, i + rng.randint(1, 3)) for i in range(37)], range(37, 40), height)


SUITED = {
    Method.QUOTIENT: [mirror_images],
    Method.MACHINE_LAYERS: [terraces],
    Method.LAYERS: [lattice, terraces],
    Method.VISITS: [tangle],
    Method.ROUNDED_VISITS: [],
    Method.TRIDIAGONAL: [path, folded],
    Method.TRIANGULAR_BAND: [triangle],
    Method.CYCLIC_REDUCTION: [ribbon],
    Method.PENCIL: [],
    Method.FACTORED: [],
    Method.COMPONENTS: [islands],
    Method.ONE_BLOCK: [tangle, leaky],
    Method.SHORT_VALUES: [countdown],
    Method.FEEDBACK_SET: [restarts, triangle, tangle, islands],
    Method.DENSE: [tangle],
    Method.REFINEMENT: [tangle],
    Method.SPARSE_LU: [tangle],
    Method.DENSE_CORE: [tangle],
    Method.BICGSTAB: [tangle],
    Method.METASTABLE: [leaky],
    Method.ELIMINATION: [leaky, ribbon],
}


@pytest.mark.parametrize(("method", "shape"), [(method, shape) for method in Method for shape in SUITED[method]])
@settings(max_examples=8)
@given(seeds, heights)
def test_each_method_gives_the_answer(method, shape, seed, height):
    rng = random.Random(seed)
    matrix, row = shape(rng, height), rng.randrange(10)
    assert System(matrix, method).value({row: 1}, matrix.diagonal) == plain(matrix, matrix.diagonal.tolist())[row]
    with suppress(MethodFailed):
        agrees(matrix, rng, System(matrix, method), questions=2)


@pytest.mark.parametrize("method", Method)
def test_a_method_that_does_not_suit_fails_and_never_errs(method):
    rng = random.Random(method.value)
    for shape in SHAPES:
        matrix = shape(rng)
        with suppress(MethodFailed):
            agrees(matrix, rng, System(matrix, method), questions=1)


@pytest.mark.parametrize(
    ("shape", "method"),
    [
        (path, Method.TRIDIAGONAL),
        (folded, Method.TRIDIAGONAL),
        (triangle, Method.TRIANGULAR_BAND),
        (ribbon, Method.CYCLIC_REDUCTION),
        (terraces, Method.MACHINE_LAYERS),
        (lattice, Method.LAYERS),
        (mirror_images, Method.QUOTIENT),
        (islands, Method.COMPONENTS),
    ],
)
def test_each_shape_calls_for_its_method(small, shape, method):
    matrix = shape(random.Random(0))
    assert method in choose.choose_methods(choose.Structure(matrix, True, False), matrix.diagonal, {0: 1})


def test_a_forced_method_has_no_fallback():
    matrix = tangle(random.Random(0))
    with pytest.raises(MethodFailed):
        System(matrix, Method.TRIDIAGONAL).value({0: 1}, matrix.diagonal)


@settings(max_examples=8)
@given(seeds)
def test_layers_follow_when_the_values_prove_long(small, seed):
    small.setattr(choose, "LONG_DENOMINATOR", 1)
    small.setattr(system, "LONG_BITS", 1)
    matrix = lattice(random.Random(seed))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(system, "solve_machine_layers", lambda *given: None)
        results = watch(patch, system, "solve_layers")
        assert [System(matrix).value({0: 1}, matrix.diagonal)] == results == plain(matrix, matrix.diagonal.tolist())[:1]


def test_elimination_finishes_densely_once_the_matrix_fills_in(monkeypatch):
    finishes, matrix = watch(monkeypatch, eliminate, "solve_dense"), tangle(random.Random(0), size=120)
    assert System(matrix, Method.ELIMINATION).values(matrix.diagonal) == plain(matrix, matrix.diagonal.tolist())
    assert len(finishes) == 1


def test_a_game_that_restarts_is_solved_through_its_feedback_set(monkeypatch):
    solved = watch(monkeypatch, feedback_set.FeedbackSet, "solve")
    assert Chain.explore(0, lambda run: [(run + 1, 0.5), (0, 0.5)], until=150).steps().mean() == 2**151 - 2
    assert len(solved) == 1


@pytest.mark.parametrize("shape", [triangle, ribbon, tangle, fractional])
@settings(max_examples=4)
@given(seeds)
def test_the_inverse(shape, seed):
    matrix = shape(random.Random(seed))
    expected = dense(matrix).inv().tolist()
    scales = [*range(1, len(matrix) + 1)]
    assert System(matrix).inverse(packed(scales)) == [
        [a * b for a, b in zip(row, scales, strict=True)] for row in expected
    ]


def test_weights_beyond_the_range_of_floats(small):
    rng = random.Random(1)
    agrees(tangle(rng, 2**1100, 10), rng, questions=8)
    agrees(band(rng, 10, (-1, 1), 2**1100), rng, questions=8)
    lopsided = build(6, [(i, (i + k) % 6, 2 ** (1200 * (i % 2)) + k) for i in range(6) for k in (1, 2)], {0: 1})
    agrees(lopsided, rng, questions=8)


@pytest.mark.parametrize("n", [40, 57])
def test_short_visits_are_found_by_rounding(n):
    matrix, side = halving(n), packed([i * i - 50 for i in range(2 * n - 1)])
    found = System(matrix, Method.ROUNDED_VISITS).value({n - 1: fmpq(2, 3)}, side)
    assert found == plain(matrix, side.tolist())[n - 1] * 2 / 3


def test_short_visits_spare_the_factorisation(small):
    small.setattr(choose, "WIDE", 5)
    small.setattr(choose, "MERGE_SIZE", 999)
    small.setattr(floats, "by_sparse_lu", None)
    matrix = halving(40)
    assert System(matrix).value({39: 1}, matrix.diagonal) == plain(matrix, matrix.diagonal.tolist())[39]


@pytest.mark.parametrize("size", [1, 5])
def test_rounding_refuses_a_solution_that_is_only_nearly_whole(size):
    """Only the exact check tells 1 + 2**-45 from 1 with a rounding error."""
    matrix = build(size, [(i, (i + 1) % size, 1) for i in range(size)], dict.fromkeys(range(size), 2**45))
    assert rounding.solve_by_rounding(matrix, packed([2**45] * size)).values == [1] * size
    assert rounding.solve_by_rounding(matrix, packed([2**45 + 1] * size)) is None


@settings(max_examples=10)
@given(seeds)
def test_long_visits_fall_back_on_the_values(small, seed):
    small.setattr(choose, "WIDE", 5)
    rng = random.Random(seed)
    agrees(tangle(rng), rng)


@pytest.mark.parametrize(("method", "size"), [(Method.SPARSE_LU, 120), (Method.DENSE_CORE, 220)])
def test_further_questions_reuse_the_factors_and_the_denominator(monkeypatch, method, size):
    matrix, rounds, refine = tangle(random.Random(3), size=size), [], refinement._refine
    factorisations = watch(monkeypatch, floats, "_unit_diagonal")
    monkeypatch.setattr(refinement, "_refine", lambda *given: (rounds.append(1) or step for step in refine(*given)))
    solver, other = System(matrix, method), packed(list(range(size)))
    solver.value({0: 1}, matrix.diagonal)
    first = len(rounds)
    solver.values(matrix.diagonal)
    assert len(rounds) == first
    assert solver.values(other) == plain(matrix, other.tolist())
    assert solver.row({0: 1}) == plain(matrix, [1] + [0] * (size - 1), True)
    assert len(factorisations) == 1
    assert len(rounds) - first < 1.5 * first


def at(value, point):
    return value.at({P: point}) if type(value) is Ratio else value


@pytest.mark.parametrize("shape", [path, islands, mirror_images])
@settings(max_examples=6)
@given(seeds, st.sets(st.sampled_from(["matrix", "side", "start"]), min_size=1))
def test_symbols_agree_with_numbers_put_in_first(small, shape, seed, symbolic):
    rng, p, point = random.Random(seed), variable(P), fmpq(2, 7)
    matrix = shape(rng)
    side, start = objects(matrix.diagonal.tolist()), {rng.randrange(len(matrix)): 1}
    if "matrix" in symbolic:
        weights = matrix.weights.astype(object)
        weights[rng.sample(range(len(weights)), 3)] *= objects([p, (1 - p) / 2, fmpq(1, 3)])
        matrix = Matrix(matrix.diagonal.astype(object), matrix.offsets, matrix.columns, weights)
    if "side" in symbolic:
        side[rng.randrange(len(side))] = 1 / (1 + p)
    if "start" in symbolic:
        start = {1: p, 5: 1 - p}
    numbers = Matrix(
        matrix.diagonal, matrix.offsets, matrix.columns, objects([at(w, point) for w in matrix.weights.tolist()])
    )
    expected, solver = plain(numbers, [at(value, point) for value in side]), System(matrix)
    assert at(solver.value(start, side), point) == sum(at(s, point) * expected[i] for i, s in start.items())
    assert [at(value, point) for value in solver.values(side)] == expected
    shares = [at(start.get(i, 0), point) for i in range(len(matrix))]
    assert [at(value, point) for value in solver.row(start)] == plain(numbers, shares, True)


def with_symbols(rng, matrix, factors):
    """Each weight is times one of the factors, and each row leaves with the same weight as before."""
    weights = matrix.weights * objects(rng.choices(factors, k=len(matrix.weights)))
    diagonal = matrix.times(np.ones(len(matrix), object)) + by_row(np.add, weights, matrix.offsets)
    return Matrix(diagonal, matrix.offsets, matrix.columns, weights)


def parts(value):
    """The numerator and denominator as text, which are alike only if both values are in lowest terms."""
    return [*map(str, value.over(EVERY_SYMBOL))] if type(value) is Ratio else value


def pairs(rng):
    """Components of one to three rows, each leading to earlier ones."""
    moves, first = [], 0
    for size in rng.choices([1, 1, 2, 3], k=5):
        moves += [(first + i, first + (i + 1) % size) for i in range(size)]
        moves += [(first + rng.randrange(size), first - rng.randint(1, 3)), (first, first - 1)]
        first += size
    return weighed(rng, first, moves, [0], 2)


@pytest.mark.parametrize("method", [Method.FACTORED, Method.PENCIL])
@settings(max_examples=25)
@given(seeds)
def test_the_methods_for_symbols_agree_with_elimination(method, seed):
    rng, p, q = random.Random(seed), variable(P), variable(Q)
    if method is Method.FACTORED:
        matrix = with_symbols(rng, pairs(rng), [1, p, 1 - p, q / 3, p / (1 - q)])
    else:
        matrix = with_symbols(rng, tangle(rng, 3, 7), rng.choice([[p], [1, p, (1 - p) / 2], [p, p - 1, p + q - q]]))
    # With the weights of leaving as the right side, every value is 1, and so everything must cancel.
    amounts = objects(rng.choices([0, 0, 1, fmpq(2, 3), q, 1 / (1 - p)], k=len(matrix)))
    side = rng.choice([amounts, matrix.times(np.ones(len(matrix), object))])
    expected, solver = System(matrix, Method.ELIMINATION).values(side), System(matrix, method)
    assert [parts(solver.value({i: 1}, side)) for i in range(len(matrix))] == [*map(parts, expected)]
    assert solver.value({0: fmpq(1, 3), 2: fmpq(2, 3)}, side) == (expected[0] + 2 * expected[2]) / 3


def test_what_is_no_pencil_is_left_to_elimination():
    rng, p, q = random.Random(1), variable(P), variable(Q)
    for factors in ([p, q], [p * p], [1 / (1 + p)]):
        matrix = with_symbols(rng, tangle(rng, 3, 7), factors)
        with pytest.raises(MethodFailed):
            System(matrix, Method.PENCIL).value({0: 1}, matrix.diagonal)


def test_symmetry_is_found_among_symbols(monkeypatch):
    def patterns(full):
        return [(full ^ 1 << i, P if full >> i & 1 else 1) for i in range(6)]

    quotients = watch(monkeypatch, system, "find_quotient")
    long = Chain.explore(0, patterns, until=63, weights=True).steps()
    short = Chain.explore(0, lambda k: [(k - 1, k * P), (k + 1, 6 - k)], until=6, weights=True).steps()
    assert (long.mean(), long.variance()) == (short.mean(), short.variance())
    assert [len(found.matrix) for found in quotients] == [6]


def test_symbols_that_cancel_leave_fractions_that_can_be_solved():
    def step(k):
        return [(k + 1, P / 3), (k + 1, (1 - P) / 3), (k - 1, Fraction(1, 3)), (k - 2, Fraction(1, 3))]

    def numeric(k):
        return [(k + 1, 1), (k - 1, 1), (k - 2, 1)]

    first, second = (
        Chain.explore(50, moves, until=lambda k: not 0 < k < 150, weights=moves is numeric).steps()
        for moves in (step, numeric)
    )
    assert (first.mean(), first.variance()) == (second.mean(), second.variance())


LIES = {
    "zeros": lambda solve, rng: np.zeros_like,
    "noise": lambda solve, rng: lambda side: rng.random(len(side)),
    "nan": lambda solve, rng: lambda side: side * np.nan,
    "huge": lambda solve, rng: lambda side: solve(side) * 1e300,
    "rough": lambda solve, rng: lambda side: solve(side) * (1 + rng.random(len(side)) / 2**20),
    "simple fractions": lambda solve, rng: lambda side: np.round(solve(side) * 4) / 4,
    "one stuck": lambda solve, rng: lambda side: np.append(solve(side)[:-1], 0),
}


@pytest.mark.parametrize("lie", LIES)
@settings(max_examples=4)
@given(seeds)
def test_a_float_solver_that_lies_changes_no_answer(small, lie, seed):
    noise = np.random.default_rng(seed)
    small.setattr(floats, "_measured", lambda _, solve, *rest: floats.FloatSolver(LIES[lie](solve, noise), 32))
    rng = random.Random(seed)
    agrees(tangle(rng, size=20), rng)


@pytest.mark.parametrize("row", [0, 6, 7, 29])
def test_the_exact_check_refuses_one_wrong_numerator(small, row):
    read = refinement.Digits.as_fractions

    def misread(digits, likely):
        if solution := read(digits, likely):
            solution.tops[row % len(solution.tops)] += 1
        return solution

    matrix = tangle(random.Random(row))
    solver = floats.by_sparse_lu(matrix)
    assert refinement.solve_by_refinement(matrix, solver, matrix.diagonal).values == plain(
        matrix, matrix.diagonal.tolist()
    )
    small.setattr(refinement.Digits, "as_fractions", misread)
    assert refinement.solve_by_refinement(matrix, solver, matrix.diagonal) is None
    agrees(matrix, random.Random(row))


@given(seeds, st.integers(1, 2**200))
def test_a_wrong_likely_denominator_changes_no_answer(seed, likely):
    matrix = tangle(random.Random(seed), size=12)
    solution = refinement.solve_by_refinement(matrix, floats.by_sparse_lu(matrix), matrix.diagonal, likely=likely)
    assert solution.values == plain(matrix, matrix.diagonal.tolist())


@given(seeds, st.integers(1, 12), st.sampled_from([mirror_images, tangle]))
def test_hashes_that_collide_change_no_answer(small, seed, colours, shape):
    rng = random.Random(seed)
    small.setattr(quotient, "_stable_colours", lambda matrix, *_: np.arange(len(matrix)) // 3 % colours)
    agrees(shape(rng), rng, questions=3)


@given(seeds, heights)
def test_a_symmetry_broken_in_one_weight_is_not_used(small, seed, height):
    rng = random.Random(seed)
    matrix = mirror_images(rng, height)
    small.setattr(quotient, "_stable_colours", lambda *_: np.arange(36) // 3)
    assert quotient.find_quotient(matrix, matrix.diagonal, 1)
    matrix.weights[rng.randrange(len(matrix.weights))] -= 1
    assert quotient.find_quotient(matrix, matrix.diagonal, 1) is None


def test_short_indices_do_not_overflow_in_a_large_matrix():
    size = 2**17
    rows, columns = np.array([0, 2**15], np.int32), np.array([1, 1], np.int32)
    matrix = Matrix.assemble(np.full(size, 9), rows, columns, np.array([2, 3]))
    assert (matrix.rows.tolist(), matrix.weights.tolist()) == ([0, 2**15], [2, 3])


@given(st.lists(st.tuples(st.integers(-9, 9), st.integers(1, 9), st.integers(0, 3)), min_size=1), st.booleans())
def test_products_of_long_vectors(terms, alike):
    left = [fmpq(top, bottom * (3 if alike else 3 + 2 * k) ** 400) for top, bottom, k in terms]
    right = left[::-1]
    expected = sum(a * b for a, b in zip(left, right, strict=True))
    assert vector.Vector(objects(left)).dot(objects(right)) == expected


def interrupted(work, calls):
    """Run until the solvers' own code is entered for that time, and raise there as Ctrl-C would."""
    count = itertools.count(1)

    def trace(frame, event, argument):
        if "_solve" in frame.f_code.co_filename and next(count) == calls:
            raise KeyboardInterrupt

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        work()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(before)
    return False


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("shape", [path, ribbon, tangle, islands, mirror_images, leaky])
def test_an_interrupt_leaves_nothing_wrong_behind(small, shape):
    matrix = shape(random.Random(5))
    first, second = matrix.diagonal, packed(list(range(len(matrix))))
    expected = [plain(matrix, side.tolist()) for side in (first, second)]
    visits = plain(matrix, [1] + [0] * (len(matrix) - 1), True)

    def ask():
        assert solver.value({0: 1}, first) == expected[0][0]
        assert solver.values(second) == expected[1]
        assert solver.row({0: 1}) == visits
        assert solver.values(first) == expected[0]

    calls, solver = 1, System(matrix)
    while interrupted(ask, calls):
        ask()
        calls, solver = calls * 5 // 4 + 1, System(matrix)
    assert calls > 20


def test_an_interrupted_chain_still_answers_and_pickles():
    def step(place):
        x, y = place
        return [((x + 1, y), 1), ((x - 1, y), 2), ((x, y + 1), 3), ((x, y - 1), 5)]

    def steps():
        return Chain.explore((5, 5), step, until=lambda at: not 0 < min(at) <= max(at) < 14, weights=True).steps()

    expected, total, calls = steps().variance(), steps(), 1
    while interrupted(total.variance, calls):
        calls += calls // 2 + 1
    assert calls > 20
    assert total.variance() == expected == pickle.loads(pickle.dumps(total)).variance()
