"""A table's `steps`. Each is a source of rows that reads another, and makes only the columns asked for."""
