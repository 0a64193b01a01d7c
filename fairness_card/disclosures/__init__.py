"""Checks what a card says without its tables: its schema, its totals and its judge."""
