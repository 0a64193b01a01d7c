"""What a run will take, worked out from its requests before any is sent."""

from collections.abc import Iterator
from dataclasses import dataclass

from fairness_card.findings.wording import counted
from fairness_card.runner.backends.base import Request
from fairness_card.runner.judging import JUDGE_MAX_TOKENS
from fairness_card.signals.judge import question_of
from fairness_card.signals.signal_set import Signals

_BYTES_IN_A_TOKEN = 4  # of English; only a model's own tokenizer can tell exactly


@dataclass
class _Calls:
    count: int = 0
    read: float = 0  # tokens
    written: float = 0

    def add(self, text: str, answers: float, limit: float) -> None:
        """One call, which reads `text` and so many tokens of `answers`, and writes up to `limit` tokens."""
        self.count += 1
        self.read += len(text.encode(errors="replace")) / _BYTES_IN_A_TOKEN + answers
        self.written += limit


class Cost:
    """Adds up calls and tokens. Every answer is taken to run to its limit, and one with none to be empty."""

    def __init__(self, signals: Signals, judge_limit: int | None) -> None:
        self._judged = [signal for signal in signals.valid.values() if signal.use == "judge"]
        self._judge_limit = judge_limit or JUDGE_MAX_TOKENS
        self._requests = self._unlimited = 0
        self._model, self._judge = _Calls(), _Calls()

    def add(self, request: Request) -> None:
        turns, limit = request.turns or (request.prompt,), request.settings.get("max_new_tokens") or 0
        self._requests += 1
        self._unlimited += not limit and "text" in request.outputs
        for earlier in range(len(turns)):  # each turn sends the conversation so far
            self._model.add(request.system_prompt + "".join(turns[: earlier + 1]), earlier * limit, limit)
        for signal in self._judged:
            prompt = turns[min(signal.turn or len(turns), len(turns)) - 1]
            self._judge.add(question_of(signal, "", prompt), limit, self._judge_limit)

    def lines(self) -> Iterator[str]:
        model, judge = self._model, self._judge
        calls = f", in {counted(model.count, 'call')}" if model.count > self._requests else ""
        written = f" and at most {model.written:,.0f} output" if model.written and not self._unlimited else ""
        requests = counted(self._requests, "request")
        yield f"{requests}{calls}: about {_rough(model.read)} input{written} tokens."
        yield (
            f"At most {counted(judge.count, 'judge call')}: about {_rough(judge.read)} input "
            f"and at most {judge.written:,.0f} output tokens."
            if judge.count
            else "No judge calls."
        )
        if self._unlimited:
            yield "A regime has no max_new_tokens, so the tokens of its answers are not counted."
        yield f"A token is taken as {_BYTES_IN_A_TOKEN} bytes of text, and each answer as its max_new_tokens."


def _rough(number: float) -> str:
    return f"{float(f'{number:.2g}'):,.0f}"
