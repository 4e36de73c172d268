"""The ways of solving the first-step equations, one to a file. `search.STRATEGIES` puts them in order."""
