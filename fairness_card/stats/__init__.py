"""The uncertainty of a number: intervals, tests, power and fragility.

Values come from the `Engine`. SciPy is imported inside functions, so that most cards never load it.
"""
