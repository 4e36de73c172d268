"""Writing files, so that a failure never leaves half of one."""

import os
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from os import PathLike
from pathlib import Path

from chains._base.errors import ChainError
from chains._documents.names import printable

TEX_SECONDS = 120


def suffix_among(path: str | PathLike[str], known: Iterable[str]) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in known:
        raise ChainError(f"{printable(str(path))}: the name must end in one of {', '.join(known)}.")
    return suffix


def write_atomically(path: str | PathLike[str], content: str | bytes) -> None:
    target = Path(os.path.realpath(path) if "\0" not in str(path) else path)
    draft = target.parent / f".{secrets.token_hex(8)}.tmp"
    try:
        with draft.open("xb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        draft.replace(target)
    except (OSError, ValueError) as error:  # a name may hold a null, and a text half a character
        raise ChainError(f"Cannot write {printable(str(path))}: {getattr(error, 'strerror', error)}.") from None
    finally:
        with suppress(OSError, ValueError):
            draft.unlink()


def compile_pdf(source: str) -> tuple[bytes, str]:
    """Run pdflatex on the source, and return the PDF and the log."""
    program = shutil.which("pdflatex")
    if program is None:
        raise ChainError("A PDF needs pdflatex, which is not installed. Install TeX Live, or write a .tex or .md file.")
    with tempfile.TemporaryDirectory() as folder:
        write_atomically(Path(folder, "page.tex"), source)
        command = [program, "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "page.tex"]
        try:
            run = subprocess.run(
                command, cwd=folder, capture_output=True, timeout=TEX_SECONDS, stdin=subprocess.DEVNULL
            )
        except subprocess.TimeoutExpired:
            raise ChainError(f"pdflatex did not finish in {TEX_SECONDS} s. Write a .tex file instead.") from None
        log = run.stdout.decode(errors="replace")
        if run.returncode:
            reason = next((line for line in log.splitlines() if line.startswith("!")), log[-200:])
            raise ChainError(f"pdflatex failed: {printable(reason)} Write a .tex file to see the source.")
        return Path(folder, "page.pdf").read_bytes(), log
