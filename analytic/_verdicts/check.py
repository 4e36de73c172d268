"""Judge a published answer against any kind of quantity."""

import math
from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import replace
from itertools import takewhile
from typing import Any

import sympy

from analytic._claims.claim import read_line
from analytic._claims.reading import Reading
from analytic._derive.derive import find_formula
from analytic._formula.errors import NoClosedForm
from analytic._formula.formula import Formula
from analytic._quantity.arguments import called
from analytic._quantity.family import SECONDS, Family, GivesQuestion
from analytic._quantity.kinds import Answer, is_function, is_of_unbounded, is_terms, read_quantity, value_of
from analytic._quantity.where import argument_names
from analytic._verdicts.far import ByFormula, is_long, value_or_digits
from analytic._verdicts.formulas import AtEverySize
from analytic._verdicts.keys import open_parameters
from analytic._verdicts.links import judge_line
from analytic._verdicts.numbers import PARITY, judge_parity, variance_of_mean
from analytic._verdicts.searches import Found, judge_found
from analytic._verdicts.unbounded import check_unbounded, has_no_bound
from analytic._verdicts.values import AtOneSize, Parameters, Subject, as_exact, unit_of
from analytic._verdicts.verdict import Verdict
from chains import ChainError, Estimate, Question, Rules, Support, Total
from chains._api.access import STATISTICS, PuzzleTotal
from chains._base.deadline import OutOfTime, time_limit
from chains._base.errors import TooLarge, refuse_unknown
from chains._expressions import tree
from chains._expressions.parameters import admits
from chains._expressions.parser import read_scalar
from chains._expressions.spelling import text_of

Letters = Mapping[str, Any] | None

SMALL_SIZE, FAR_SIZE = 100, 10**6
FAR_SECONDS = 3.0
"""How long a solve is tried at a size past FAR_SIZE, before a formula is sought."""
_NEEDS_VARIANCE = "A simulation is judged by the exact variance: check it against a Total, such as chain.steps()."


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
        truth: Anything that `derive` takes, an exact number, or what `solve_for`, `maximum`, `minimum` or `first` gave.
        trials: The number of games, if the claim is a simulation's average.
        where: The sizes that a formula is claimed for, as in `derive`.
        seconds: The processor time allowed for solving at many sizes.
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
    if isinstance(letters, int):
        raise ChainError(
            '`letters` says what the letters of a claim stand for, as in {"N": "n"}. To give a value to a parameter '
            f"of that name, use question.subs(letters={letters}), or call the function."
        )
    if isinstance(truth, Support):
        return judge_parity(str(claim), truth)
    if isinstance(truth, Found):
        return judge_found(claim, truth, letters)
    quantity = read_quantity(truth)
    if isinstance(quantity, Question):
        return check_question(claim, quantity, parameters, trials, letters, where, seconds)
    if isinstance(quantity, Answer) and quantity.total is not None:
        if isinstance(claim, str) and PARITY.fullmatch(claim):
            return judge_parity(claim, quantity.total.support())
        return check_number(claim, _subject_of_total(quantity.total, parameters), parameters, trials, letters)
    if isinstance(quantity, Answer) and (estimate := quantity.estimate) is not None:
        return _check_estimate(claim, estimate, parameters, trials, letters)
    if not (is_function(quantity) or is_terms(quantity)):
        return check_number(claim, _subject_of_value(value_of(quantity)), parameters, trials, letters)
    try:
        return _check_family(claim, quantity, Family.of(quantity, where, seconds), parameters, trials, letters)
    except GivesQuestion:
        if parameters:
            return check_unbounded(claim, called(quantity, _arguments(quantity, parameters)), {}, trials, letters)
        return check_unbounded(claim, quantity, {}, trials, letters, where, seconds)


