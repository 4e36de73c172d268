"""What an interpreted function computes with, beyond the values of Python itself."""
