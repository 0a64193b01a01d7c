"""From the text of a card to plain data with positions, typed views and the design."""
