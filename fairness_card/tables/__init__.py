"""From any table file to typed columns, reduced to cells as it streams."""
