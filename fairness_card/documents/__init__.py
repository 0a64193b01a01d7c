"""A paper in any of its formats as one model, and the numbers that a claim's `printed` finds in it."""
