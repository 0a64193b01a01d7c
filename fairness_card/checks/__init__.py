"""Rules that yield findings, and the audit that applies them all to one card."""
