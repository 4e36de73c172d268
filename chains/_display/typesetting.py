"""The pieces of a worked solution, each cut to fit a page: symbols, matrices and linear equations."""

import math
import re
from collections.abc import Hashable, Sequence, Set

import sympy

from chains._documents.blocks import Block, Equation, Line, Math, TextTable
from chains._documents.names import state_name
from chains._documents.values import LINE_WIDTH, equation, maths, shown
from chains._numbers.convert import to_sympy
from chains._numbers.ratio import Scalar

LONGEST_NUMBER, WIDEST_FORMULA = 30, 65
TABLE_WIDTH, TALL_ROWS = 80, 8
ACROSS, DOWN, STAR = Math(r"\cdots", "..."), Math(r"\vdots", "..."), Math(r"\ast", "*")


def symbol(letter: str, index: str | None = None) -> Math:
    return Math(letter, letter) if index is None else Math(f"{letter}_{index}", f"{letter}[{index}]")


def prose(template: str, *values: Line) -> Line:
    """Return our own words, with $maths$ in them and a value for each {}. Users' text goes among the values."""
    rest = iter(values)
    pieces: list[Line] = []
    for piece in re.split(r"(\$[^$]+\$|\{\})", template):
        if piece.startswith("$"):
            pieces.append(Math(piece[1:-1], re.sub(r"_\{?(\w+)\}?", r"[\1]", piece[1:-1])))
        else:
            pieces.append(next(rest) if piece == "{}" else piece)
    return tuple(pieces)


class Symbols:
    """States in maths: by their own names if all are short and plain, and otherwise numbered, with a key."""

    def __init__(self, states: Sequence[Hashable], used: Sequence[int]) -> None:
        self._names = {i: state_name(states[i]) for i in used}
        names = self._names.values()
        plain = re.compile(r"-?\d{1,8}|[A-Za-z][A-Za-z0-9]{0,7}|\(-?\d{1,3}, -?\d{1,3}\)", re.ASCII)
        self._own = all(map(plain.fullmatch, names)) and len(set(names)) == len(names)
        self._symbols = {
            i: Math(rf"\mathrm{{{name}}}", name) if self._own else Math(f"s_{{{k}}}", f"s{k}")
            for k, (i, name) in enumerate(self._names.items(), 1)
        }

    def __getitem__(self, state: int) -> Math:
        return self._symbols[state]

    def indexed(self, letter: str, state: int) -> Math:
        return Math(f"{letter}_{{{self[state].latex}}}", f"{letter}[{self[state].text}]")

    def key(self) -> list[Block]:
        if self._own:
            return []
        rows = [(self[i], name) for i, name in self._names.items()]
        tall = any(len(name) > LONGEST_NUMBER or not name.isascii() for name in self._names.values())
        most = TALL_ROWS if tall else len(rows)  # a table cannot run over a page
        tables = [TextTable(("symbol", "state"), rows[k : k + most]) for k in range(0, len(rows), most)]
        return ["The states are numbered as follows.", *tables]


def _width(piece: Line) -> float:
    """Return about how many digits wide the piece is, with a fraction set one part above the other."""
    text = piece.text if isinstance(piece, Math) else str(piece)
    parts = text.split("/") if text.count("/") == 1 else [text]
    return max(len(re.sub(r"[*^\[\] ]", "", part)) + len(re.findall("[-+]", part)) for part in parts)


def _too_wide(formula: Math) -> bool:
    return _width(formula) > WIDEST_FORMULA or formula.text.startswith("<")


