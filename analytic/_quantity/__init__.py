"""A quantity that depends on a size: where it is defined, and its exact values there."""
