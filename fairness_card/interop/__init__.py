"""Other tools' formats: `importing` starts a card from their logs, and `export` writes a card for them."""
