"""A card as a page. `parts` say what is on it, in `blocks`, and `writers` spell the blocks in each format."""
