import gc
import re

import pytest
import sympy
from hypothesis import HealthCheck, settings

from chains._expressions.evaluate import value_at
from chains._expressions.parser import parse_expression
from chains._numbers.ratio import variable

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

SLOW_FILES = re.compile(
    r"^analytic/|test_(catalogue|certificates|command|derive|diagram|distribution|docs|dots|fuzz|notebooks|parameters"
    r"|prove|round_trip|summaries|symbols|system|unbounded|using|writeup)\.py"
)
"""Left out of the quick tier whole. The docstring examples of `analytic` derive and prove."""
THOROUGH = re.compile(
    r"test_examples\[\w+\.txt\]|test_lean_accepts_them|test_a_dask_cluster|test_runs_cleanly|test_exercises\.py"
    r"|test_writeup_parts\.py|test_random_(sequences|formulas)|test_families|test_cases_that_keep_coming"
    r"|test_off_the_board_has_no_formula|test_rules_in_other_hands"
)
"""Left to .ci/run: the released manual's examples, the notebooks, and the longest runs of proofs and other programs."""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if THOROUGH.search(item.nodeid):
            item.add_marker(pytest.mark.thorough)
        if SLOW_FILES.search(item.nodeid) or item.get_closest_marker("thorough"):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="module", autouse=True)
def settled_memory():
    """Spares each file's tests from searching, at every full collection, all that earlier files left in caches."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def sequence():
    """Turns a formula in n, k and the symbols p and q into an exact function of n, or of n and k."""
    symbols = {name: variable(sympy.Symbol(name)) for name in "pq"}

    def build(text, two=False):
        expr = parse_expression(text, ["n", "k", *symbols])
        if two:
            return lambda n, k: value_at(expr, {"n": n, "k": k, **symbols})
        return lambda n: value_at(expr, {"n": n, **symbols})

    return build
