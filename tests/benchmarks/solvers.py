"""Time build plus solve beside other exact tools: `python tests/benchmarks/solvers.py --help`.

Every measurement is a fresh process on one thread. It imports its tool and solves one tiny game before the
clock starts, but that leaves SciPy's import to be counted in any game that needs it.
Times are CPU seconds; memory is the peak of the whole process. Needs Linux or macOS.
"""

import argparse
import contextlib
import hashlib
import json
import math
import os
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EVERY_PEER = ("storm-bisim", "storm", "flint", "sympy", "icepool")
STORM = ("storm-bisim", "storm")
TABLES = {
    "table": {
        **dict.fromkeys(("coupon 20000", "glasses 5000", "cube 14", "hop 5000", "grid 80"), EVERY_PEER),
        "ruin 100": ("storm-bisim", "sympy"),
        "skew_grid 50": ("flint", "storm-bisim"),
        "random_graph 1000": ("flint", "storm-bisim"),
    },
    "puzzles": {
        **dict.fromkeys(("first_to 1000", "lopsided_first_to 1000", "three_first_to 60", "urn 500"), STORM),
        "first_to 200": (*STORM, "loop", "icepool"),
        "towers 30": STORM,
        "ruin_rules 100000": (*STORM, "icepool"),
    },
}
"""Each game with its peers, the likely best first. Those left out take many times as long, or cannot play it."""
PEERS = [*EVERY_PEER, "loop", "storm-bisim-elim", "storm-bisim-sig"]
TINY_GAMES = {
    "pattern races": "penney 2000",
    "boards with one die": "one_die 2000",
    "boards with two dice": "two_dice 2000",
}
FIGURES = {
    "tasks": {
        "The mean of fair ruin from `Rules`, ten million states": [("mean_past_the_limit", "ruin_rules 10000000")],
        "The variance of first to 1,000 points, after the mean": [("variance_after_mean", "first_to 1000")],
        "The variance of a d4 that gives the number of d6, and so on to d20; only calling its `step`": [
            ("variance_of_sum", "cascade 5"),
            ("only_calling_step", "cascade 5"),
        ],
        "The fundamental matrix of a fair walk on 999 states": [("fundamental_matrix", "fair_ruin 1000")],
        **{
            f"The means of 2,000 {name}, of about 13 states; only calling their `step`": [
                ("many_means", row),
                ("only_calling_steps", row),
            ]
            for name, row in TINY_GAMES.items()
        },
        "Refusing an unbounded walk in one dimension; in two": [("refusal", "walk 1"), ("refusal", "walk 2")],
        "The same from `Rules`": [("refusal_of_rules", "walk 1"), ("refusal_of_rules", "walk 2")],
        "Refusing a billion glasses; a frog with a million leaps": [
            ("refusal_of_glasses", "glasses 1000000000"),
            ("refusal_of_frog", "frog 1000000"),
        ],
    },
    "variances": {row: [("variance_after_mean", row)] for row in TABLES["table"]},
    "shapes": {
        **{
            row: [("mean", row)]
            for row in (
                *("space 30", "skew_space 16", "grid 300", "race 100000", "snakes 10000", "heads 5000", "hanoi 10"),
                *("painting 30", "funnel 80", "decimal_grid 30", "stumble 20000", "ruin 300", "random_graph 3000"),
            )
        },
        "skew_grid 40, conditioned": [("conditioned_mean", "skew_grid 40")],
        "coupon 331, two quantiles": [("median_and_99_percent", "coupon 331")],
        "glasses 6, a million games": [("million_games", "glasses 6")],
    },
}
GROWING = {"fair_ruin": 100_000, "hop": 50_000, "countdown": 100_000, "coupon": 20_000}
IN_THE_MANUAL = [*TABLES, "growth", "tasks", "start-up"]
PARTS = [*IN_THE_MANUAL, "variances", "shapes"]
CENTS = """from,to,probability,cost
a,b,0.5,19.99
a,a,0.45,4.35
a,end,0.05,1250.75
b,a,0.7,1250.75
b,b,0.28,19.99
b,end,0.02,0
"""
MEMORY_CAP = 4 * 2**30
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
REPEATED_SECONDS = 2
BEATEN = 1.5
"""A peer is stopped once it has taken this many times as long as the best peer so far."""


def timed(work, cap):
    signal.setitimer(signal.ITIMER_PROF, cap)  # the default action ends the process, even inside a library
    system = resource.getrusage(resource.RUSAGE_SELF).ru_stime
    began = time.thread_time()  # while that timer runs, the process's clock moves in ticks
    answer = work()
    seconds = time.thread_time() - began
    signal.setitimer(signal.ITIMER_PROF, 0)
    usage = resource.getrusage(resource.RUSAGE_SELF)
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return answer, {"seconds": seconds, "user": seconds - (usage.ru_stime - system), "megabytes": peak}


