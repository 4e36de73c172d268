"""All that `analytic` may use of `chains` beyond its public names. None of it is promised to users."""

from chains._api.chain import Chain
from chains._api.question import Event, Puzzle
from chains._api.unbounded import lazily
from chains._base.deadline import OutOfTime, check_time, counting_work, now, time_limit, work_limit
from chains._base.errors import TooLarge, Undefined, place, refuse_unknown, unknown_name
from chains._base.limits import Limits, limits_given, limits_in_force
from chains._base.progress import Progress
from chains._model.model import Model
from chains._model.symbols import symbol_names
from chains._model.watch import answered_like, watching_models
from chains._notation import tree
from chains._notation.evaluate import compiled, value_at
from chains._notation.forms import Conditional, Remainder, parts_of
from chains._notation.from_sympy import as_tree
from chains._notation.meaning import NotRational, Values, evaluator, whole
from chains._notation.numerals import Numeral, read_numeral
from chains._notation.parser import condition_tree, number_tree, parse_expression, read_scalar
from chains._notation.spelling import text_of
from chains._notation.to_sympy import as_sympy
from chains._notation.tokens import MAX_LENGTH
from chains._numbers.convert import factored, polynomial_expr, times, to_fraction, to_scalar, to_sympy
from chains._numbers.floats import recover
from chains._numbers.ratio import Ratio, Scalar, divide, irreducibles, symbols_of, variable
from chains._python.code import names as python_names
from chains._python.code.source import definition, excerpt
from chains._report.pictures.axes import new_axes, plain_label, save_figure
from chains._report.rules import describe_rules, point
from chains._rules.explicit import OTHERWISE
from chains._rules.play import Play, admits, by_name, described
from chains._rules.schema import (
    plain,
    read_condition,
    read_condition_tree,
    read_number,
    read_number_tree,
    read_quantity_tree,
)
from chains._rules.statistics import STATISTICS
from chains._rules.symbolic import Move, SymbolicRules
from chains._rules.view import SympyMove, SympyRules, condition_of
from chains._text.blocks import (
    Block,
    Demonstration,
    Equation,
    Heading,
    Items,
    Line,
    Math,
    Statement,
    Strong,
    Table,
    joined,
)
from chains._text.conventions import explained
from chains._text.document import Displayed, Publishable
from chains._text.formulas import formula_latex, formula_text
from chains._text.names import counted, listed, printable, quoted, shortened, state_name
from chains._text.output import suffix_among, write_atomically
from chains._text.plain import line_text
from chains._text.shorthand import shorthand
from chains._text.values import equation, maths, prose, shown
from chains._text.width import set_width


def model_of(chain: Chain) -> Model:
    """The chain's own states and moves, apart from any horizon."""
    return chain._game.base
