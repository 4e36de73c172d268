"""The Lean file of one chain in numbers. Its game is a table, and Lean computes the equations of each state."""

import re
from collections.abc import Hashable, Mapping, Sequence

import sympy
from flint import fmpq

from analytic._certificates.solve import Row, Solve
from analytic._lean.export import assembled, refusal
from analytic._lean.game import quoted_name
from chains._documents.names import state_name
from chains._rules.measure import total_named

MAX_STATES = 500
"""Lean's time grows with the square of the number of states."""

_EACH = "(fun s => by cases s <;> decide +kernel)"
_MADE_BY_LEAN = re.compile(r"rec|recOn|casesOn|toCtorIdx|(_|ctor|noConfusion|ofNat).*")
_TRUST = "`game` lists the moves of the chain, as they were worked out. Lean takes them as given."


def table_file(solve: Solve, formula: sympy.Expr) -> str:
    """Return the Lean file of a solve in rational numbers."""
    chain, names = solve.chain, _names(solve.chain.states)
    if len(chain.states) > MAX_STATES or len(chain.start) > 1:
        raise refusal("the statement", f"a chain must have one start, and at most {MAX_STATES} states")
    rows = {state: solve.moves(state) for state in chain.transient}

    def among(states: Sequence[Hashable]) -> str:
        return f"(fun s => [{', '.join(names[state] for state in states)}].contains s)"

    def function(of: Mapping[Hashable, object]) -> str:
        return "(fun" + "".join(f"\n    | {names[state]} => {of[state]}" for state in chain.states) + ")"

    def listed(row: Row) -> str:
        moves = (f"{{ chance := {_number(p)}, cost := {_number(a)}, to := {names[to]} }}" for to, p, a in row)
        return "[" + ",\n      ".join(moves) + "]"

    first, *second = (f"{function({s: _number(x) for s, x in each.items()})} {_EACH}" for each in solve.values)
    asked, quantity = f"the expected {total_named(solve.cost)}", "meanAfter game t (fun total _ => total)"
    limit = f"table_mean solvable {first} game.start"
    if solve.goals is not None:
        asked = "the probability that the game ends at a state that follows `endsIn`"
        quantity = f"meanAfter game t (fun _ s => endsIn game {among(solve.goals)} s)"
        limit = f"table_chance solvable {among(solve.goals)} {first} game.start"
    elif second:
        asked = f"the variance of the {total_named(solve.cost)}"
        quantity = f"meanAfter game t (fun total _ => total ^ 2) - ({quantity}) ^ 2"
        limit = f"table_variance solvable {first} {second[0]} game.start"
    elif (opening := _number(solve.opening)) != "0":
        asked += f", of which {opening} is counted before the first move"
        quantity, limit = f"{opening} + {quantity}", f"tends_add (tends_const ({opening})) ({limit})"
    statement = f"""\
inductive State where {" ".join(f"| {name[1:]}" for name in names.values())}
  deriving DecidableEq

def game : Game State where
  start := {names[next(iter(chain.start))]}
  over := {among(chain.absorbing)}
  moves := {function({state: listed(rows.get(state, [])) for state in chain.states})}

def formula : Rat := {_number(formula)}

def Statement : Prop := Stochastic game ∧ Ends game ∧
  TendsTo (fun t => {quantity}) formula"""
    proof = f"""
  have solvable : Solvable game fun _ => True :=
    table_solvable [{", ".join(names.values())}] {_EACH} {function(_distances(rows, chain.absorbing))} {_EACH};
  ⟨solvable_stochastic solvable trivial, solvable_ends solvable trivial,
    tends_congr ({limit}) (fun _ => rfl) (by decide +kernel)⟩"""
    return assembled([f"The formula is {asked}.", _TRUST], statement, proof)


def _number(value: sympy.Expr) -> str:
    """Return all the digits of a rational. sympy's own text of a long one is abbreviated."""
    if not isinstance(value, sympy.Rational):
        raise refusal("the statement", f"{value} is not rational")
    return str(fmpq(value.p, value.q))


def _names(states: Sequence[Hashable]) -> dict[Hashable, str]:
    """Return each state's own name. If two look alike, or Lean needs one for itself, all are numbered as well."""
    names = [state_name(state) for state in states]
    if len(set(names)) < len(names) or any(map(_MADE_BY_LEAN.fullmatch, names)):
        names = [f"{number}: {name}" for number, name in enumerate(names, 1)]
    return {state: f".{quoted_name(name)}" for state, name in zip(states, names, strict=True)}


def _distances(rows: Mapping[Hashable, Row], ends: Sequence[Hashable]) -> dict[Hashable, int]:
    """Return the fewest moves from each state to an ending."""
    found = dict.fromkeys(ends, 0)
    for distance in range(1, len(rows) + 1):
        found |= {s: distance for s, row in rows.items() if s not in found and any(to in found for to, _, _ in row)}
    return found
