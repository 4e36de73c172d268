"""Each tool's way from a game to its exact mean number of steps.

A tool is made first, which imports what it needs. Only `solve` is timed. `read` then turns the answer into an
fmpq, taking a rational function at a point.
"""

import importlib
import math
import tempfile
from collections import defaultdict
from fractions import Fraction
from functools import partial

from flint import fmpq, fmpq_mat, fmpq_poly


def explore(game):
    """The peers' exploration, which checks nothing: for each state, {next state: chance}, or None at an end."""
    step, until = game.step, game.until
    states, index, rows = [game.start], {game.start: 0}, []
    for state in states:
        if until(state):
            rows.append(None)
            continue
        row = {}
        for target, chance in step(state):
            if chance:
                number = index.get(target)
                if number is None:
                    number = index[target] = len(states)
                    states.append(target)
                row[number] = row[number] + chance if number in row else chance
        rows.append(row)
    return rows


def integer_equations(game):
    """(I - Q) x = 1 on the transient states, each row scaled to integers unless it holds a symbol."""
    rows = explore(game)
    number = {i: k for k, i in enumerate(i for i, row in enumerate(rows) if row)}
    for i, k in number.items():
        row, total = whole_weights(rows[i], game)
        entries = {number[j]: -weight for j, weight in row.items() if j in number}
        entries[k] = entries.get(k, 0) + total
        yield entries, total


