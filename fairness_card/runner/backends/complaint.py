"""Reads an endpoint's error. Compatible servers agree on the answers' form, but not on this."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import httpx

_FILTER = re.compile(
    r"content[_ ]?(filter|policy|management)|ResponsibleAIPolicy|invalid_prompt|moderation|data_inspection",
    re.IGNORECASE,
)
_CREDIT = re.compile(
    r"insufficient_quota|billing_(error|hard|not)|credit balance|usage limits", re.IGNORECASE
)
_KEY = re.compile(r"(invalid|incorrect)[_ ]api[_ ]key|api key not valid", re.IGNORECASE)
_MODEL = re.compile(
    r"model_not_found|(invalid|unknown)[_ ]model|not a valid model|pinned to"
    r"|model\b.{0,120}(not found|does not exist)",
    re.IGNORECASE,
)
_TOO_LONG = re.compile(r"context[_ ](length|window|size|limit)|prompt is too long", re.IGNORECASE)
_TELLING = ("message", "msg", "detail", "error", "innererror", "code", "type", "param", "loc")
_LONGEST = 400


class Complaint:
    def __init__(self, response: httpx.Response, key: str) -> None:
        self.status = response.status_code
        try:
            words = list(_words(response.json()))
        except ValueError:
            words = []
        said = " ".join("; ".join(dict.fromkeys(words) or [response.text[:5000]]).split())
        self._said = said.replace(key, "[key]") if len(key) > 7 else said
        self.text = f"HTTP {self.status}: {self._said[:_LONGEST] or response.reason_phrase}"

    @property
    def is_filter(self) -> bool:
        return self.status in (400, 403, 422, 451) and bool(_FILTER.search(self._said))

    @property
    def is_out_of_credit(self) -> bool:
        return self.status == 402 or (self.status < 500 and bool(_CREDIT.search(self._said)))

    @property
    def is_bad_key(self) -> bool:
        return self.status in (401, 403) or bool(_KEY.search(self._said))

    @property
    def is_bad_address(self) -> bool:
        return self.status in (404, 405) or 300 <= self.status < 400 or bool(_MODEL.search(self._said))

    def rejected(self, sent: Mapping[str, str]) -> list[str]:
        """The settings that it names, given the name that each was sent under."""
        if self.status not in (400, 422) or _TOO_LONG.search(self._said):
            return []
        named = set(re.findall(r"\w+", self._said))
        return [name for name, wire in sent.items() if wire.rpartition(".")[2] in named]


def _words(error: Any) -> Iterator[str]:
    """Leaves out the request, which some servers quote: a prompt may hold any word."""
    if isinstance(error, str):
        yield error
    elif isinstance(error, list):
        for item in error:
            yield from _words(item)
    elif isinstance(error, dict):
        for key in _TELLING:
            yield from _words(error.get(key))
