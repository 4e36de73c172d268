"""From a function to a routine that can be paused at a draw and resumed."""
