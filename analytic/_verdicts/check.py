"""Is a published answer right?"""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice, takewhile
from typing import Any

import sympy

from analytic._claims.claim import read_line
from analytic._claims.reading import Reading
from analytic._derive.derive import find_formula
from analytic._formula.errors import NoClosedForm
from analytic._formula.formula import Formula
from analytic._quantity.family import SECONDS, Family
from analytic._quantity.landmarks import Landmarks
from analytic._verdicts.far import ByFormula, held, is_long
from analytic._verdicts.formulas import AtEverySize
from analytic._verdicts.links import judge_line
from analytic._verdicts.numbers import PARITY, judge_parity, variance_of_mean
from analytic._verdicts.searches import Found, judge_found
from analytic._verdicts.unbounded import check_unbounded, has_no_bound
from analytic._verdicts.values import AtOneSize, Parameters, Subject, unit_of
from analytic._verdicts.verdict import Verdict
from chains import Chain, ChainError, Game, Question, Rules, Strategy, Support, Total
from chains._api.access import STATISTICS, PuzzleTotal
from chains._base.deadline import OutOfTime, time_limit
from chains._base.errors import TooLarge, refuse_unknown
from chains._expressions import tree
from chains._expressions.parameters import admits
from chains._expressions.parser import read_scalar
from chains._expressions.spelling import text_of
from chains._numbers.convert import to_sympy

Letters = Mapping[str, Any] | None

SMALL_SIZE, FAR_SIZE = 100, 10**6
FAR_SECONDS = 3.0
"""How long a solve is tried at a size past FAR_SIZE, before a formula is sought."""


def check(
    claim: Any,
    truth: Any,
    *,
    trials: int | None = None,
    where: Any = None,
    seconds: float = SECONDS,
    letters: Any = None,
    **parameters: Any,
) -> Verdict:
    r"""Judge a claim, as printed, against the truth.

    Args:
        claim: A number, a formula or a whole line, such as "E = 6 H_6 \approx 14.7 rolls".
        truth: An exact number, a Total (its mean), a Strategy (its value), a question, a function of integers,
            a list of terms, a Formula, or what `solve_for`, `maximum`, `minimum` or `first` gave.
        trials: The number of games, if the claim is a simulation's average.
        where: The sizes that a formula is claimed for, as in `derive`.
        seconds: The time allowed for solving at many sizes.
        letters: What the claim's own letters stand for, as in {"N": "n", "q": "1 - p"}.
        parameters: Their values, for a claim about one size.

    >>> from analytic import catalogue
    >>> glasses = catalogue.load("glasses")
    >>> rolls = glasses(n=6).steps()
    >>> check("83.2", rolls.mean()).kind, check("85", rolls, trials=1000).kind
    ('exact', 'consistent')
    >>> check(r"\frac{n}{2}\sum_{k=1}^n \frac{2^k}{k}", glasses.steps().mean()).kind
    'verified'
    >>> check("42.7", glasses.steps().mean(), n=6).hints
    ('It is off by one in n: it gives the answer for n - 1.',)
    >>> [link.kind for link in check("N(1 + 1/2) = 3N/2 = 4", 3, letters={"N": 2}).links]
    ['exact', 'exact', 'wrong']
    """
    if isinstance(claim, Question | PuzzleTotal | Total):
        raise ChainError('The claim comes first, as in check("n*H(n)", question).')
    if isinstance(truth, Chain | Rules | Game):
        raise ChainError("Say what the claim is about, as in check(claim, game.steps().mean()).")
    if isinstance(letters, int):  # a puzzle may have a parameter of that name
        parameters, letters = {**parameters, "letters": letters}, None
    if isinstance(truth, Support) or (isinstance(truth, Total) and isinstance(claim, str) and PARITY.fullmatch(claim)):
        return judge_parity(str(claim), truth.support() if isinstance(truth, Total) else truth)
    if isinstance(truth, Found):
        return judge_found(claim, truth, letters)
    truth = truth.value if isinstance(truth, Strategy) else truth
    truth = truth.mean() if isinstance(truth, PuzzleTotal) else truth
    if isinstance(truth, sympy.Basic) or not (callable(truth) or isinstance(truth, list | tuple | dict)):
        return check_number(claim, _fixed_subject(truth), parameters, trials, letters)
    if isinstance(truth, Question):
        return _check_question(claim, truth, parameters, trials, where, seconds, letters)
    family = _family_of(truth, where, seconds)
    if not parameters:
        judge = AtEverySize(family, right=truth if isinstance(truth, Formula) else None)
        return check_formula(claim, judge, trials, {}, letters)
    refuse_unknown("parameter", parameters, _names(family))
    if missing := [name for name in family.domain.names if name not in parameters]:
        raise ChainError(f"Give a value to {missing[0]} too, or to no parameter.")
    if isinstance(truth, Formula):
        return _check_by_formula(claim, Subject(lambda at: truth(**at)), truth, parameters, trials, letters)

    def answer(at: Parameters) -> sympy.Expr:
        """A probability that is given no value stays a symbol."""
        reals = {name: value for name, value in at.items() if name not in family.domain.names}
        point = (at[name] for name in family.domain.names)
        return _exact(family.function(*point, **reals) if family.takes_reals else truth(**at))

    subject = Subject(answer, formula=lambda at: find_formula(family))
    return check_number(claim, subject, parameters, trials, letters)


