"""Verdicts on published answers."""
