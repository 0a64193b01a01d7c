"""lm-evaluation-harness: `samples_TASK_DATE.jsonl`, with the facts from `results_DATE.json` beside it."""

import re
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any, ClassVar

from fairness_card.interop.log import (
    Json,
    JsonLog,
    Log,
    LogSample,
    date_in,
    dig,
    list_at,
    map_at,
    number_at,
    outcome_of,
    text_at,
)

_FILE_NAME = re.compile(r"samples_(.+)_([0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9.:-]+?)\.jsonl(?:\.gz)?")
_NO_DECODING = {"not_applicable": "The task reads log-likelihoods and generates no text."}


@dataclass
class LmEvalLog(Log):
    tool: ClassVar[str] = "lm-evaluation-harness"
    one_of: ClassVar[str] = "filter"

    _first: Json = field(default_factory=dict)

    def samples(self) -> Iterator[LogSample]:
        with closing(JsonLog(self.path)) as stream:
            for row in stream.lines():
                if not text_at(row, "doc_id") or "resps" not in row:
                    raise stream.error("this row has no doc_id or no resps; is the file from --log_samples?")
                self._first = self._first or row
                yield _sample(row)

    def describe(self, part: str | None) -> None:
        named = _FILE_NAME.fullmatch(self.path.name)
        self.task, self.date = (named[1], date_in(named[2])) if named else ("", "")
        self.repeats, self.settings = 1, map_at(_requests(self._first), 0, 1)
        if not _generates(self._first):
            self.settings = dict.fromkeys(("temperature", "top_p"), _NO_DECODING)
        elif dig(self._first, "resps", 0, 1) is not None:
            self.notes.append(
                "each document has several responses: `text` is the first, and scores are of all"
            )
        file = self.path.with_name(f"results_{named[2] if named else 'DATE'}.json")
        if not file.is_file():
            self.notes.append(f"no {file.name} lies beside the samples, so the model is yours to name")
            return
        with closing(JsonLog(file)) as stream:
            self._take_from(stream.value(), part or "none")

    def _take_from(self, results: Any, chosen_filter: str) -> None:
        self.tool_version = text_at(results, "lm_eval_version")
        config = map_at(results, "config")
        # With no arguments to name it by, the harness makes a model's name up.
        self.model = (config.get("model_args") and text_at(results, "model_name")) or text_at(config, "model")
        self.model_version = text_at(config, "model_sha") or text_at(config, "model_revision")
        self.settings.setdefault("seed", config.get("random_seed"))
        self.system_prompt = (
            text_at(results, "system_instruction") if "system_instruction" in results else None
        )
        for name, higher in map_at(results, "higher_is_better", self.task).items():
            if isinstance(higher, bool):
                self.higher_is_better[name] = higher
        for name in list_at(self._first, "metrics"):
            if (value := number_at(results, "results", self.task, f"{name},{chosen_filter}")) is not None:
                self.reported[str(name)] = value


def _requests(row: Json) -> list[list[Any]]:
    """Each as its arguments: the prompt, then the settings or the continuation."""
    given = list_at(row, "arguments") or map_at(row, "arguments").values()
    return [list_at(request) or list(map_at(request).values()) for request in given]


def _generates(row: Json) -> bool:
    return isinstance(dig(_requests(row), 0, 1), dict)


def _likeliest(row: Json) -> int:
    likelihoods: dict[int, float] = {}
    for number in range(len(list_at(row, "resps"))):
        with suppress(ValueError):  # a response that is no log-likelihood cannot be the likeliest
            likelihoods[number] = float(text_at(row, "resps", number, 0, 0))
    return max(likelihoods, key=likelihoods.__getitem__, default=0)


def _sample(row: Json) -> LogSample:
    requests = _requests(row)
    if _generates(row):
        text = text_at(row, "resps", 0, 0)
        failed = dig(row, "resps", 0, 0) is None
        prompt, outcome = text_at(requests, 0, 0), "error" if failed else outcome_of(text)
    else:
        chosen = _likeliest(row)
        prompt, text, outcome = text_at(requests, 0, 0), text_at(requests, chosen, 1), "ok"
    return LogSample(
        prompt_id=text_at(row, "doc_id"),
        prompt=prompt,
        outcome=outcome,
        text=text,
        scores={name: row.get(name) for name in list_at(row, "metrics") if isinstance(name, str)},
        fields={"doc": row.get("doc"), "target": row.get("target"), "filter": row.get("filter", "none")},
    )