def measure_here(what, row, cap):
    """One tool or figure on one row."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    import solver_tools
    import solver_workloads

    try:
        tool = solver_tools.TOOLS.get(what, solver_tools.Chains)()
    except ImportError:
        return {"failure": "not installed"}
    with contextlib.suppress(solver_tools.Unsupported):
        tool.solve(solver_workloads.game("glasses 5"))
    if what not in solver_tools.TOOLS:
        import solver_figures

        return timed(getattr(solver_figures, what)(row), cap)[1]
    game = solver_workloads.game(row)
    try:
        answer, result = timed(lambda: tool.solve(game), cap)
    except solver_tools.Unsupported as error:
        return {"failure": str(error)}
    except MemoryError:
        return {"failure": "memory"}
    values = [str(tool.read(answer, game, point)) for point in solver_tools.POINTS]
    return {**result, "answer": hashlib.sha256(" ".join(values).encode()).hexdigest()}


def measure_once(what, row, cap):
    command = [sys.executable, __file__, "--child", what, row, "--cap", str(cap)]
    run = subprocess.run(command, capture_output=True, text=True, env=os.environ | ONE_THREAD)
    if run.returncode == 0:
        return json.loads(run.stdout.splitlines()[-1])
    if run.returncode == -signal.SIGPROF:
        return {"failure": f"> {cap:.2g}"}
    if "alloc" in run.stdout + run.stderr or "MemoryError" in run.stderr:
        return {"failure": "memory"}
    print(f"{what} on {row} failed:\n{run.stderr[-500:]}", file=sys.stderr)
    return {"failure": "failed"}


def measure(what, row, cap, repeats):
    """The fastest of several runs, where they are short."""
    runs = [measure_once(what, row, cap)]
    if runs[0].get("seconds", math.inf) < REPEATED_SECONDS:
        runs += [measure_once(what, row, cap) for _ in range(repeats - 1)]
    return min(runs, key=lambda run: run.get("seconds", math.inf))


def cell(result):
    return result.get("failure") or f"{result['seconds']:.3g} ({result['megabytes']:.0f})"


def show(*cells, heading=False):
    print("\n" * heading + "| " + " | ".join(cells) + " |" + ("\n" + "|---" * len(cells) + "|") * heading, flush=True)


def race(row, tools, options):
    """Each tool's result, and the best peer's time."""
    results, best = {}, math.inf
    for tool in tools:
        cap = options.cap if options.patient or tool == "chains" else min(options.cap, max(BEATEN * best, 1))
        results[tool] = measure(tool, row, cap, options.repeats)
        if tool != "chains":
            best = min(best, results[tool].get("seconds", math.inf))
    return results, best


def table(games, options):
    """Whether all went well: we answered every row, and no two answers differ."""
    games = {row: options.tools or ("chains", *games.get(row, EVERY_PEER)) for row in options.rows or games}
    columns = list(dict.fromkeys(tool for tools in games.values() for tool in tools))
    show("Game", *columns, "Lead", heading=True)
    leads, sound = [], True
    for row, tools in games.items():
        results, best = race(row, tools, options)
        own = results.get("chains", {}).get("seconds", math.nan)
        agreed = len({result["answer"] for result in results.values() if "answer" in result}) <= 1
        sound &= agreed and "failure" not in results.get("chains", {})
        verdict = ""
        if not agreed:
            verdict = "ANSWERS DIFFER"
        elif math.isfinite(best / own):
            leads.append(best / own)
            verdict = f"{best / own:.1f}×"
        elif math.isfinite(own) and any(cell(result)[0] == ">" for result in results.values()):
            verdict = f"> {options.cap / own:.1f}×"
        show(row, *(cell(results[tool]) if tool in results else "–" for tool in columns), verdict)
    if leads:
        mean = statistics.geometric_mean(leads)
        print(f"\nLead on the best peer: geometric mean {mean:.1f}×, least {min(leads):.1f}×")
    return sound


def figures(part, options):
    show("Task", "Seconds (MB)", heading=True)
    for name, entries in FIGURES[part].items():
        show(name, "; ".join(cell(measure(*entry, options.cap, options.repeats)) for entry in entries))


def growth(options):
    show("Game", "Seconds (MB)", "At ten times the size", "Growth", "Without system time", heading=True)
    for name, size in GROWING.items():
        small, large = (measure("mean", f"{name} {n}", options.cap, options.repeats) for n in (size, 10 * size))
        ratios = (large.get(kind, math.nan) / small.get(kind, math.nan) for kind in ("seconds", "user"))
        show(f"{name} {size}", cell(small), cell(large), *(f"{ratio:.1f}×" for ratio in ratios))


def process_seconds(arguments, folder):
    """With Python's bytecode kept from run to run, as it is in an installed package."""
    environment = os.environ | ONE_THREAD | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True, env=environment)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def start_up():
    show("A whole process", "Seconds", heading=True)
    with tempfile.TemporaryDirectory() as folder:
        (cents := Path(folder, "cents.csv")).write_text(CENTS)
        commands = {
            "`import sympy`": ["-c", "import sympy"],
            "`import chains`": ["-c", "import chains"],
            "`chains --help`": ["-m", "analytic", "--help"],
            "`chains solve` on three states with costs in cents": ["-m", "analytic", "solve", cents, "--cost", "cost"],
        }
        for name, arguments in commands.items():
            show(name, f"{min(process_seconds(arguments, folder) for _ in range(4)):.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}, else the first five")
    parser.add_argument("--rows", nargs="+", help='games of solver_workloads.py, as in "grid 80"')
    parser.add_argument("--tools", nargs="+", choices=["chains", *PEERS])
    parser.add_argument("--cap", type=float, default=60, help="CPU seconds for one measurement (60)")
    parser.add_argument("--patient", action="store_true", help="give even a beaten peer the whole cap")
    parser.add_argument("--repeats", type=int, default=3, help="runs of an entry under 2 s (3)")
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        print(json.dumps(measure_here(*options.child, options.cap)))
        return 0
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()!r}")
    sound = True
    for part in options.parts or IN_THE_MANUAL:
        if part in TABLES:
            sound &= table(TABLES[part], options)
        elif part in FIGURES:
            figures(part, options)
        elif part == "growth":
            growth(options)
        else:
            start_up()
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main())
