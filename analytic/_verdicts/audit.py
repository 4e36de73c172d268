"""Judge every claim that a puzzle lists."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from typing import Any

from analytic._derive.derive import from_solves
from analytic._formula.errors import NoClosedForm
from analytic._formula.formula import Formula
from analytic._parameters.keys import SEARCH_KEYS, right_answers, search, search_label
from analytic._quantity.python_puzzle import PythonPuzzle
from analytic._verdicts.check import check_question
from analytic._verdicts.keys import QUESTION_KEYS, label, open_parameters, read_question
from analytic._verdicts.searches import judge_found
from analytic._verdicts.verdict import Verdict
from chains import ChainError, Document, Question, Rules, read
from chains._base.errors import place, refuse_unknown
from chains._documents.blocks import Block, Heading, Items, Line, Strong, TextTable
from chains._documents.document import Publishable
from chains._documents.names import counted, quoted, shortened
from chains._documents.values import maths

CLAIM_KEYS = ("value", "at", "trials", "letters", "note", "source", *QUESTION_KEYS, *SEARCH_KEYS)
ALWAYS_DERIVED = ("mean", "variance", "probability")
OFTEN_CLOSED = ("pmf", "cdf", "pgf", "rate", "long_run")
"""A report gives the formula for these too, if one is claimed."""
FORMULA_SECONDS, GLANCE_SECONDS = 10.0, 1.5
"""For the formula that heads a report. The second is for a Python puzzle of which no formula is claimed."""


@dataclass(frozen=True)
class Finding:
    """A finding is about one claim: the `question` that it answers, the parameters it is `at`, and the `verdict`.

    >>> from analytic import catalogue
    >>> finding = audit(catalogue.load("glasses")).reports[0].findings[0]
    >>> finding.question, finding.at, finding.verdict.kind
    ('mean steps', {'n': 6}, 'exact')
    """

    question: str
    at: Mapping[str, Any]
    trials: int | None
    note: str
    verdict: Verdict


@dataclass(frozen=True)
class Report:
    """A report is about one puzzle: its verified `formulas` by question, and its `findings`.

    >>> from analytic import catalogue
    >>> report = audit(catalogue.load("heads"), claims=[{"value": "6", "at": {"n": 2}}]).reports[0]
    >>> str(report.formulas["mean steps"]), len(report.findings)
    ('2^(n + 1) - 2', 1)
    """

    title: str
    source: str
    formulas: Mapping[str, Formula]
    findings: Sequence[Finding]


@dataclass(frozen=True, repr=False)
class Audit(Publishable):
    """An audit has `reports`, one for each puzzle, with its `title`, `source`, `formulas` and `findings`.

    >>> from analytic import audit, catalogue
    >>> result = audit(catalogue.load("hop"))
    >>> len(result.verdicts), [verdict.claim for verdict in result.wrong]
    (7, ['1764.5', '526.5'])
    >>> str(result.reports[0].formulas["mean matchups"]), "| **wrong** |" in result.markdown()
    ('2*N - 1', True)
    """

    reports: Sequence[Report]

    @property
    def verdicts(self) -> list[Verdict]:
        """Return the verdict on each claim, in order."""
        return [finding.verdict for report in self.reports for finding in report.findings]

    @property
    def wrong(self) -> list[Verdict]:
        """Return the verdicts on the claims that are wrong."""
        return [verdict for verdict in self.verdicts if not verdict]

    def _document(self) -> Document:
        blocks = [block for report in self.reports for block in _blocks(report)]
        tally = Strong(f"{counted(len(self.verdicts), 'claim')} checked, {len(self.wrong)} wrong.")
        return Document([*blocks, Heading("In all"), tally] if self.reports[1:] else [*blocks, tally])


def audit(*puzzles: Any, claims: Sequence[Mapping[str, Any]] | None = None, executor: Executor | None = None) -> Audit:
    """Judge the `claims` of each puzzle, given as Rules, a catalogue entry or the path of a puzzle file.

    Args:
        puzzles: One or more.
        claims: Judged in place of a puzzle's own; each is a dict with the keys of `[[claims]]`.
        executor: Solves are handed to it, if there is one.

    >>> from analytic import catalogue
    >>> [verdict.kind for verdict in audit(catalogue.load("glasses")).verdicts]
    ['exact', 'consistent', 'consistent', 'exact']
    """
    loaded = [read(puzzle) if isinstance(puzzle, str | PathLike) else puzzle for puzzle in puzzles]
    usable = [puzzle for puzzle in loaded if isinstance(puzzle, Rules | PythonPuzzle)]
    if not usable or len(usable) < len(loaded):
        raise ChainError("An audit needs Rules or a .toml puzzle file, with the published answers under `claims`.")
    return Audit([_report(puzzle, puzzle.claims if claims is None else claims, executor) for puzzle in usable])


def _report(puzzle: Rules | PythonPuzzle, claims: Sequence[Mapping[str, Any]], executor: Executor | None) -> Report:
    owner = f"{quoted(puzzle.title)}, " if puzzle.title else ""
    asked: list[tuple[str, Question]] = []
    for number, claim in enumerate(claims, 1):
        with place(f"{owner}claim {number}"):
            keys = _question_keys(claim)
            question = read_question(puzzle, keys)
            asked.append((label(keys), question))
    general = (
        {name for (name, _), claim in zip(asked, claims, strict=True) if "at" not in claim} if asked else {label({})}
    )
    formulas = {}
    for name, question in (dict(asked) or {label({}): read_question(puzzle, {})}).items():
        is_wanted = question.statistic in ALWAYS_DERIVED or (name in general and question.statistic in OFTEN_CLOSED)
        if open_parameters(question, {}) and is_wanted:
            with suppress(ChainError if asked else NoClosedForm):  # a faulty claim is reported below, by number
                seconds = FORMULA_SECONDS if isinstance(puzzle, Rules) or name in general else GLANCE_SECONDS
                formulas[name] = from_solves(question, executor=executor, seconds=seconds)
    findings = []
    for number, ((name, question), claim) in enumerate(zip(asked, claims, strict=True), 1):
        at, trials = claim.get("at", {}), claim.get("trials")
        with place(f"{owner}claim {number}"):
            value, letters = claim["value"], claim.get("letters")
            if searched := {key: claim[key] for key in SEARCH_KEYS if key in claim}:
                found = search(question, searched, at)
                verdict = judge_found(value, found, letters, right_answers(found, searched))
                name = search_label(name, searched)
            else:
                right = None if at else formulas.get(name)
                verdict = check_question(value, question, at, trials, letters, executor=executor, right=right)
        notes = "; ".join(str(claim[key]) for key in ("note", "source") if key in claim)
        findings.append(Finding(name, dict(at), trials, notes, verdict))
    return Report(puzzle.title or "Puzzle", " ".join(puzzle.source.split()), formulas, findings)


def _question_keys(claim: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(claim, Mapping):
        raise ChainError('a claim is a dict, such as {"value": "83.2", "at": {"n": 6}}')
    refuse_unknown("key", claim, CLAIM_KEYS)
    if "value" not in claim:
        raise ChainError('`value` is missing: the answer as it was printed, such as value = "83.2"')
    if not isinstance(claim.get("at", {}), Mapping):
        raise ChainError("`at` gives the parameters, as in at = { n = 6 }")
    keys = {key: claim[key] for key in QUESTION_KEYS if claim.get(key) is not None}
    if several := [key for key, word in keys.items() if isinstance(word, list | dict)]:
        raise ChainError(f"`{several[0]}` takes one word or number")
    return keys


def _blocks(report: Report) -> Iterator[Block]:
    yield Heading(report.title)
    if report.source:
        yield report.source
    if report.formulas:
        yield Items([(f"{name} = ", maths(f._everywhere()), f" ({f.status})") for name, f in report.formulas.items()])
    if report.findings:
        yield TextTable(("question", "published", "exact", "verdict"), [_row(finding) for finding in report.findings])
    if notes := [_note(f) for f in report.findings if f.note or f.verdict.notes or not f.verdict]:
        yield Items(notes)


def _asked(finding: Finding) -> str:
    return finding.question + "".join(f", {name}={value}" for name, value in finding.at.items())


def _row(finding: Finding) -> list[Line]:
    verdict = finding.verdict
    published = shortened(verdict.claim) + (f" ({finding.trials} trials)" if finding.trials else "")
    detail = f" ({verdict._brief})" if verdict._brief else ""
    return [_asked(finding), published, verdict._truth(), verdict.kind + detail if verdict else Strong(verdict.kind)]


def _note(finding: Finding) -> Line:
    verdict = finding.verdict
    explanation = [] if verdict else [verdict.reason, *verdict.hints]
    noted = [f"Note: {finding.note.rstrip('.')}."] if finding.note else []
    return " ".join([f"{shortened(verdict.claim)} ({_asked(finding)}):", *explanation, *verdict.notes, *noted])
