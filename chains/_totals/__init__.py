"""The law of a random total: moments, distribution, support and simulation."""
