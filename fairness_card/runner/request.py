"""What a back end is asked, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

Outcome = Literal["ok", "truncated", "empty", "refused", "blocked", "error"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)


@dataclass(frozen=True, slots=True)
class Request:
    index: int  # its place in the whole design, whichever part is run
    id: str
    prompt: str
    system_prompt: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)  # the regime's, and `seed`
    columns: Mapping[str, str] = field(default_factory=dict)

    def record(self) -> dict[str, Any]:
        """The request as `--dry-run` prints it and a `command:` program reads it."""
        always = {"seed": None, "temperature": None, "top_p": None}
        texts = {"system_prompt": self.system_prompt, "prompt": self.prompt}
        return {"id": self.id, **self.columns, **texts, **always, **self.settings}

    def messages(self) -> list[dict[str, str]]:
        system = [{"role": "system", "content": self.system_prompt}] if self.system_prompt else []
        return [*system, {"role": "user", "content": self.prompt}]


@dataclass(frozen=True, slots=True)
class Reply:
    outcome: Outcome = "ok"
    text: str = ""  # as it came, reasoning included
    message: str = ""  # why it was refused, blocked or lost; never scored
    served_by: str = ""  # the model that an endpoint says answered


def request_id(index: int, digest: str) -> str:
    """The digest keeps an output made for another prompt or setting from being taken for this one's."""
    return f"r{index}-{digest[:8]}"


def index_of(identifier: object) -> int | None:
    number = str(identifier).partition("-")[0]
    is_ours = number[:1] == "r" and number.isascii() and number[1:].isdigit() and len(number) < 16
    return int(number[1:]) if is_ours else None
