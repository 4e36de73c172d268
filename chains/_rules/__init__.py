"""A family of chains, written symbolically."""
