"""A simulation's source goes with it to other processes."""

import subprocess
import sys

import pytest

CELL = """
import functools, random
from dataclasses import dataclass
from chains import exactly

@functools.cache
def worth(k):
    return 0 if k == 0 else 2 + worth(k - 1)

@dataclass
class Coin:
    sides: int = 2
    def flip(self):
        return random.randrange(self.sides)

def play(n):
    return worth(sum(Coin().flip() for _ in range(n)))

mean = lambda n: exactly(play, n).mean()
"""
NOTEBOOK = f"""
import linecache, multiprocessing, sys
from concurrent.futures import ProcessPoolExecutor
from analytic import derive

linecache.cache["<cell>"] = 0, None, {CELL!r}.splitlines(True), "<cell>"
exec(compile({CELL!r}, "<cell>", "exec"))
with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
    print(derive(mean, executor=pool))
"""


@pytest.mark.slow
def test_a_game_from_a_cell_is_solved_by_a_worker_that_never_saw_the_cell():
    run = subprocess.run([sys.executable, "-c", NOTEBOOK], capture_output=True, text=True, check=False)
    assert run.stdout.strip() == "n", run.stderr
