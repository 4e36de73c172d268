"""How many proofs are exported to Lean, and Lean's processor time for each.

Run as `python -m tests.benchmarks.lean`, with `lean` on the PATH. Arguments pick puzzles of the catalogue by name,
and the word `exercises` picks those of `exercises.py`.
"""

import os
import sys

from analytic import NoProof, catalogue, prove
from analytic._lean.run import check_with_lean
from chains import ChainError, Rules
from tests.benchmarks.exercises import first_set, second_set

SECONDS = 60


def questions(name):
    if name == "exercises":
        yield from ((label, question) for label, question, _ in (*first_set(), *second_set()))
        return
    rules = catalogue.load(name)
    if not isinstance(rules, Rules):
        return
    yield "steps", rules.steps().mean()
    yield "variance", rules.steps().variance()
    for cost in rules._inert.costs:
        yield cost, rules.total(cost).mean()
    for event in rules._inert.events:
        yield f"P({event})", rules.probability(event)
        yield f"steps given {event}", rules.given(event).steps().mean()


def main(names):
    proved, times = 0, []
    for name in names:
        for label, question in questions(name):
            try:
                proof = prove(question)
            except NoProof:
                continue
            proved += 1
            try:
                source = proof.lean()
            except ChainError as refusal:
                print(f"{name}, {label}: {refusal}", flush=True)
                continue
            before = os.times().children_user
            check_with_lean(source)
            times.append(os.times().children_user - before)
            print(f"{name}, {label}: accepted in {times[-1]:.0f} s", flush=True)
    print(f"{len(times)} of {proved} proofs are exported; {sum(t < SECONDS for t in times)} take under {SECONDS} s.")


if __name__ == "__main__":
    main(sys.argv[1:] or catalogue.names())
