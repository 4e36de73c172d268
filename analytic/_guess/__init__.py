"""Guess a formula from exact terms. Nothing here is believed until it is verified on other terms."""