def _family_of(truth: Any, where: Any, seconds: float) -> Family:
    if not isinstance(truth, Formula):
        return Family.of(truth, where, seconds)
    landmarks = Landmarks.of(truth._everywhere(), truth._domain)
    return Family(truth, truth._domain, seconds, takes_reals=True, landmarks=landmarks)


def _exact(value: Any) -> sympy.Expr:
    return value if isinstance(value, sympy.Expr) and not value.has(sympy.Float) else to_sympy(read_scalar(value))


def _fixed_subject(truth: Any) -> Subject:
    if isinstance(truth, Total):
        return Subject(lambda at: truth.mean(), "mean", lambda at: truth.variance(), truth._law.name)
    exact = _exact(truth)
    return Subject(lambda at: exact.xreplace({s: _exact(at[s.name]) for s in exact.free_symbols if s.name in at}))


def _check_question(
    claim: Any, question: Question, at: Parameters, trials: int | None, where: Any, seconds: float, letters: Letters
) -> Verdict:
    if has_no_bound(question, at, where):
        return check_unbounded(claim, question, at, trials, letters, where, seconds)
    kinds = question.rules.parameters
    if all(name in at for name, kind in kinds.items() if kind == "integer"):
        verdict = check_at_size(claim, question, at, trials, letters)
        return verdict if kinds.keys() & at.keys() else replace(verdict, _question=question)
    narrowed = question.subs(**at)
    judge = AtEverySize(Family.of(narrowed, where, seconds), question.statistic)
    verdict = check_formula(claim, judge, trials, at, letters, unit_of(question))
    return replace(verdict, _question=None if where else narrowed)


def check_at_size(claim: Any, question: Question, at: Parameters, trials: int | None, letters: Letters) -> Verdict:
    """`at` gives a value to every integer parameter."""
    return check_number(claim, subject_of(question), at, trials, letters)


def subject_of(question: Question) -> Subject:
    def variance(at: Parameters) -> sympy.Expr:
        if question.statistic == "mean":
            return replace(question, statistic="variance")(**at)
        chance = question(**at)
        return chance * (1 - chance)

    def formula(at: Parameters) -> Formula:
        """In the parameters that are large. A formula in fewer is easier to find."""
        largest = max(abs(value) for value in at.values() if isinstance(value, int))
        small = {name: v for name, v in at.items() if not isinstance(v, int) or abs(v) < min(largest, SMALL_SIZE)}
        return find_formula(Family.of(question.subs(**small)))

    is_average = STATISTICS[question.statistic].is_average
    is_count = question.measure is None and question.statistic in ("mean", "median", "quantile")
    spread = variance if is_average else None
    return Subject(lambda at: question(**at), question.statistic, spread, unit_of(question), formula, is_count)


