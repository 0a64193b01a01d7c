"""Reads a card's tables, and holds them to its design and to each other."""
