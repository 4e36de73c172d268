"""The function that opens a file as a Chain, a Game or Rules."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from chains._api.chain import Chain
from chains._api.game import Game
from chains._api.rules import Rules
from chains._choices.process import DecisionProcess
from chains._files.formats import read_file
from chains._files.source import Options
from chains._model.model import Model


def read(
    path: str | PathLike[str],
    *,
    start: Any = None,
    weights: bool = False,
    repair: bool = False,
    decimal_mark: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    columns: Mapping[str, str | None] | None = None,
) -> Chain | Game | Rules:
    """Read the Chain in a table, a graph or a .drn file, the Game if it has actions, or the Rules in a .toml file.

    Args:
        path: The file. The ending of its name tells the format: .csv, .tsv or .xlsx for a table, and
            .json, .graphml, .gexf, .gml or .net for a graph. Any format may be followed by .gz.
        start: A state, its printed name, or a dict of probabilities. By default, the file's own start.
        weights: Scale each state's moves to sum to 1.
        repair: Mend only those rows that miss 1 through rounding.
        decimal_mark: "." or ",", for a spreadsheet whose cells do not show which.
        encoding: Such as "cp1251". UTF-8, UTF-16, UTF-32 and Windows-1252 are recognised without it.
        sheet: The name of the sheet to read, in a workbook with several tables.
        columns: The heading of the column, or the name of the edges' attribute, that has each of the roles "from",
            "to", "probability" and "action", where that is not plain. A probability of None makes a state's moves
            equally likely, and an action of None says that nobody chooses.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "door.csv")
    ...     _ = path.write_text("from,to,probability\\nin,in,0.666\\nin,out,0.333\\n")
    ...     read(path, repair=True).steps().mean()
    3
    """
    found = read_file(path, Options(start, weights, repair, decimal_mark, encoding, sheet, columns), Rules)
    if isinstance(found, DecisionProcess):
        return Game(found)
    return Chain(found) if isinstance(found, Model) else found
