"""Checks each stated number, verdict and interval against the evidence."""
