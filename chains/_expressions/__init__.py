"""The one grammar for rules, claims and files, and the exact evaluation of what it reads."""
