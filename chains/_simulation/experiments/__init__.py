"""Solve a game that is made of independent experiments, by computing with their laws.

An expression gives a value, or an undrawn one that stands for a fresh, independent draw: a `Law`, or a pool of dice.
That is sound because an undrawn value is used at most once. A variable that would be read twice is drawn first, and
the game forks on its outcomes. Nothing is changed in place, so a helper or a loop's body is solved once for its inputs.

A variable is drawn no further than the game is known to read it: a list without its order, a face as a `Lump` of like
ones, `random()` as the cell between two thresholds. Reading more raises `Refined`, and solving begins again.

`rewriting` turns changes of lists into assignments, `statements` and `expressions` compile a function to closures,
`loops` and `walks` run its loops, and `library` and `dice` have what it may call. Whatever is not known raises
`Unsolved`, as does any error, and the game is then left to the machine, which also words every refusal.
"""
