"""Diagrams of chains and plots of totals."""
