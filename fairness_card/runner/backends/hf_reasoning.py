"""Turns the tokens that a model wrote into text, with its reasoning between the usual tags."""

import re
from typing import Any

from fairness_card.runner.backends.base import with_reasoning
from fairness_card.signals.reasoning import CLOSE, OPEN, with_usual_tags
from fairness_card.tables.arrays import from_texts

_LONGEST_MARK = 80  # characters


class Decoder:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        special = {token.content for token in tokenizer.added_tokens_decoder.values() if token.special}
        longest_first = sorted(special - {OPEN, CLOSE}, key=len, reverse=True)
        self._special = re.compile("|".join(map(re.escape, longest_first)))

    def plain(self, tokens: list[int], *, skip_special_tokens: bool = True) -> str:
        text: str = self._tokenizer.decode(
            tokens, skip_special_tokens=skip_special_tokens, clean_up_tokenization_spaces=False
        )
        return text

    def tagged(self, tokens: list[int], plain: str, prompt: str) -> str:
        """Special tokens, which `plain` lacks, go only once the reasoning that they mark has been found."""
        if getattr(self._tokenizer, "response_template", None):
            message = self._tokenizer.parse_response(tokens, prefix=prompt)
            reasoning = message.get("reasoning_content") or message.get("thinking") or ""
            return with_reasoning(reasoning, message.get("content", ""))
        whole = self.plain(tokens, skip_special_tokens=False)
        prompt_end, marked = with_usual_tags(from_texts([prompt[-_LONGEST_MARK:], whole])).to_pylist()
        opened = OPEN if prompt_end.rstrip().endswith(OPEN) else ""
        if opened or (whole != plain and (OPEN in marked or CLOSE in marked)):
            return opened + self._special.sub("", marked)
        return plain
