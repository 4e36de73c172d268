"""Numbers, formulas and documents as plain text, Markdown and LaTeX."""
