"""`analyze` and `diff`: the statistics of whole audits."""
