"""Turn a Python function that plays one game into an exact Markov chain. `simulation.read_simulation` drives it.

1. `code` compiles the function's source into a routine of numbered blocks. A frame is a plain list, so a game can be
   paused just before a draw, and copied. A construct that is not known is refused only if some game reaches it.
2. `running.world` copies all that the function reaches outside itself. Draws become those of `running.draws` and
   `running.arrays`. A library function runs as it is only if `running.library` lists it; one that must pause is
   written out in `running.prelude`.
3. `running.machine` plays one move, from one draw to the next, and `running.outcomes` replays it for each way that
   its draws can fall. `running.snapshot` freezes the live variables into a hashable state, `running.rebuild` thaws
   it, and `running.graph` gathers the states and moves. It copies those that repeat in a counted loop
   (`running.clocks`), compiles those of states that differ only in their ints (`running.traces`), and looks ahead to
   refuse early (`running.scouts`).
4. `values` keeps the states few, by stand-ins that leave something out: a counter's past, a list's early items, the
   cards not yet turned, the digits of `random()`. `running.plan` begins by leaving out all that it can. A stand-in
   that is asked for what it lacks makes the plan keep more and raises `Restart`, so no branch rests on a guess.
   `values.tokens` leaves out which of some interchangeable values was drawn, and `values.columns` which key has which
   item. A game that is refused with them is tried again without. `code.unseen_orders` proposes the loops that may go
   through them in any order, and a step with an effect inside one takes that back.
5. `running.costs` charges the hidden counters that reach the result as costs of the moves.
6. Two checks follow, and either may refuse. If the order of a set was seen, the game is explored again in other
   orders (`running.orders`). Then `checking` has CPython play seeded games with nothing left out, and holds the graph
   to them. That is a sample: it catches faults of the interpreter, and proves nothing.

`routes` tries two short cuts before all this: `experiments` computes with the laws of independent parts, and
`final_tests` applies the last line to the law of a counter. `checking.law` holds either to CPython's games.

A new kind of value needs a case in `snapshot` and in `rebuild`. A new draw must also work on `checking.cpython.Dealer`,
and one that is made later than CPython makes it must say so with `put_off`, or clear `is_in_step`.
"""
