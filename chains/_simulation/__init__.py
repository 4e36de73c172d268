"""Reading Python functions.

`code` compiles them, `values` is what they compute with, `running` plays them, and `checking` holds that to CPython.
"""
