"""The part of the kernel that never touches sympy. The checker imports nothing else of `chains`."""

from chains._base.deadline import check_time
from chains._base.errors import ChainError, Undefined
from chains._notation.meaning import NotRational, Values, evaluator
from chains._notation.spelling import text_of
from chains._notation.tree import (
    FALSE,
    NO_VALUE,
    ONE,
    TRUE,
    ZERO,
    Add,
    And,
    Call,
    Compare,
    Div,
    Expr,
    If,
    Mul,
    Name,
    Neg,
    Not,
    Number,
    Or,
    Pow,
    Sum,
    Truth,
    all_of,
    any_of,
    call,
    conjuncts,
    fresh_name,
    is_condition,
    lifted,
    product_of,
    sum_of,
)
from chains._numbers.ratio import Ratio, Scalar, divide, irreducibles, symbols_of, variable
from chains._rules.symbolic import OTHERWISE, Move, Source, SymbolicRules
