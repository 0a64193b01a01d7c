"""The sections of a page, which say what is on it in `blocks`."""
