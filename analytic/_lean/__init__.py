"""A checked proof as one Lean file. `export` is the way in; `library` holds the general lemmas."""
