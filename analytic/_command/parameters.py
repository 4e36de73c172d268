"""`chains find`, and the digits and limit of a derived formula."""

from argparse import Namespace

from analytic._command import inputs, records
from analytic._formula.formula import Formula
from analytic._parameters.first import First
from analytic._parameters.keys import SEARCH_KEYS, right_answers, search, search_label
from analytic._parameters.optimum import Optimum
from chains import decimal
from chains._documents.names import printable
from chains._documents.plain import line_text
from chains._documents.values import shown
from chains._expressions.parameters import described


def find(options: Namespace) -> tuple[str, records.Record]:
    question, title, label = inputs.question_in(options)
    wanted = {key: value for key in SEARCH_KEYS if (value := getattr(options, key, None)) is not None}
    heading = search_label(label, wanted)
    found = search(question, wanted, inputs.parameters_of(options.words, question.rules), **inputs.budget(options))
    answers = right_answers(found, wanted)
    record: records.Record = {
        "question": heading,
        "answers": [*map(records.exact, answers)],
        "decimals": [*map(decimal, answers)],
    }
    if isinstance(found, Optimum):
        record |= {"value": records.exact(found.value), "at": [*map(records.exact, found.ties)]}
        record["attained"] = found.attained
    if isinstance(found, First):
        record["assumes"] = found.assumes
    return printable(f"{title}: {heading}") + f"\n{found._document().text()}", record


def further(formula: Formula, puzzle: inputs.Puzzle, options: Namespace) -> tuple[list[str], records.Record]:
    """Return the lines and the entries of the record that `--at` and `--limit` add to `chains derive`."""
    lines: list[str] = []
    record: records.Record = {}
    if options.at:
        at = inputs.parameters_of(options.at, puzzle)
        record["decimal"] = formula.decimal(options.digits, **at)
        lines.append(f"At {described(at)} it is {record['decimal']}, to {options.digits} digits.")
    if options.limit is not None:
        limit = formula.limit(options.limit or None)
        record["limit"] = records.exact(limit)
        lines.append(f"Its limit is {line_text(shown(limit, options.digits))}.")
    return lines, record
