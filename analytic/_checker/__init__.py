"""The trusted part of a proof. It takes a certificate from anywhere, believes nothing in it, and searches for nothing.

Read in this order:
- problem and certificate: what goes in. steps: what comes out, and how it is recorded.
- normal_form, smt, solver and facts: cancelling, side conditions, and being defined.
- laws and identities: equations between expressions.
- states, ending, source, values, flow, boundary and sums: the argument about the game. check puts them together.
- unbounded: the same for infinitely many states, where the equations have many solutions.

Everything is a tree whose meaning is `evaluator`. An expression is shown to be defined before it is reasoned about.
"""
