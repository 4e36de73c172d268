"""The table of moves behind a chain: building it, classifying its states, transforming it."""
