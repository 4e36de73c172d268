"""Tell the names of quantities, such as E[T] or "the expected time", from formulas."""

import re
from collections.abc import Collection

from analytic._claims.markup import HIDDEN, TEXT, top_level

_GROUP = rf"(?:\\left|\\[bB]igg?l?|\\!)?\s?(?:[(\[]{HIDDEN}*[)\]]|\\\{{{HIDDEN}*\}})"
_BRACED = rf"\{{{HIDDEN}*\}}"
_STYLE = r"\\(?:mathbb|mathcal|mathsf|mathit|Bbb|bar|hat|tilde|overline|widehat|rm|bf)\s?"
_HEAD = rf"(?:(?:{TEXT}|{_STYLE})?{_BRACED}|{_STYLE}[A-Za-z]|\\?[^\W\d_]+)"
_SCRIPT = rf"(?:[_^](?:(?:{TEXT})?{_BRACED}|\\[a-z]+|\w+|\*)|['′*²₀-₉ₙₖ])"
_NAME = rf"(?:{_HEAD}(?:\s?{_SCRIPT}){{0,3}}(?:\s?{_GROUP})?|\\langle .{{1,20}}\\rangle|⟨.{{1,20}}⟩)"
_PROSE = r"(?:(?:[^\W\d_]{2,}(?:[-'’][a-z]+)?|[aA#]),?\s)"
_SENTENCE = rf"{_PROSE}{{2}}(?:{_PROSE}|\s|\w\s|[0-9]{{2,}}\s){{0,60}}"
"""After two words, letters and numbers may be among them."""
_SUBJECT = re.compile(rf"(?:{_PROSE}?|{_SENTENCE}){_NAME}")
_LETTER = re.compile(r"(?:[^\W\d_]|\\?(?:pi|gamma))(?:_\w+|_\{\w+\})?\s?(?:\([\w ,<>=≤≥|]*\)|\[[\w ,<>=≤≥|]*\])?")
_OPERATOR = re.compile(r"\\(?:[dtc]?frac|sqrt|[dt]?binom|sum|prod|ln|log|exp)(?![A-Za-z])")
_QUANTITY = re.compile(
    r"(?:(?<![A-Za-z])(?:E|P|V|Pr|Var|var|Cov)|[𝔼ℙ])\}?(?:_\w|_\{[^{}]*\})?\s*(?:\\left|\\[bB]igg?l?|\\!)*\s*[(\[]"
    r"|(?<![A-Za-z\\])(?![HFL])[A-Za-z]_"
)
MODIFIED = re.compile(
    r"""\W*(?:(?:so|thus|hence|then|and|the|an?|one|two|three|\w+(?=\ times)|1)\W+){0,3}
    (?:twice|thrice|half|double|triple|times|minus|square|cube|reciprocal|inverse|negative|log|ln|logarithm|complement
      |(?:third|quarter|fifth|tenth)s?(?=\ of)|(?:more|less)\ than(?=\ the))
    (?=\s+(?:of|the|that|this|its|root|mean|average|expect|prob|chance|[^a-z\s]|[a-z]\b))
    |.*\b(?:squared|cubed|doubled|halved|(?:plus|minus|less|times|divided\ by|multiplied\ by)\ (?:one|two|[0-9]+))
      \s*(?:is\b|:|$)
    |.*\b(?:mean|average|median|variance|expectation|expected\ value|probability|answer|(?-i:E))\ ?
      (?:(?:minus|plus|divided\ by|multiplied\ by)\b|(?:times|less)\ (?:the|\w)\b|over\ \w+\ is\b
        |[-+−*/×]\ ?(?:the\ )?\w{1,8}\ ?(?:is\b|:|$)|\([x×*/÷]\ ?[0-9])
    |.*\b(?:sum|difference|product|ratio)\ (?:of|between)\ the\ (?:mean|average|median|variance)\b
    |[0-9.]+\ ?%\ of|(?:E|μ|\\mu)(?:\[\w\]|\(\w\))?(?:\^\{?2\}?|²)$""",
    re.IGNORECASE | re.VERBOSE,
)
"""A subject that is some function of the answer, as "Twice the mean" and "The mean less one" are."""


def is_name(text: str) -> bool:
    """Tell whether text that did not parse has the shape of a name. N(N + 1) is a formula in a strange letter."""
    repeats_its_letter = re.match(r"([A-Za-z]) ?(?:\\left)?\((?=.*\b\1\b)(?=.*[-+−])", text)
    if len(text) > 300 or repeats_its_letter or _OPERATOR.match(text) or MODIFIED.match(text):
        return False
    return bool(_SUBJECT.fullmatch(top_level(text)))


def is_shifted(name: str, parameters: Collection[str]) -> bool:
    """Tell whether a name may be of the answer at another size, as T(2n), T(n + 1) and E[T_{n-1}] are."""
    sizes = re.findall(r"[({\[]([-+−*/^ 0-9]*([^\W\d])[-+−*/^² 0-9]*)[)}\]]", name)
    return any(letter in parameters and size.strip() != letter for size, letter in sizes)


def is_letter(text: str) -> bool:
    """Tell whether text is one letter with plain arguments, as L_n is. Heading a line, that is always a name."""
    return bool(_LETTER.fullmatch(text))


def holds_quantities(text: str) -> bool:
    """Tell whether text that is no formula speaks of other quantities, as E[X] + E[Y] and 1/p_i do."""
    return bool(_QUANTITY.search(text))
