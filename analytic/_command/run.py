"""Carry out a command, and turn what happens into output and an exit code.

Each command loads its own machinery, so that `solve` does not wait for the prover.
"""

import json
import sys
from argparse import Namespace
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import analytic
from analytic import catalogue
from analytic._command import inputs, records
from analytic._command.arguments import BAD_INPUT, NEGATIVE
from analytic._command.solve import solve
from analytic._formula.errors import NoClosedForm, NoProof, Refuted
from chains import ChainError, Document, Rules, estimates, limits
from chains._documents.axes import save_figure
from chains._documents.blocks import TextTable
from chains._documents.names import printable
from chains._documents.output import suffix_among, write_atomically

AUDITED_BY_DEFAULT = 3
MAX_JOBS = 256


@dataclass(frozen=True)
class Outcome:
    text: str
    record: object
    code: int = 0


def run(options: Namespace) -> int:
    commands = {
        "list": _list,
        "exactly": _exactly,
        "audit": _audit,
        "solve": _solve,
        "derive": _derive,
        "find": _find,
        "prove": _prove,
        "check": _check,
    }
    try:
        with limits(**{name: getattr(options, f"max_{name}", None) for name in ("states", "moves", "bytes")}):
            outcome = commands[options.command](options)
    except ChainError as error:
        print(f"chains: {printable(str(error))}", file=sys.stderr)
        if options.json:
            print(_json(records.failure(error)))
        return NEGATIVE if isinstance(error, NoClosedForm | NoProof | Refuted) else BAD_INPUT
    print(_json(outcome.record) if options.json else outcome.text, flush=True)
    return outcome.code


def _json(record: object) -> str:
    return json.dumps(record, indent=2)


def _pool(jobs: int) -> AbstractContextManager[Executor | None]:
    if not 1 <= jobs <= MAX_JOBS:
        raise ChainError(f"--jobs is a number of processes from 1 to {MAX_JOBS}.")
    return ProcessPoolExecutor(jobs) if jobs > 1 else nullcontext()


def _list(options: Namespace) -> Outcome:
    puzzles = {name: catalogue.load(name) for name in catalogue.names()}
    rows = [
        [
            name,
            p.title,
            ", ".join(p.parameters),
            "rules" if isinstance(p, Rules) else "Python",
            str(len(p.claims) or ""),
        ]
        for name, p in puzzles.items()
    ]
    record = [
        {"name": name, "title": p.title, "parameters": p.parameters, "claims": len(p.claims), "source": p.source}
        for name, p in puzzles.items()
    ]
    return Outcome(Document([TextTable(["name", "title", "parameters", "written in", "claims"], rows)]).text(), record)


def _exactly(options: Namespace) -> Outcome:
    found = estimates(options.script, argv=options.words, inputs=options.input)
    return Outcome(repr(found), [records.estimate(one) for one in found])


def _audit(options: Namespace) -> Outcome:
    names = options.words or catalogue.names()[: None if options.all else AUDITED_BY_DEFAULT]
    puzzles = [inputs.load(name, options) for name in names]
    if options.words and (bare := [name for name, p in zip(names, puzzles, strict=True) if not p.claims]):
        raise ChainError(f"{bare[0]} lists no claims. Add [[claims]] to a puzzle file, or use `chains check`.")
    with _pool(options.jobs) as executor:
        result = analytic.audit(*(puzzle for puzzle in puzzles if puzzle.claims), executor=executor)
    record = records.audit(result)
    if options.output and Path(options.output).suffix.lower() == ".json":
        write_atomically(options.output, _json(record) + "\n")
    elif options.output:
        result.write(options.output)
    formats = {
        "text": result.__repr__,
        "json": lambda: _json(record),
        "markdown": result.markdown,
        "latex": result.latex,
    }
    return Outcome(formats[options.format](), record, NEGATIVE if options.strict and result.wrong else 0)


def _solve(options: Namespace) -> Outcome:
    document, record = solve(options)
    return Outcome(document.text(), record)


def _derive(options: Namespace) -> Outcome:
    from analytic._command import parameters

    question, title, label = inputs.question_in(options)
    at = inputs.parameters_of(options.words, question.rules)
    if question.statistic == "support":
        raise ChainError("The support has no formula. `chains solve` gives it at one size.")
    with _pool(options.jobs) as executor:
        formula = analytic.derive(question.subs(**at), where=options.where, executor=executor, **inputs.budget(options))
    if options.plot:
        save_figure(formula.plot(), options.plot)
    heading = printable(f"{title}: {label}")
    lines, more = parameters.further(formula, question.rules, options)
    record = {"question": label, **records.formula(formula), **more}
    return Outcome("\n".join([heading, repr(formula), *lines]), record)


def _find(options: Namespace) -> Outcome:
    from analytic._command import parameters

    return Outcome(*parameters.find(options))


def _prove(options: Namespace) -> Outcome:
    question, _, label = inputs.question_in(options)
    at = inputs.parameters_of(options.words, question.rules)
    if options.output:
        suffix_among(options.output, (".tex", ".pdf", ".md", ".txt", ".lean"))
    proof = analytic.prove(question.subs(**at), options.claim, where=options.where, **inputs.budget(options))
    if options.lean:
        proof = proof._checked_by_lean()
    record = {"question": label, **records.formula(proof.formula), "lean": options.lean}
    record["short_form"] = proof.short_form and records.formula(proof.short_form)
    if not options.output:
        page = proof._page(options.short)
        return Outcome(page.latex(standalone=False) if options.fragment else page.text(), record)
    proof.write(options.output, standalone=not options.fragment, short=options.short)
    accepted = " Lean's kernel accepted it." if options.lean else ""
    return Outcome(f"{proof.formula!r}\nThe proof is in {printable(options.output)}.{accepted}", record)


def _check(options: Namespace) -> Outcome:
    from analytic._verdicts.check import check_question

    question, _, label = inputs.question_in(options)
    claim, words = inputs.split_claim(options.words, question.rules)
    at = inputs.parameters_of(words, question.rules)
    letters = dict(word.partition("=")[::2] for word in options.letter)
    verdict = check_question(claim, question, at, options.trials, letters, options.where)
    text, record = repr(verdict), {"question": label, **records.verdict(verdict)}
    if options.prove and verdict:
        if verdict.kind not in ("verified", "exact"):
            raise ChainError(f"Only an exact claim can be proved, and this one is {verdict.kind}.")
        proof = analytic.prove(
            question.subs(**at),
            verdict.claimed if verdict.kind == "exact" else verdict._claim.formula,
            where=options.where,
        )
        text, record = f"{text}\n{proof.formula!r}", {**record, "status": proof.formula.status}
    return Outcome(text, record, 0 if verdict else NEGATIVE)
