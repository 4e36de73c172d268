"""The public interface as plain data: every name, argument and flag."""

import argparse
import inspect
from unittest import mock

import analytic
import chains
from analytic import catalogue
from analytic._command import main


def received():
    """One value of each class that users are handed."""
    coupon = catalogue.load("coupon")
    chain, question = coupon(n=3), coupon.steps().mean()
    total, audit = chain.steps(), analytic.audit(catalogue.load("glasses"))
    cards = catalogue.load("cards")
    best = cards.best(n=1)
    return {
        "game puzzle": cards,
        "game": cards.game(n=1),
        "strategy": best,
        "comparison": best.compare(best.policy),
        "result": chains.exactly(lambda: 1),
        "unbounded": chains.Unbounded(1, lambda k: [(k - 1, 1)], until=0),
        "optimum": analytic.maximum(lambda p: p, "p"),
        "chain": chain,
        "total": total,
        "rules": coupon,
        "rules' total": coupon.steps(),
        "question": question,
        "by state": total.means(),
        "support": total.support(),
        "simulation": total.simulate(10, seed=1),
        "diagram": chain.diagram(),
        "solution": total.solution(),
        "formula": analytic.derive(question),
        "proof": analytic.prove(question),
        "certificate": analytic.Certificate(),
        "verdict": audit.verdicts[0],
        "audit": audit,
        "report": audit.reports[0],
        "finding": audit.reports[0].findings[0],
        "python puzzle": catalogue.load("painting"),
        "no closed form": analytic.NoClosedForm(""),
        "no proof": analytic.NoProof(""),
        "refuted": analytic.Refuted(""),
    }


def arguments(function):
    """Each as [name, kind, default]. A default that is no plain value is only said to exist."""

    def default(value):
        plain = isinstance(value, int | float | str | tuple | None)
        return "required" if value is inspect.Parameter.empty else repr(value) if plain else "optional"

    return [[p.name, p.kind.name, default(p.default)] for p in inspect.signature(function).parameters.values()]


def members(value):
    names = sorted(
        name for name in set(dir(value)) - set(dir(Exception)) if not name.startswith("_") or name == "__call__"
    )
    return {name: arguments(part) if inspect.ismethod(part := getattr(value, name)) else None for name in names}


def flags():
    """For each subcommand, its options with their choices."""
    with mock.patch.object(argparse.ArgumentParser, "parse_known_args", autospec=True, side_effect=EOFError) as parse:
        try:
            main([])
        except EOFError:
            parser = parse.call_args.args[0]
    (commands,) = (action for action in parser._actions if action.dest == "command")
    return {
        name: {flag: list(action.choices or ()) for action in sub._actions for flag in action.option_strings}
        for name, sub in {"": parser, **commands.choices}.items()
    }


def describe():
    modules = {"chains": chains, "analytic": analytic, "analytic.catalogue": catalogue}
    names = {f"{path}.{name}": getattr(module, name) for path, module in modules.items() for name in module.__all__}
    built = ("Certificate", "Question", "NoClosedForm", "NoProof", "Refuted")
    return {
        "names": {
            name: arguments(value) if inspect.isfunction(value) or name.endswith(built) else None
            for name, value in names.items()
        },
        "members": {name: members(value) for name, value in received().items()},
        "flags": flags(),
        "catalogue": {name: dict(catalogue.load(name).parameters) for name in catalogue.names()},
    }