def _check_family(
    claim: Any, truth: Any, family: Family, at: Parameters, trials: int | None, letters: Letters
) -> Verdict:
    """Judge a claim against a function, a formula or terms."""
    if not at:
        judge = AtEverySize(family, right=truth if isinstance(truth, Formula) else None)
        return check_formula(claim, judge, trials, {}, letters)
    refuse_unknown("parameter", at, _names(family))
    if missing := [name for name in family.domain.names if name not in at]:
        raise ChainError(f"Give a value to {missing[0]} too, or to no parameter.")
    if isinstance(truth, Formula):
        return _check_by_formula(claim, Subject(lambda at: truth(**at)), truth, at, trials, letters)

    def answer(at: Parameters) -> sympy.Expr:
        """Return the exact value. A probability that is given no value stays a symbol."""
        reals = {name: value for name, value in at.items() if name not in family.domain.names}
        point = tuple(at[name] for name in family.domain.names)
        if family.given is not None and point not in family.given:
            raise ChainError(f"No term is given for {family.domain.label(point)}.")
        if is_of_unbounded(value := family.function(*point, **reals)):
            raise GivesQuestion("The function gives a question about an unbounded game.")
        return as_exact(value)

    def variance(at: Parameters) -> sympy.Expr:
        """Return the variance of one trial, which is known if the function gives the total itself."""
        returned = read_quantity(truth(**_arguments(truth, at))) if is_function(truth) else None
        if isinstance(returned, Question) and (of_question := subject_of(returned).variance):
            return of_question({})
        if isinstance(returned, Answer) and returned.total is not None:
            return returned.total.variance()
        if isinstance(returned, Answer) and returned.estimate is not None:
            return _variance_of_trial(returned.estimate)
        raise ChainError(_NEEDS_VARIANCE)

    subject = Subject(answer, variance=variance, formula=lambda at: find_formula(family))
    verdict = check_number(claim, subject, at, trials, letters)
    if verdict.kind == "wrong" and is_function(truth) and (estimate := _estimate_at(truth, at)) is not None:
        as_figure = _check_estimate(claim, estimate, at, trials, letters)
        return verdict if as_figure.kind == "wrong" else as_figure  # The first has the hints from other sizes.
    return verdict


def _estimate_at(function: Any, at: Parameters) -> Estimate | None:
    """Return the script's estimate that the function gives at this size, if it gives one."""
    arguments = _arguments(function, at)
    if any(isinstance(value, int) and abs(value) > FAR_SIZE for value in arguments.values()):
        return None
    try:
        returned = read_quantity(function(**arguments))
    except (ChainError, TypeError):  # The verdict came by another route, such as a formula.
        return None
    return returned.estimate if isinstance(returned, Answer) else None


def _check_estimate(claim: Any, estimate: Estimate, at: Parameters, trials: int | None, letters: Letters) -> Verdict:
    """Judge a claim as a figure that a real run of the script may print."""
    subject = Subject(lambda at: estimate.value, variance=lambda at: _variance_of_trial(estimate))
    is_averaged = trials is None and estimate.trials > 1 and estimate.standard_error is not None
    verdict = check_number(claim, subject, at, estimate.trials if is_averaged else trials, letters)
    if verdict.kind == "wrong" and estimate._has_unknown_noise():
        raise ChainError(
            f"The claim is not the limit, but it is not known how far {estimate.trials:,} trials may be from "
            "that. To judge it as a claim about the limit, check it against the estimate's `value`."
        )
    return verdict


def _variance_of_trial(estimate: Estimate) -> sympy.Expr:
    if (variance := estimate._variance()) is None:
        raise ChainError("The standard error of this estimate is not known. Check the claim without `trials`.")
    return variance * estimate.trials


def _arguments(function: Any, at: Parameters) -> dict[str, Any]:
    """Return the function's arguments in their order, with a symbol for each that has no value."""
    exact = {name: as_exact(at.get(name, sympy.Symbol(name))) for name in argument_names(function)}
    return {name: _whole_if_so(value) for name, value in exact.items()}


def _subject_of_total(total: Total, at: Parameters) -> Subject:
    if given := sorted(at.keys() & {symbol.name for symbol in total.mean().free_symbols}):
        # A move may vanish at that value, so it cannot just be put into the mean.
        raise ChainError(f"Give {given[0]} its value in the chain, as in chain.subs({given[0]}=...), and ask again.")
    return Subject(lambda at: total.mean(), "mean", lambda at: total.variance(), total.name)


def _subject_of_value(truth: Any) -> Subject:
    exact = as_exact(truth)
    return Subject(lambda at: exact.xreplace({s: as_exact(at[s.name]) for s in exact.free_symbols if s.name in at}))


