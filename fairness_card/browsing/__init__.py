"""The single outputs behind a number: which they are, in what order, and which belong side by side."""
