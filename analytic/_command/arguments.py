"""The command's arguments and help."""

import argparse
import re
from collections.abc import Sequence
from typing import Any

NEGATIVE, BAD_INPUT, INTERRUPTED = 1, 2, 130
DESCRIPTION = "Probability puzzles, exactly: from the rules of a game to a formula and its proof."
EXAMPLES = """examples:
  chains audit
  chains exactly simulation.py
  chains solve glasses n=6
  chains derive coupon --ask variance
  chains prove hop --cost seconds -o hop.tex
  chains check hop N=56 "1764.5" --cost seconds

exit codes: 0 done; 1 a wrong claim, or no formula or proof; 2 bad input"""
PUZZLE = "a name from `chains list`, or a file: a puzzle (.toml), a table (.csv, .tsv, .xlsx), a graph, or .drn"


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *rest: Any) -> None:
        from importlib.metadata import version

        print(f"analytic-chains {version('analytic-chains')}")
        parser.exit()


class _Parser(argparse.ArgumentParser):
    """A parser that looks up the statistics only to show the help that lists them, since they need sympy."""

    def format_help(self) -> str:
        for action in self._actions:
            if action.dest in ("ask", "of") and action.help:
                from chains._api.access import STATISTICS, TOTAL_STATISTICS

                with_argument = (name for name in TOTAL_STATISTICS if STATISTICS[name].takes_argument)
                action.help = action.help.format(
                    statistics=", ".join(TOTAL_STATISTICS), with_argument=", ".join(with_argument)
                )
        return super().format_help()


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        "chains", description=DESCRIPTION, epilog=EXAMPLES, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="command", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.add_argument("--json", action="store_true", help="print JSON, with exact values as strings")
        if name != "list":
            _limits(sub)
        return sub

    command("list", "list the puzzles in the catalogue")
    _exactly(command("exactly", "show what a simulation script converges to"))
    _audit(command("audit", "judge the published claims about puzzles"))
    _solve(_about_a_puzzle(command("solve", "answer exactly, at one size")))
    _derive(_with_question(command("derive", "find and verify a closed form")))
    _prove(_with_question(command("prove", "prove a formula for every size")))
    _find(_with_question(command("find", "solve for a parameter, or find its best or first value")))
    check = _with_question(command("check", "judge one claim"), "parameters, and then the claim as it was printed")
    check.add_argument("--trials", type=int, metavar="N", help="the claim is the average of so many simulated games")
    check.add_argument(
        "--letter", action="append", default=[], metavar="X=MEANING", help="as in N=n or 'q=1-p'; may be repeated"
    )
    check.add_argument("--prove", action="store_true", help="go on to prove a formula that is verified")
    for name in ("derive", "prove", "check"):
        commands.choices[name].add_argument(
            "--where", metavar="RANGE", help='the sizes that are meant, such as "n >= 2"'
        )
    # argparse stops collecting words at the first option, and takes a claim such as -1/2 for one.
    options, rest = parser.parse_known_args(arguments)
    if options.command == "exactly":  # Our own options may follow the script too, unless they come after --.
        end = options.words.index("--") if "--" in options.words else 0 if "--" in arguments else len(options.words)
        ours = argparse.ArgumentParser("chains exactly", add_help=False, allow_abbrev=False)
        ours.add_argument("--json", action="store_true")
        ours.add_argument("--input", action="append")
        _limits(ours)
        options.words = ours.parse_known_args(options.words[:end], options)[1] + options.words[end:]
        options.words = [word for word in options.words if word != "--"]
    unknown = [word for word in rest if re.match(r"--\w|-[a-z]$", word) or "words" not in options]
    if unknown:
        parser.error(f"unrecognized arguments: {' '.join(map(ascii, unknown))}")
    options.words = [*getattr(options, "words", ()), *(word for word in rest if word != "--")]
    return options


def _about_a_puzzle(parser: argparse.ArgumentParser, words: str = "parameters, as in n=6") -> argparse.ArgumentParser:
    parser.add_argument("puzzle", help=PUZZLE)
    parser.add_argument("words", nargs="*", metavar="name=value", help=words)
    parser.add_argument("--cost", metavar="NAME", help="ask about this cost in place of the steps")
    parser.add_argument("--event", metavar="EVENT", help="ask for the probability of ending in this event")
    parser.add_argument("--given", metavar="EVENT", help="condition on ending in this event")
    parser.add_argument("--until", metavar="EVENT", help="end the game just at this event")
    parser.add_argument(
        "--stopped-after", metavar="T", help="end the game after so many moves; a new name is a parameter"
    )
    for name, which in (("final", "last"), ("highest", "greatest"), ("lowest", "least")):
        parser.add_argument(f"--{name}", metavar="EXPR", help=f"ask about the {which} value of this expression")
    parser.add_argument(
        "--aim", choices=["max", "min"], help="with choices: play for the most or least steps, --cost or --event"
    )
    parser.add_argument(
        "--must-end", action=argparse.BooleanOptionalAction, help="whether best play must be sure to end the game"
    )
    files = parser.add_argument_group("reading a chain from a file")
    files.add_argument("--start", metavar="STATE", help="where the game starts")
    files.add_argument("--weights", action="store_true", help="scale each row to sum to 1")
    files.add_argument("--repair", action="store_true", help="mend rounded rows, such as 0.333 three times")
    files.add_argument("--decimal-mark", choices=[".", ","], metavar="MARK", help="the file's decimal mark: . or ,")
    files.add_argument(
        "--columns", type=_roles, metavar="ROLES", help="which column is which, as in from=von,to=nach,probability=w"
    )
    files.add_argument("--sheet", metavar="NAME", help="which sheet of a workbook")
    files.add_argument("--encoding", metavar="NAME", help="the file's encoding, if it is not recognised")
    return parser


