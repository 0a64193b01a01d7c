"""From a card to its requests."""
