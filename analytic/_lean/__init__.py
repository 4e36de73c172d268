"""A checked proof as one Lean file. `export` is the way in; `library` holds the general lemmas.

The invariant, rank and values come from the checker's derivation. Their side conditions are proved again, in steps that
Lean decides: linear arithmetic, signs factor by factor, and identities that its kernel multiplies out.
"""
