"""Fairness Cards: check the disclosures of an audit and re-derive its numbers."""
