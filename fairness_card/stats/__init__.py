"""How much a number can bear: intervals, tests, fragility and comparison.

Values come from the `Engine`; this package adds only their uncertainty. scipy is imported inside
functions, so that validating a card that states no interval never loads it.
"""
