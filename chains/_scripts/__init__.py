"""Run a whole script with each loop over trials replaced by what it converges to. `estimates` drives it.

1. `instrument` puts hooks into the script, and `run` has CPython run it among the harmless `modules`. It never draws.
2. At a loop that draws, `reach` finds the code that a turn can run, `sites` the statements that only collect results,
   and `writing` makes a function that plays one `turn` and reports them. `copies` gives it a world of its own.
3. `trials` has the interpreter behind `exactly` find that function's law from each state that is carried over. It
   refuses any change that the reading of the loop has missed. The laws make an `experiment`, and `drift` notes how
   Python rounds their floats.
4. `collecting` leaves a `limits.Limit` in each counter and a `samples.Sample` in each list, and the script goes on to
   do its own arithmetic and `summaries` on them. What it prints is gathered by `output`. `orders` and
   `walks` mark whatever shows the order of a tally.
5. `numbering`, `class_counters`, `batches` and `frames` turn other ways of writing trials into those above.
6. A script that draws outside any trials is read as `one_game`.
"""
