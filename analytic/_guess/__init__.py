"""Guess a formula from exact terms. Nothing here is believed until it is verified on other terms.

Bases and summands are read from a guessed recurrence or from prime factors, and then fitted as a linear system.
"""
