"""`python -m analytic` is the `chains` command, for where it is not on the PATH."""

from analytic._command import main

if __name__ == "__main__":
    raise SystemExit(main())
