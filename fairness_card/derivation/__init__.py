"""Quantities, claims and verdicts: the only path from cells to a headline."""
