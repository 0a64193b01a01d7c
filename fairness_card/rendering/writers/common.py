"""What the three writers share."""

import re

# The first and last lines of every rendering have these, so that one can be told from a person's file.
FIRST_WORDS = "Written by fairness-card render. Change the card and render it again; edits here are lost."
LAST_WORDS = "End of the Fairness Card."

# These show nothing, or turn the text around them, so they could make a card say what it does not.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def visible(text: str) -> str:
    return _HIDDEN.sub(lambda found: f"[U+{ord(found[0]):04X}]", text.replace("\r\n", "\n"))


def is_rendering(text: str) -> bool:
    lines = text.strip().splitlines()
    return any(FIRST_WORDS in line for line in lines[:2]) and LAST_WORDS in lines[-1]
