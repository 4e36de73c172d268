"""The `%%exactly` cell magic."""

import shlex
from typing import Any

from chains._scripts.estimates import of_source
from chains._scripts.found import Estimates


def load_ipython_extension(shell: Any) -> None:
    """Add `%%exactly`, which reads its cell as a script. The words after it are the script's arguments."""

    def exactly(line: str, cell: str) -> Estimates:
        text = "\n" + "".join("\n" if row.lstrip().startswith("%matplotlib") else row for row in cell.splitlines(True))
        return of_source(text, "<cell>", shlex.split(line), given=shell.user_ns)

    shell.register_magic_function(exactly, "cell")