def _roles(text: str) -> dict[str, str | None]:
    """Read the roles of `--columns`. A heading may hold a comma, and an empty one says that no column has the role."""
    pairs = [part.partition("=") for part in re.split(r",(?=\s*\w+\s*=)", text)]
    roles = {role.strip(): heading.strip() or None for role, equals, heading in pairs if equals}
    if len(roles) < len(pairs):
        raise argparse.ArgumentTypeError("give each role once, as in from=von,to=nach,probability=w")
    return roles


def _with_question(parser: argparse.ArgumentParser, *words: str) -> argparse.ArgumentParser:
    _about_a_puzzle(parser, *words)
    parser.add_argument("--ask", metavar="WHAT", help="{statistics} (default: mean)")
    parser.add_argument("--of", metavar="VALUE", help="for {with_argument}: a number, or a new name")
    parser.add_argument(
        "--long-run", metavar="EXPR", help="ask for the long-run average of this, or share of this event"
    )
    return parser


def _exactly(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--input", action="append", default=[], metavar="TEXT", help="an answer to input(); may be repeated"
    )
    parser.add_argument("script", help="a Python file that runs trials and prints its estimates")
    parser.add_argument("words", nargs=argparse.REMAINDER, metavar="argument", help="the script's own arguments")


def _audit(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="puzzle", help="names or .toml files (default: hop coupon glasses)")
    parser.add_argument("--all", action="store_true", help="every catalogue puzzle that has claims")
    parser.add_argument("--format", choices=["text", "json", "markdown", "latex"], default="text")
    parser.add_argument("--strict", action="store_true", help="exit with 1 if a claim is wrong")
    parser.add_argument("-o", "--output", metavar="FILE", help="write a .md, .tex, .pdf, .txt or .json file")
    _jobs(parser)


def _solve(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--digits", type=int, default=10, metavar="N", help="significant digits of decimals")
    parser.add_argument("--simulate", type=int, metavar="GAMES", help="also play so many games")
    parser.add_argument("--seed", type=int, metavar="N", help="make the simulation repeatable")
    parser.add_argument("--plot", metavar="FILE", help="draw the distribution to a .png, .svg or .pdf file")
    parser.add_argument("--diagram", metavar="FILE", help="draw the chain to a .svg, .dot, .tex, .png or .pdf file")
    parser.add_argument("--save", metavar="FILE", help="write the chain to a .csv, .tsv, .json or .drn file")
    parser.add_argument("-o", "--output", metavar="FILE", help="write the worked solution to a .tex, .pdf or .md file")


def _derive(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seconds", type=float, metavar="S", help="the time budget")
    parser.add_argument("--plot", metavar="FILE", help="draw the formula to a .png, .svg or .pdf file")
    parser.add_argument("--at", action="append", metavar="name=value", help="give sure digits here, as in n=10^14")
    parser.add_argument("--digits", type=int, default=12, metavar="N", help="significant digits for --at")
    parser.add_argument("--limit", nargs="?", const="", metavar="NAME", help="give the limit as this integer grows")
    _jobs(parser)


def _find(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--solve-for", metavar="NAME", help="each value at which the answer --equals a number")
    parser.add_argument("--maximum", metavar="NAME", help="the greatest answer over this parameter")
    parser.add_argument("--minimum", metavar="NAME", help="the least answer over this parameter")
    parser.add_argument(
        "--first", metavar="NAME", help="the least value with an answer --at-least or --at-most a number"
    )
    for target in ("--equals", "--at-least", "--at-most"):
        parser.add_argument(target, metavar="NUMBER", help="the answer that is wanted")
    parser.add_argument("--where", metavar="RANGE", help='the parameter\'s range, such as "1 <= n <= 20"')
    parser.add_argument("--seconds", type=float, metavar="S", help="the time budget")


def _prove(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--claim", metavar="FORMULA", help="the formula to prove (default: the one derived)")
    parser.add_argument("--seconds", type=float, metavar="S", help="the time budget")
    parser.add_argument("-o", "--output", metavar="FILE", help="write the proof to a .tex, .pdf, .md or .lean file")
    parser.add_argument("--lean", action="store_true", help="have Lean check the proof too; it must be on the PATH")
    parser.add_argument("--short", action="store_true", help="leave out the routine parts of the proof")
    parser.add_argument("--fragment", action="store_true", help=r"write LaTeX to \input, without a preamble")


def _limits(parser: argparse.ArgumentParser) -> None:
    limits = parser.add_argument_group("limits on the size of a game")
    limits.add_argument("--max-states", type=float, metavar="N", help="such as 5e6; raises the other two in proportion")
    limits.add_argument("--max-moves", type=float, metavar="N", help="the most moves, from all states together")
    limits.add_argument("--max-bytes", type=float, metavar="N", help="the memory that exploring may take")


def _jobs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="solve in so many processes")
