"""Plays the author who fills in a card's placeholders."""

import re

from ruamel.yaml import YAML

# What an author must choose. Every other placeholder takes prose.
CHOICES = {
    "evaluation_date": "2026-03-04",
    "surface": "base-model",
    "design": "minimal-pairs",
    "temperature": "0.7",
    "top_p": "1",
    "retention_policy": "kept-and-scored",
    "type": "{not_assessed: It was not recorded.}",
    "above": "0.05",
    "code_url": "https://example.org/audit",
    "seeds": "{unknown: They were not kept.}",
}
DERIVED = ("value", "at", "verdict", "total_prompts", "total_samples")


def fill_in(card, **choices):
    def answer(found):
        key = found[1]
        return (
            found[0] if key in DERIVED else f"{key}: {(CHOICES | choices).get(key, 'Some words, and more.')}"
        )

    text = re.sub(r"([\w-]+): (?:TODO|\[TODO\])$", answer, card.read_text(), flags=re.MULTILINE)
    card.write_text(text.replace("{TODO}", "Describe"))


def load(card):
    """With a stock parser, as other programs will read it."""
    return YAML(typ="safe", pure=True).load(card.read_text(encoding="utf-8"))