def check_question(
    claim: Any,
    question: Question,
    at: Parameters,
    trials: int | None,
    letters: Letters,
    where: Any = None,
    seconds: float = SECONDS,
    executor: Executor | None = None,
    right: Formula | None = None,
) -> Verdict:
    """Judge a number if `at` fixes every integer parameter, and otherwise a formula. `right` is the true one."""
    if has_no_bound(question, at, where):
        return check_unbounded(claim, question, at, trials, letters, where, seconds)
    is_provable = isinstance(question.rules, Rules)
    if open_parameters(question, at):
        if question.statistic == "support":
            raise ChainError("The support is found at one size: give a value to every parameter.")
        narrowed = question.subs(**at)
        judge = AtEverySize(Family.of(narrowed, where, seconds, executor), question.statistic, right)
        verdict = check_formula(claim, judge, trials, at, letters, unit_of(question))
        return replace(verdict, _question=narrowed if is_provable and not where else None)
    if question.statistic == "support":
        return judge_parity(str(claim), question(**at))
    verdict = check_number(claim, subject_of(question), at, trials, letters)
    return replace(verdict, _question=question if is_provable and not at else None)


def subject_of(question: Question) -> Subject:
    def variance(at: Parameters) -> sympy.Expr:
        if question.statistic == "mean":
            return replace(question, statistic="variance")(**at)
        chance = question(**at)
        return chance * (1 - chance)

    def formula(at: Parameters) -> Formula:
        """Return a formula in just the parameters that are large, since one in fewer is easier to find."""
        largest = max(abs(value) for value in at.values() if isinstance(value, int))
        small = {name: v for name, v in at.items() if not isinstance(v, int) or abs(v) < min(largest, SMALL_SIZE)}
        return find_formula(Family.of(question.subs(**small)))

    is_average = STATISTICS[question.statistic].is_average
    is_count = question.measure is None and question.statistic in ("mean", "median", "quantile")
    spread = variance if is_average else None
    return Subject(lambda at: question(**at), question.statistic, spread, unit_of(question), formula, is_count)


def check_number(claim: Any, subject: Subject, at: Parameters, trials: int | None, letters: Letters) -> Verdict:
    """Judge a claim about one size by a solve if there can be one, and otherwise by the formula for every size."""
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
    """Return a whole value as an int, since a size may be given as 1e14, "10^14" or a sympy integer."""
    exact = as_exact(value)
    return int(exact) if exact.is_Integer else value


def _check_by_solve(
    claim: Any, subject: Subject, exact: sympy.Expr, at: Parameters, trials: int | None, letters: Letters
) -> Verdict:
    readings = read_line(claim, [*at, *(symbol.name for symbol in exact.free_symbols)], letters, subject.unit)
    _refuse_outside(readings[0], at)
    spread = None
    if trials is not None:
        if subject.variance is None:
            raise ChainError(_NEEDS_VARIANCE)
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
    exact = value_or_digits(true, at) if is_long(true, at) else formula(**own)
    readings = read_line(claim, [*at, *(symbol.name for symbol in formula.parameters)], letters, subject.unit)
    _refuse_outside(readings[0], at)
    nearby = replace(subject, answer=lambda near: value_or_digits(true, near))
    return judge_line(readings, ByFormula(nearby, at, exact, formula=formula))


def _refuse_outside(reading: Reading, at: Parameters) -> None:
    for condition in reading.conditions:
        values = {name: read_scalar(at.get(name, sympy.Symbol(name))) for name in condition.names}
        if not admits(condition, values):
            raise ChainError(f"The claim is made for {text_of(condition)}, so it says nothing of these values.")


def check_formula(
    claim: Any, judge: AtEverySize, trials: int | None, at: Parameters, letters: Letters, unit: str | None = None
) -> Verdict:
    """Judge a claim about every size. It may still mention the parameters that were fixed beforehand, in `at`."""
    family = judge.family
    if trials is not None:
        raise ChainError(f"A simulation is of one size. Give a value to {', '.join(family.domain.names)}.")
    fixed = {name: as_exact(value) for name, value in at.items()}
    try:
        readings = read_line(claim, _names(family), letters, unit, fixed)
    except ChainError:  # a function's symbols are known only once it has been called
        family.fetch(family.first_points(4)[:4])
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
