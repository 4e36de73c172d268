"""Published answers: reading them as printed, and judging them."""
