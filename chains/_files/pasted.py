"""Read a matrix as LaTeX, numpy, R or MATLAB prints it."""

import re

from chains._base.errors import ChainError
from chains._documents.names import quoted

_LATEX = re.compile(r"\\begin\{(?:(?:array|tabular)\}\s*\{[^{}]*|\w*matrix)\}(.*)\\end\{\w+\}", re.DOTALL)
_BRACKETS = re.compile(r"(?:[\w.]+\(\s*)?\[(.*)\](?:\s*(?:,\s*dtype=[\w.]+)?\))?", re.DOTALL)
_R_CALL = re.compile(r"matrix\(\s*c\(([^()]*)\)((?:\s*,\s*(?:(?:n(?:row|col)\s*=\s*)?\d+|byrow\s*=\s*\w+))+)\s*\)")
_DRESS = re.compile(r"\\(?:left|right)\s*[()\[\]]|\\[\[\]]|\\(?:begin|end)\{equation\*?\}|[$.,;\s]")


def as_table(text: str) -> str:
    """Return a pasted matrix as a table. Only a name may stand beside it, since a factor or power would change it."""
    plain = re.sub(r"(?m)^ *(?:\[\d+,\]|(?:\[,\d+\] *)+$)", "", text)  # R's numbering of rows and columns
    if match := _LATEX.search(plain):
        rows = re.split(r"\\\\(?:\[\w+\])?", re.sub(r"\\hline|\\(?:top|mid|bottom)rule|\$", "", match[1]))
        cells = [[re.sub(r"^\\text\w*\{(.*)\}$", r"\1", " ".join(c.split())) for c in row.split("&")] for row in rows]
    elif match := _R_CALL.search(plain):
        entries = "".join(match[1].split()).split(",")
        size = int(len(entries) ** 0.5)
        if size**2 != len(entries) or set(re.findall(r"\d+", match[2])) != {str(size)}:
            raise ChainError("The matrix must be square.")
        by_row = re.search(r"byrow\s*=\s*T", match[2])
        cells = [entries[i * size : (i + 1) * size] if by_row else entries[i::size] for i in range(size)]
    elif match := _BRACKETS.search(plain):
        rows = re.findall(r"\[([^\[\]]*)\]", match[0]) if "]" in match[1] else re.split(r"[;\n]", match[1])
        cells = [[cell.strip() for cell in row.split("," if "," in row else None)] for row in rows]
    else:
        return plain
    beside = _DRESS.sub("", plain[: match.start()]) + " " + _DRESS.sub("", plain[match.end() :])
    if not re.fullmatch(r"(?:[\w\\{}]+(?:=|<-))? ", beside):
        raise ChainError(f"{quoted(beside.strip())} stands beside the matrix, and may change it. Work it in.")
    return "\n".join("\t".join(row) for row in cells if any(row))
