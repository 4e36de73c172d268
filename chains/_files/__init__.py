"""Reading and writing files."""

import tomllib


def read(path):
    from chains._rules.rules import Rules

    return Rules(**tomllib.loads(open(path, encoding="utf-8").read()))
