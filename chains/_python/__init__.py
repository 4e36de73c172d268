"""What every reader of Python functions needs to know: their source, their names, whose they are, and what draws."""