class Typesetter:
    """A typesetter sets values and matrices, and remembers whether any was too long to print in full."""

    def __init__(self, taken: Set[str]) -> None:
        self._taken = taken
        self._notes: dict[str, Line] = {}

    def letter(self, choices: str) -> str:
        """Return the first of the letters that is not one of the user's symbols."""
        return next((letter for letter in choices if letter not in self._taken), choices[-1])

    def value(self, value: Scalar) -> Math:
        number = to_sympy(value)
        exact = maths(number)
        if number.is_Rational and (len(exact.text) > LONGEST_NUMBER or "..." in exact.text):
            self._notes["rounded"] = "A value that ends in dots stands for a long exact number."
            return _leading_digits(number)
        if _too_wide(exact):
            self._notes["left out"] = ("A star ", STAR, " stands for a formula too long to print.")
            return STAR
        return exact

    def notes(self) -> list[Block]:
        return list(self._notes.values())

    def matrix(
        self,
        corner: Line,
        rows: Sequence[Line],
        columns: Sequence[Line],
        entries: Sequence[Sequence[Scalar]],
        longer: bool,
        wider: bool,
    ) -> list[Block]:
        """Return a matrix with its rows and columns named, in as many tables as its width needs."""
        dots = [DOWN] if longer else []
        cells = [[name, *(self.value(row[k]) for row in entries), *dots] for k, name in enumerate(columns)]
        if wider:
            cells.append([*[ACROSS] * (len(rows) + 1), *[""] * len(dots)])
        margin = [corner, *rows, *dots]
        parts: list[list[list[Line]]] = []
        used = float("inf")
        for column in cells:
            width = max(map(_width, column)) + 2.3
            if used + width > TABLE_WIDTH and column[0] is not ACROSS:
                parts.append([margin])
                used = max(map(_width, margin))
            parts[-1].append(column)
            used += width
        grids = [list(zip(*part, strict=True)) for part in parts]
        return [TextTable(header, body) for header, *body in grids]

    def sum(self, constant: Scalar, terms: Sequence[tuple[Scalar, Math]], more: bool) -> list[Math]:
        """Return the terms of constant + a x + b y + ..., each to follow a plus sign."""
        pieces = [self.value(constant)] if constant or not (terms or more) else []
        for factor, unknown in terms:
            value = self.value(factor)
            if to_sympy(factor).is_Add or value.latex.startswith("-"):
                value = Math(rf"\left({value.latex}\right)", f"({value.text})")
            product = Math(rf"{value.latex}\,{unknown.latex}", f"{value.text} * {unknown.text}")
            pieces.append(unknown if factor == 1 else product)
        return [*pieces, ACROSS] if more else pieces

    def result(self, pieces: Sequence[Math], value: sympy.Expr) -> list[Block]:
        """Return the equation of the pieces' sum with the value. A long quotient is given in its two parts."""
        left, right = _added(pieces), shown(value)
        rest: list[Block] = []
        if not value.is_number and _too_wide(right) and not right.text.startswith("<"):
            a, b = symbol(self.letter("AFU")), symbol(self.letter("BGV"))
            top, bottom = (part.expand() for part in sympy.fraction(value))
            right = Math(rf"\frac{{{a.latex}}}{{{b.latex}}}", f"{a.text}/{b.text}")
            rest = ["where", equation(a, top, end=","), equation(b, bottom, end=".")]
        end = "," if rest else "."
        apart = r" \\ &" if sum(map(_width, [*pieces, right])) > LINE_WIDTH and len(pieces) > 1 else ""
        latex = rf"\begin{{aligned}} &{left.latex}{apart} = {right.latex}{end} \end{{aligned}}"
        return [Equation(latex, f"{left.text} = {right.text}{end}"), *rest]


def _leading_digits(number: sympy.Rational) -> Math:
    """Return the number's first digits, cut and not rounded, since dots promise that they are the true ones."""
    power = round((abs(number.p).bit_length() - number.q.bit_length()) * math.log10(2))  # to within 1
    digits = str(abs(number.p) * 10 ** max(0, 12 - power) // (number.q * 10 ** max(0, power - 12)))
    power += len(digits) - 13
    sign, digits = "-" if number.p < 0 else "", digits[:8]
    if -3 <= power < 0:
        text = f"{sign}0.{'0' * (-power - 1)}{digits}"
    else:
        point = power + 1 if 0 <= power < 7 else 1
        text = f"{sign}{digits[:point]}.{digits[point:]}"
    if -3 <= power < 7:
        return Math(rf"{text}\ldots", f"{text}...")
    return Math(rf"{text}\ldots \times 10^{{{power}}}", f"{text}...e{power}")


def _added(pieces: Sequence[Math]) -> Math:
    """Return the sum of the pieces for an aligned block, with a new line wherever one is full."""
    latex, used = "", 0.0
    for piece in pieces:
        if latex and used + _width(piece) > LINE_WIDTH:
            latex, used = latex + r" \\ &\quad{}", 0
        latex += f" + {piece.latex}" if latex else piece.latex
        used += _width(piece) + 4
    return Math(latex, " + ".join(piece.text for piece in pieces))


def relation(lines: Sequence[tuple[Math, Sequence[Math]]], end: str = "") -> list[Block]:
    """Return one displayed equation for each line, so that a page may end between them."""
    return [
        Equation(
            rf"\begin{{aligned}} {left.latex} &= {right.latex}{end} \end{{aligned}}",
            f"{left.text} = {right.text}{end}",
        )
        for left, right in ((left, _added(pieces)) for left, pieces in lines)
    ]
