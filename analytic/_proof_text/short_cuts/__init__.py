"""The arguments of a textbook, each of which derives the answer for one kind of game, or declines."""
