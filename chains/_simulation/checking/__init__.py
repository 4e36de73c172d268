"""The check of an explored game against seeded games that CPython itself plays, with nothing left out."""
