"""Runs a card: one loop that generates, one store of outputs, and the tables and card made from them."""
