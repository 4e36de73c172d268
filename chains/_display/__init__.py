"""What chains, totals and rules say about themselves."""
