"""Other tools' logs as a table of samples and a started card. One reader for each tool gives a `Log`."""