def check_number(claim: Any, subject: Subject, at: Parameters, trials: int | None, letters: Letters) -> Verdict:
    """By a solve if there can be one, and otherwise by the formula for every size."""
    at = {name: _whole_if_so(value) for name, value in at.items()}
    sizes = [abs(value) for value in at.values() if isinstance(value, int)]
    if subject.formula is None or not sizes:
        return _check_by_solve(claim, subject, subject.answer(at), at, trials, letters)
    try:
        with time_limit(FAR_SECONDS if max(sizes) > FAR_SIZE else math.inf):
            exact = subject.answer(at)
    except (TooLarge, OutOfTime) as stop:
        try:
            return _check_by_formula(claim, subject, subject.formula(at), at, trials, letters)
        except NoClosedForm:
            if isinstance(stop, TooLarge):
                raise TooLarge(f"{stop} No formula was found to take the place of the solve.") from None
        exact = subject.answer(at)
    return _check_by_solve(claim, subject, exact, at, trials, letters)


def _whole_if_so(value: Any) -> Any:
    """A size may be given as 1e14, "10^14" or a sympy integer."""
    exact = _exact(value)
    return int(exact) if exact.is_Integer else value


def _check_by_solve(
    claim: Any, subject: Subject, exact: sympy.Expr, at: Parameters, trials: int | None, letters: Letters
) -> Verdict:
    readings = read_line(claim, [*at, *(symbol.name for symbol in exact.free_symbols)], letters, subject.unit)
    _refuse_outside(readings[0], at)
    spread = None
    if trials is not None:
        if subject.variance is None:
            raise ChainError(
                "A simulation is judged by the exact variance: check it against a Total, such as chain.steps()."
            )
        spread = variance_of_mean(subject.variance(at), trials)
    return judge_line(readings, AtOneSize(subject, at, exact, spread))


def _check_by_formula(
    claim: Any, subject: Subject, formula: Formula, at: Parameters, trials: int | None, letters: Letters
) -> Verdict:
    if trials is not None:
        raise ChainError("A simulation is judged by the exact variance: check it against a Total of a size to solve.")
    at, true = {name: _whole_if_so(value) for name, value in at.items()}, formula._everywhere()
    own = {symbol.name: at[symbol.name] for symbol in formula.parameters if symbol.name in at}
    formula._bind((), own)  # which refuses a size outside its range
    exact = held(true, at) if is_long(true, at) else formula(**own)
    readings = read_line(claim, [*at, *(symbol.name for symbol in formula.parameters)], letters, subject.unit)
    _refuse_outside(readings[0], at)
    nearby = replace(subject, answer=lambda near: held(true, near))
    return judge_line(readings, ByFormula(nearby, at, exact, formula=formula))


def _refuse_outside(reading: Reading, at: Parameters) -> None:
    for condition in reading.conditions:
        values = {name: read_scalar(at.get(name, sympy.Symbol(name))) for name in condition.names}
        if not admits(condition, values):
            raise ChainError(f"The claim is made for {text_of(condition)}, so it says nothing of these values.")


def check_formula(
    claim: Any, judge: AtEverySize, trials: int | None, at: Parameters, letters: Letters, unit: str | None = None
) -> Verdict:
    """`at` holds the parameters that were fixed beforehand, which the claim may still mention."""
    family = judge.family
    if trials is not None:
        raise ChainError(f"A simulation is of one size. Give a value to {', '.join(family.domain.names)}.")
    fixed = {name: _exact(value) for name, value in at.items()}
    try:
        readings = read_line(claim, _names(family), letters, unit, fixed)
    except ChainError:  # a function's symbols are known only once it has been called
        family.fetch(family.given[:4] if family.given else list(islice(family.domain.points(), 4)))
        readings = read_line(claim, _names(family), letters, unit, fixed)
    for condition in readings[0].conditions:
        match condition:
            case tree.Compare("==", tree.Name(name), tree.Number(value)):
                raise ChainError(f"The claim is about one case. Give {name}={value} as a parameter.")
    if equalities := tuple(takewhile(lambda side: side.relation == "=", readings[0].sides)):
        judge.refuse_numbers_for_one_size(equalities)
    return judge_line(readings, judge.within(readings[0].conditions))


def _names(family: Family) -> list[str]:
    return [symbol.name for symbol in (*family.domain.integers, *family.domain.reals)]
