"""Reading a Python function on symbols into Rules, so that its answer can be proved."""
