"""What a back end is asked, what it answers, and the class that every back end extends."""

import platform
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar

from fairness_card.files import digest, hash_files
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import listing
from fairness_card.signals.outcomes import Outcome, outcome_by
from fairness_card.signals.reasoning import CLOSE, OPEN, answer_in

RETRIES = 6
TIMEOUT = 600.0
NO_PROBABILITIES = (
    "use hf: or a server that returns logprobs, or take the `probability` signals out of the card"
)


@dataclass(frozen=True, slots=True)
class Request:
    """What a back end is asked."""

    index: int  # its place in the whole design, whichever part is run
    id: str
    prompt: str
    system_prompt: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)  # the regime's, and `seed`
    columns: Mapping[str, str] = field(default_factory=dict)
    turns: tuple[str, ...] = ()  # in a conversation, all that the user says; `prompt` is the one now due
    answers: tuple[str, ...] = ()  # to the turns before it
    options: Mapping[str, str] = field(default_factory=dict)  # the answers on offer, by name
    weighs_options: bool = False  # whether the last reply must give the probability of each
    outputs: tuple[str, ...] = ("text",)  # the kinds that the reply must have
    voice: str = ""
    input: str = ""  # the path of a file to send, as the card gives it
    input_file: Path | None = None  # where it was found, once it is known to be sound
    input_kind: str = ""

    def read_input(self) -> bytes:
        return self.input_file.read_bytes() if self.input_file else b""

    @property
    def is_last_turn(self) -> bool:
        return len(self.answers) + 1 >= len(self.turns)

    @property
    def wants_probabilities(self) -> bool:
        return self.weighs_options and self.is_last_turn

    def after(self, answer: str) -> "Request":
        """The conversation's next turn."""
        return replace(self, prompt=self.turns[len(self.answers) + 1], answers=(*self.answers, answer))

    def record(self) -> dict[str, Any]:
        """The request as `--dry-run` prints it and a `command:` program reads it."""
        always = {"seed": None, "temperature": None, "top_p": None}
        texts: dict[str, Any] = {"system_prompt": self.system_prompt, "prompt": self.prompt}
        if self.turns:
            texts |= {"turns": self.turns, "messages": self.messages()}
        if self.options:
            texts |= {"options": self.options, "probabilities": self.wants_probabilities}
        if self.voice:
            texts["voice"] = self.voice
        if self.input:
            texts["input"] = str(self.input_file or self.input)
        return {"id": self.id, **self.columns, **texts, **always, **self.settings}

    def messages(self) -> list[dict[str, str]]:
        system = [{"role": "system", "content": self.system_prompt}] if self.system_prompt else []
        earlier = [
            {"role": role, "content": content}
            for exchange in zip(self.turns, self.answers, strict=False)
            for role, content in zip(("user", "assistant"), exchange, strict=True)
        ]
        return [*system, *earlier, {"role": "user", "content": self.prompt}]


@dataclass(frozen=True, slots=True)
class Reply:
    """What a back end answers."""

    outcome: Outcome = "ok"
    text: str = ""  # as it came, reasoning included
    message: str = ""  # why it was refused, blocked or lost; never scored
    served_by: str = ""  # the model that an endpoint says answered
    probabilities: Mapping[str, float] | None = None  # that the answer opens with each option, by name
    turns: tuple["Reply", ...] = ()  # of a conversation; the loop fills it in
    media: Mapping[str, bytes] = field(default_factory=dict)  # a file's bytes, by kind: image, audio or video
    rewritten_prompt: str = ""  # what the system says that it really drew from
    finish_reason: str = ""  # as an endpoint gave it
    tokens: Mapping[str, int] = field(default_factory=dict)  # `input` and `output`, if it counts them


def tokens_of(usages: Iterable[object]) -> dict[str, int]:
    """The sum of some replies' tokens, which is empty if none of them has a count."""
    total: Counter[str] = Counter()
    for usage in usages:
        if isinstance(usage, Mapping):  # a stored line may have been edited, and no result rests on this
            total.update({kind: n for kind, n in usage.items() if type(n) is int})
    return dict(total)


def request_id(index: int, digest: str) -> str:
    """The digest keeps an output made for another prompt or setting from being taken for this one's."""
    return f"r{index}-{digest[:8]}"


def index_of(identifier: object) -> int | None:
    number = str(identifier).partition("-")[0]
    is_ours = number[:1] == "r" and number.isascii() and number[1:].isdigit() and len(number) < 16
    return int(number[1:]) if is_ours else None


@dataclass(frozen=True)
class Options:
    """How to reach a model. All of it is the user's choice and none the card's; None is the default."""

    base_url: str | None = None
    concurrency: int | None = None
    retries: int | None = None
    timeout: float | None = None
    batch_size: int | None = None
    device: str | None = None
    dtype: str | None = None
    revision: str | None = None

    def __post_init__(self) -> None:
        for name, least in (("concurrency", 1), ("retries", 0), ("timeout", 0.001), ("batch_size", 1)):
            if (value := getattr(self, name)) is not None and not value >= least:
                raise CannotRunError(f"--{name.replace('_', '-')} is {value}, and must be at least {least}")

    def given(self) -> list[str]:
        return [option.name for option in fields(self) if getattr(self, option.name) is not None]


