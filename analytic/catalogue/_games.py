"""Puzzles in which a player chooses."""

from fractions import Fraction
from typing import NamedTuple

from chains import Game

Actions = dict[str, list[tuple]]


class Deck(NamedTuple):
    red: int
    black: int


def cards(n: int) -> Game:
    """Return the game of turning over n red cards that win 1 and n black ones that lose 1, and stopping at will."""

    def actions(deck: Deck) -> Actions:
        red, black = deck
        draws = [(Deck(red - 1, black), red, {"winnings": 1}), (Deck(red, black - 1), black, {"winnings": -1})]
        return {"stop": [("over", 1)], "draw": draws}

    return Game.explore(Deck(n, n), actions, until={"over", Deck(0, 0)}, weights=True)


class Applicant(NamedTuple):
    """An applicant, whose `rank` is among those seen so far, with 1 the best."""

    number: int
    rank: int


def secretary(n: int) -> Game:
    """Return the game of hiring the best of n applicants on the spot. All ranks below the first count as 2."""

    def actions(applicant: Applicant) -> Actions:
        k = applicant.number
        hire = [("best", k), ("other", n - k)] if applicant.rank == 1 else [("other", 1)]
        if k == n:
            return {"hire": hire}
        return {"pass": [(Applicant(k + 1, 1), 1), (Applicant(k + 1, 2), k)], "hire": hire}

    return Game.explore(Applicant(1, 1), actions, until={"best", "other"}, weights=True)


def secretary_rank(n: int) -> Game:
    """Return the game of hiring in the hope of a low rank among all n. The cost of hiring is the mean of that rank."""

    def actions(applicant: Applicant) -> Actions:
        k = applicant.number
        hire = [("hired", 1, {"rank": Fraction(applicant.rank * (n + 1), k + 1)})]
        if k == n:
            return {"hire": hire}
        return {"pass": [(Applicant(k + 1, rank), 1) for rank in range(1, k + 2)], "hire": hire}

    return Game.explore(Applicant(1, 1), actions, until="hired", weights=True)


class Turn(NamedTuple):
    """A state of Pig, in which the `player` to move has the score `own`, and `points` at stake."""

    player: int
    own: int
    other: int
    points: int


def pig(goal: int) -> Game:
    """Return Pig, a race to the goal: each in turn rolls a die until they hold, or lose the turn's points to a 1."""

    def actions(turn: Turn) -> Actions:
        player, own, other, points = turn
        won = "win" if player == 1 else "lose"
        rolls = [
            won if own + points + face >= goal else Turn(player, own, other, points + face) for face in range(2, 7)
        ]
        roll = [(state, 1) for state in (Turn(3 - player, other, own, 0), *rolls)]
        return {"roll": roll, "hold": [(Turn(3 - player, other, own + points, 0), 1)]} if points else {"roll": roll}

    return Game.explore(
        Turn(1, 0, 0, 0), actions, {"win", "lose"}, weights=True, opponent=lambda turn: turn.player == 2
    )
