"""`analyze` and `diff`: the statistics of whole audits, and how they are put to a reader."""