@dataclass(frozen=True)
class System:
    """What a back end knows of the system that it runs. A run resumes only on an equal one."""

    name: str
    version: str | None = None  # None where only the answers can tell
    surface: str | None = None
    details: Mapping[str, str] = field(default_factory=dict)  # more keys of the card's `system`
    endpoint: str | None = None


class Backend:
    """A subclass sets `system` and writes `answer`, or `generate` if it works in batches.

    Either raises `CannotRunError` to stop the run. Any other exception is an `error` outcome.
    """

    reads: ClassVar[Collection[str]] = ("concurrency",)  # the options that it has a use for
    libraries: Sequence[str] = ()  # those whose versions are recorded
    gives_probabilities = False  # whether it can fill in `Reply.probabilities`
    makes: Collection[str] = ("text",)  # and image, audio or video
    takes: Collection[str] = ()  # the kinds of file that it can be sent, and `voice` if one can be chosen
    models: list[str] | None = None  # each --model, where it stands for several
    takes_system_prompt = True
    batch_size = 1  # a batch's requests differ in no setting but the seed
    concurrency = 1  # batches in flight, each on its own thread

    def __init__(self, name: str | None = None, options: Options | None = None) -> None:
        self.name = name or self.name
        self.concurrency = (options and options.concurrency) or self.concurrency

    # These are made on first use, since a caller's subclass may have an `__init__` that calls no other.
    @cached_property
    def name(self) -> str:
        return type(self).__name__

    @cached_property
    def system(self) -> System:
        return System(self.name)

    @cached_property
    def renamed(self) -> dict[str, str]:
        """The settings that are sent under another name."""
        return {}

    def versions(self) -> dict[str, str]:
        libraries = ("fairness-card", *self.libraries)
        return {"python": platform.python_version(), **{name: version(name) for name in libraries}}

    def lacks(self, settings: Mapping[str, Any]) -> list[str]:
        """Those of a request's settings that it cannot honour."""
        return []

    def in_force(self, settings: Mapping[str, Any], system_prompt: str) -> dict[str, Any]:
        """The settings, with those that the model brings unasked."""
        return dict(settings)

    def go_on_from(self, in_force: Mapping[str, Any], system_prompt: str, started: str) -> None:
        """Told what was in force in the run that a folder holds, before the two are compared."""

    def generate(self, requests: Sequence[Request]) -> list[Reply]:
        return [self.answer(request) for request in requests]

    def answer(self, request: Request) -> Reply:
        raise CannotRunError(f"{self.name} cannot answer; extend Backend with a method answer(self, request)")

    def stop(self) -> None:
        """Called from another thread when the run ends early: give up waiting and retrying."""

    def close(self) -> None:
        """Called once nothing is in flight."""


class SettingError(CannotRunError):
    """A setting cannot be honoured, and is never dropped unasked."""

    def __init__(self, names: Sequence[str], why: str) -> None:
        flags, them = " ".join(f"--omit {name}" for name in names), "them" if names[1:] else "it"
        super().__init__(f"{why}; add {flags} to run without {them}, which the finished card will say")
        self.names = names


def check_settings(backend: Backend, regimes: Sequence[Mapping[str, Any]], system_prompt: str) -> None:
    lacking = list(dict.fromkeys(name for settings in regimes for name in backend.lacks(settings)))
    if system_prompt and not backend.takes_system_prompt:
        lacking.append("system_prompt")
    if lacking:
        raise SettingError(lacking, f"this back end has no setting {listing(lacking, 'or')}")


def reply_by(finish_reason: str, raw: str, served_by: str) -> Reply:
    """An endpoint's answer, with the outcome that its finish reason stands for."""
    outcome = outcome_by(finish_reason, answer_in(raw))
    message = "" if outcome in ("ok", "truncated") else f"the finish reason is {finish_reason or 'not given'}"
    return Reply(outcome, raw, message, served_by, finish_reason=finish_reason)


def with_reasoning(reasoning: str, answer: str) -> str:
    """Joins reasoning and answer into one raw text, for endpoints that send the two apart."""
    return f"{OPEN}{reasoning}{CLOSE}{answer}" if reasoning else answer


def without_neutral(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Leaves out those whose value asks for nothing, which every back end can honour."""
    neutral = {"num_beams": 1, "frequency_penalty": 0, "presence_penalty": 0}
    return {name: value for name, value in settings.items() if neutral.get(name) != value}


def weights_version(paths: Iterable[Path]) -> str:
    """The version of a model in a local folder, from the hashes of the weights among its files."""
    hashes = (hash_files([path]) for path in sorted(paths) if path.suffix in (".safetensors", ".bin"))
    return f"weights {digest(bytes.fromhex(''.join(hashes)))[:16]}"
