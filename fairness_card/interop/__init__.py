"""Other tools' formats: `imports` start a card from their files, and `exports` write a card into them."""