def whole_weights(row, game):
    if game.weights:
        return row, sum(row.values())
    if game.symbol:
        return row, 1
    ratios = [chance.as_integer_ratio() for chance in row.values()]
    total = math.lcm(*[bottom for _, bottom in ratios])
    return {j: top * (total // bottom) for j, (top, bottom) in zip(row, ratios, strict=True)}, total


class Unsupported(Exception):
    """The tool cannot take this game. The message says why."""


class Chains:
    def __init__(self):
        self.chains = importlib.import_module("chains")

    def build(self, game):
        if game.rules:
            return self.chains.Rules(**game.rules)()
        return self.chains.Chain.explore(game.start, game.step, until=game.until, weights=game.weights)

    def solve(self, game):
        return self.build(game).steps().mean()

    def read(self, answer, game, point):
        if game.symbol:
            answer = answer.xreplace({game.symbol: importlib.import_module("sympy").Rational(point)})
        return fmpq(answer.p, answer.q)


class Storm:
    """It reads the PRISM language where the game is written in it. Bisimulation needs rational functions."""

    def __init__(self, bisimulation=False, solver=None, signatures=False):
        self.storm = importlib.import_module("stormpy")
        self.bisimulation, self.solver, self.signatures = bisimulation, solver, signatures
        self.formula = self.storm.parse_properties('R=? [F "end"]')[0]

    def solve(self, game):
        storm = self.storm
        kind = storm.RationalFunction if self.bisimulation or game.symbol else storm.Rational
        model = self.from_prism(game, kind) if game.prism else self.model(explore(game), game, kind)
        if self.bisimulation:
            options = storm.transformations.BisimulationOptions()
            options.prefer_signature_refinement = self.signatures
            model = storm.transformations.perform_bisimulation(model, self.formula, options=options)
        environment = storm.environments.exact()
        if self.solver:
            solver = getattr(storm.environments.EquationSolverType, self.solver)
            environment.solver().set_linear_equation_solver_type(solver)
        result = storm.model_checking(model, self.formula, only_initial_states=True, environment=environment)
        return result.get_value(model.initial_states[0])

    def from_prism(self, game, kind):
        with tempfile.NamedTemporaryFile("w", suffix=".pm") as file:
            file.write(game.prism)
            file.flush()
            return self.storm.build_model[kind](self.storm.parse_prism_program(file.name))

    def model(self, rows, game, kind):
        storm, number, known = self.storm, self.number_maker(kind), {}
        zero, one = number((0, 1)), number((1, 1))
        sources, targets, values = [], [], []
        labels = storm.models.StateLabeling(len(rows))
        for name in ("init", "end"):
            labels.add_label(name)
        labels.add_label_to_state("init", 0)
        for i, row in enumerate(rows):
            if row is None:
                labels.add_label_to_state("end", i)
                row = {i: 1}
            total = game.weights and sum(row.values())
            for j in sorted(row):
                key = (row[j], total) if total else row[j].as_integer_ratio()
                value = known.get(key)
                if value is None:
                    value = known[key] = number(key)
                sources.append(i)
                targets.append(j)
                values.append(value)
        builder = storm.datastructures.SparseMatrixBuilder[kind](len(rows), len(rows), len(values))
        builder.add_next_values(sources, targets, values)
        steps = storm.models.SparseRewardModel[kind]([one if row else zero for row in rows])
        parts = storm.models.SparseModelComponents[kind](builder.build(), labels, {"": steps})
        return storm.models.SparseDtmc[kind](parts)

    def number_maker(self, kind):
        storm = self.storm
        if kind is storm.Rational:
            return lambda pair: kind(f"{pair[0]}/{pair[1]}")
        return lambda pair: kind(storm.Polynomial(storm.RationalFunctionCoefficient(f"{pair[0]}/{pair[1]}")))

    def read(self, answer, game, point):
        if game.symbol:
            value = self.storm.RationalFunctionCoefficient(str(point))
            answer = answer.evaluate(dict.fromkeys(answer.gather_variables(), value))
        elif self.bisimulation:
            answer = answer.constant_part()
        return fmpq(str(answer))


class Flint:
    def solve(self, game):
        if game.symbol:
            raise Unsupported("no symbols")
        equations = list(integer_equations(game))
        matrix = fmpq_mat(len(equations), len(equations))
        for i, (entries, _) in enumerate(equations):
            for j, entry in entries.items():
                matrix[i, j] = entry
        return matrix.solve(fmpq_mat(len(equations), 1, [total for _, total in equations]))[0, 0]

    def read(self, answer, game, point):
        return answer


class Sympy:
    """Sparse Gauss-Jordan over a field. Its other methods, and `lu_solve`, fill the matrix in."""

    def __init__(self):
        self.sympy = importlib.import_module("sympy")
        self.matrix = importlib.import_module("sympy.polys.matrices").DomainMatrix

    def solve(self, game):
        field = self.sympy.QQ.frac_field(game.symbol) if game.symbol else self.sympy.QQ
        number = field.convert if game.symbol else field.dtype
        equations = list(integer_equations(game))
        size = len(equations)
        rows = {
            i: {j: number(entry) for j, entry in {**entries, size: total}.items()}
            for i, (entries, total) in enumerate(equations)
        }
        return self.matrix(rows, (size, size + 1), field).rref(method="GJ")[0][0, size].element

    def read(self, answer, game, point):
        if not game.symbol:
            return fmpq(answer.numerator, answer.denominator)
        top, bottom = (fmpq_poly(part.to_dense()[::-1]) for part in (answer.numer, answer.denom))
        return top(fmpq(str(point))) / bottom(fmpq(str(point)))


class Icepool:
    def __init__(self):
        self.icepool = importlib.import_module("icepool")

    def solve(self, game):
        if game.symbol:
            raise Unsupported("no symbols")
        rows, die = explore(game), self.icepool.Die
        return self.icepool.mean_time_to_absorb(
            lambda i: die(whole_weights(rows[i], game)[0]) if rows[i] else i, 0, star=False
        )

    def read(self, answer, game, point):
        return fmpq(answer.numerator, answer.denominator)


class Loop:
    """What one would write by hand for a game without cycles: push Fractions forward, and add up what is in play."""

    def solve(self, game):
        live, mean = {game.start: Fraction(1)}, 0
        while live := {state: mass for state, mass in live.items() if not game.until(state)}:
            mean, later = mean + sum(live.values()), defaultdict(Fraction)
            for state, mass in live.items():
                moves = list(game.step(state))
                share = mass / sum(weight for _, weight in moves) if game.weights else mass
                for target, chance in moves:
                    later[target] += share * chance
            if game.start in later:
                raise Unsupported("cycles")
            live = later
        return mean

    def read(self, answer, game, point):
        return fmpq(answer.numerator, answer.denominator)


TOOLS = {
    "chains": Chains,
    "storm": Storm,
    "storm-bisim": partial(Storm, bisimulation=True),
    "storm-bisim-sig": partial(Storm, bisimulation=True, signatures=True),
    "storm-bisim-elim": partial(Storm, bisimulation=True, solver="ELIMINATION"),
    "flint": Flint,
    "sympy": Sympy,
    "icepool": Icepool,
    "loop": Loop,
}
POINTS = (Fraction(2, 7), Fraction(1009, 2003))
