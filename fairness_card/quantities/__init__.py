"""Compiles a quantity to a tree, and computes it: the only way from cells to a number."""
