"""The running of Lean on a file that we wrote."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from chains import ChainError
from chains._documents.names import printable
from chains._documents.output import write_atomically

SECONDS = 600
STANDARD_AXIOMS = frozenset({"propext", "Classical.choice", "Quot.sound"})


def run_lean(source: str) -> str:
    """Return what Lean prints for a file that it accepts."""
    program = shutil.which("lean")
    if program is None:
        raise ChainError(
            "Lean is not installed: there is no `lean` on the PATH. "
            "Install Lean 4.33, as with `micromamba install -c conda-forge lean4`, or only write the .lean file."
        )
    with tempfile.TemporaryDirectory() as folder:
        write_atomically(Path(folder, "proof.lean"), source)
        try:
            run = subprocess.run(
                [program, "proof.lean"], cwd=folder, capture_output=True, timeout=SECONDS, stdin=subprocess.DEVNULL
            )
        except subprocess.TimeoutExpired:
            raise ChainError(
                f"Lean did not finish in {SECONDS} s. Write the .lean file, and run it yourself."
            ) from None
        except OSError as error:
            raise ChainError(f"Cannot run {printable(program)}: {error.strerror}.") from None
    output = (run.stdout + run.stderr).decode(errors="replace")
    if run.returncode:
        reason = next((line for line in output.splitlines() if "error" in line), output[-200:])
        raise ChainError(f"Lean did not accept the proof, which is written for Lean 4.33: {printable(reason)}")
    return output


def check_with_lean(source: str) -> None:
    """Raise ChainError unless the kernel accepts `answer`, from none but the standard axioms."""
    found = re.search(r"^'answer' depends on axioms: \[(.*?)\]", run_lean(source), re.MULTILINE | re.DOTALL)
    if found is None or not STANDARD_AXIOMS.issuperset(re.findall(r"[^,\s]+", found[1])):
        raise ChainError("Lean did not report that `answer` rests on its standard axioms alone.")
