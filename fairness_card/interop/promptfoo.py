"""promptfoo's results, from `promptfoo eval -o results.json` or `.jsonl`."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, ClassVar

from fairness_card.findings.wording import clip
from fairness_card.interop.log import (
    Json,
    JsonLog,
    Log,
    LogError,
    LogSample,
    date_in,
    dig,
    list_at,
    map_at,
    number_at,
    outcome_of,
    text_at,
)

_ERROR = 2  # a `failureReason`. `error` does not tell: it also holds the words of a failed assertion
_SUCCESS, _SCORE = "success", "score"


@dataclass
class PromptfooLog(Log):
    tool: ClassVar[str] = "promptfoo"
    one_of: ClassVar[str] = "provider"

    is_lines: bool = False
    _rest: Json = field(default_factory=dict)
    _ids: dict[str, str] = field(default_factory=dict)  # of providers, by the name that promptfoo shows

    def samples(self) -> Iterator[LogSample]:
        prompt_ids: dict[str, str] = {}
        columns: dict[tuple[str, str], str] = {}
        with closing(JsonLog(self.path)) as stream:
            for row in stream.lines() if self.is_lines else stream.items(("results", "results"), self._rest):
                if not isinstance(dig(row, _SUCCESS), bool):
                    raise LogError(f"{self.path}: a result has no `success`, so it is not from promptfoo")
                provider = text_at(row, "provider", "label") or text_at(row, "provider", "id")
                self._ids[provider] = text_at(row, "provider", "id")
                template, column = text_at(row, "promptId"), text_at(row, "promptIdx")
                if template and columns.setdefault((provider, template), column) != column:
                    raise LogError(
                        f"{self.path}: {clip(provider)} is there twice with one prompt, so two systems would "
                        "be pooled; give each provider and each prompt a `label`, and run promptfoo again"
                    )
                # Each repeat has its own testIdx, and older versions do not say which belong together.
                test = row.get("repeatGroupId") or [row.get("vars"), dig(row, "prompt", "raw")]
                name = f"test{text_at(row, 'testIdx')}-prompt{text_at(row, 'promptIdx')}"
                key = json.dumps([test, row.get("promptIdx"), provider])
                yield _sample(row, prompt_ids.setdefault(key, name), provider)

    def describe(self, part: str | None) -> None:
        rest, name = self._rest, part or ""
        self.tool_version = text_at(rest, "metadata", "promptfooVersion")
        self.task, self.model = text_at(rest, "config", "description"), self._ids.get(name) or name
        self.date = date_in(text_at(rest, "results", "timestamp"))
        self.higher_is_better = {_SUCCESS: True, _SCORE: True}
        if self.is_lines:
            self.notes.append("JSON Lines hold no date and no settings; promptfoo's results.json has them")
        for provider in list_at(rest, "config", "providers"):
            names = {text_at(provider, "label") or text_at(provider, "id"), *map_at(provider)}
            if name in names or (len(self._ids) == 1 and not dig(rest, "config", "providers", 1)):
                self.settings = map_at(provider, "config") or map_at(provider, name, "config")
        self._add_up([p for p in list_at(rest, "results", "prompts") if dig(p, "provider") == name])

    def _add_up(self, prompts: list[Any]) -> None:
        """promptfoo keeps sums for each prompt. Its pass rate and score count an error as a failure."""
        sums: dict[str, list[tuple[float, float]]] = {}
        for metrics in (map_at(prompt, "metrics") for prompt in prompts):
            counts = Counter(
                {k: int(number_at(metrics, f"test{k}Count") or 0) for k in ("Pass", "Fail", "Error")}
            )
            parts: dict[str, tuple[float | None, float | None]] = {
                _SUCCESS: (counts["Pass"], counts.total()),
                _SCORE: (number_at(metrics, _SCORE), counts.total()),
            }
            for name in map_at(metrics, "namedScores"):
                weight = number_at(metrics, "namedScoreWeights", name) or number_at(
                    metrics, "namedScoresCount", name
                )
                parts[_own_name(name)] = (number_at(metrics, "namedScores", name), weight)
            for name, (total, weight) in parts.items():
                if total is not None and weight:
                    sums.setdefault(name, []).append((total, weight))
        for name, pairs in sums.items():
            if weight := sum(weight for _, weight in pairs):
                self.reported[name] = sum(total for total, _ in pairs) / weight
            self.higher_is_better[name] = True


def _own_name(metric: str) -> str:
    return f"named_{metric}" if metric in (_SUCCESS, _SCORE) else metric


def _sample(row: Json, prompt_id: str, provider: str) -> LogSample:
    output = dig(row, "response", "output")
    text = (
        output
        if isinstance(output, str)
        else ""
        if output is None
        else json.dumps(output, ensure_ascii=False)
    )
    outcome = outcome_of(text, dig(row, "response", "finishReason"))
    if dig(row, "response", "isRefusal") and outcome != "blocked":
        outcome = "refused"
    ungraded = row.get("error") and "failureReason" not in row and not row.get("gradingResult")
    if row.get("failureReason") == _ERROR or dig(row, "response", "error") or ungraded:
        outcome, text = "error", text_at(row, "error") or text_at(row, "response", "error")
    named = {_own_name(name): value for name, value in map_at(row, "namedScores").items()}
    return LogSample(
        prompt_id=prompt_id,
        prompt=text_at(row, "prompt", "raw"),
        outcome=outcome,
        text=text,
        scores={_SUCCESS: row[_SUCCESS], _SCORE: row.get(_SCORE), **named},
        fields={
            "vars": row.get("vars") or dig(row, "testCase", "vars"),
            "metadata": map_at(row, "metadata") | map_at(row, "testCase", "metadata"),
            "description": dig(row, "testCase", "description"),
            "provider": provider,
        },
        wording=int(number_at(row, "promptIdx") or 0),
    )
