"""This package reads and writes chains and rules as files, tables and graphs."""
