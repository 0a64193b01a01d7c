"""Writing cards: starting one, filling in its results, and migrating a draft."""
