"""How many proofs of finite games Lean accepts, and its processor time for each.

Run as `python -m tests.benchmarks.lean`, with `lean` on the PATH. Arguments pick puzzles of the catalogue by name,
the word `exercises` picks those of `exercises.py`, and `more` those of `lean_exercises.py`.

The general lemmas, which take most of Lean's time, are checked once. Each file imports them in place of its own copy.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from analytic import NoProof, catalogue, prove
from analytic._lean.lemmas import declarations
from analytic._lean.run import check_with_lean
from analytic._prove.unbounded import UnboundedProof
from analytic._quantity.python_puzzle import PythonPuzzle
from analytic._unbounded.recognise import is_unbounded
from chains import ChainError, Rules
from tests.benchmarks.exercises import first_set, second_set
from tests.benchmarks.lean_exercises import third_set


def questions(name):
    if name == "exercises":
        yield from ((label, question) for label, question, _ in (*first_set(), *second_set()))
        return
    if name == "more":
        yield from third_set()
        return
    rules = catalogue.load(name)
    if isinstance(rules, PythonPuzzle | Rules) and not rules.parameters and not is_unbounded(rules.steps().mean()):
        yield "steps of the solved chain", rules().steps()
    if not isinstance(rules, Rules):
        return
    yield "steps", rules.steps().mean()
    yield "variance", rules.steps().variance()
    for cost in rules._inert.costs:
        yield cost, rules.total(cost).mean()
    for event in rules._inert.events:
        yield f"P({event})", rules.probability(event)
        yield f"steps given {event}", rules.given(event).steps().mean()


def compile_library(folder):
    """Have Lean check the general lemmas, and let later runs import them."""
    Path(folder, "Library.lean").write_text("\n\n".join(text for _, text in declarations()), "utf-8")
    subprocess.run(["lean", "-o", "Library.olean", "Library.lean"], cwd=folder, check=True, capture_output=True)
    os.environ["LEAN_PATH"] = str(folder)


def importing(source):
    """Return the file with an import for the general lemmas, after making sure that it holds all those it names."""
    library = dict(declarations())
    own = "\n\n".join(text for text in source.split("\n\n") if text not in {text for _, text in declarations()})
    assert all(library[word] in source for word in re.findall(r"(?<![.«])\b\w+_\w+", own) if word in library)
    return f"import Library\nset_option Elab.async false\n{own}"


def verdict(proof):
    """Return what became of the proof, and the reason or the time."""
    before = os.times().children_user
    try:
        source = proof.lean()
    except ChainError as refusal:
        return "refused", refusal
    try:
        check_with_lean(importing(source))
    except ChainError as failure:
        return "rejected", failure
    return "accepted", f"{os.times().children_user - before:.0f} s"


def count(labelled):
    """Print the verdict on each question that has a proof as a finite game, and then how many had each."""
    counts = Counter()
    for label, question in labelled:
        try:
            proof = prove(question)
        except (NoProof, ChainError) as failure:
            print(f"{label}: not counted: {failure}", flush=True)
            continue
        if not isinstance(proof, UnboundedProof):
            kind, remark = verdict(proof)
            counts[kind] += 1
            print(f"{label}: {kind}: {remark}", flush=True)
    print(f"Of {counts.total()} proofs:", ", ".join(f"{number} {kind}" for kind, number in counts.items()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        compile_library(folder)
        names = sys.argv[1:] or [*catalogue.names(), "exercises", "more"]
        count((f"{name}, {label}", question) for name in names for label, question in questions(name))
