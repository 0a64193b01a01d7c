"""`trace`: works out which quantity each number in a paper shows."""
