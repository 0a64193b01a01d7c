"""Formulas, on rows and between quantities. They are parsed into a closed set of operations, never run."""
