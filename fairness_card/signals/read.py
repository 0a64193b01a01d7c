"""`scorer.signals`, with the faults that the schema cannot see."""

from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

from pydantic import ValidationError

from fairness_card.card.card import Card
from fairness_card.card.gaps import is_gap
from fairness_card.card.labels import fold
from fairness_card.card.views import without_extensions
from fairness_card.findings import Pointer, Problem
from fairness_card.findings.wording import clip, counted, suggest
from fairness_card.signals.media.read import media_problems, placed
from fairness_card.signals.pattern_faults import pattern_problems
from fairness_card.signals.signal import NO_CHOICE, OF_OPTIONS, Signal
from fairness_card.signals.signals import Signals

_AT = ("scorer", "signals")
_RESERVED = ("family", "paraphrase", "decoding", "seed", "n", "outcome")
_NEEDS = {
    "keywords": "terms",
    "regex": "pattern",
    "any": "of",
    "label": "labels",
    "judge": "rubric",
    "screen-time": "of",
    "speech": "measure",
    "probability": "label",
}


def read_signals(card: Card) -> tuple[Signals, list[Problem]]:
    listed = card.get(*_AT)
    if not isinstance(listed, dict) or is_gap(listed):
        return Signals(), []
    declared = tuple(without_extensions(listed))
    views = {name: view for name in declared if (view := _view(card, name))}
    views = {name: placed(card, signal, views) for name, signal in views.items()}
    problems: list[Problem] = []
    usable: dict[str, Signal] = {}
    for name, signal in views.items():
        found = [*_problems(card, signal), *_part_problems(card, signal, views, declared)]
        found += media_problems(card, signal, views, declared, (*_AT, name))
        problems += found
        if not any(problem.is_error for problem in found):
            usable[name] = signal
    sound: dict[str, Signal] = {}
    for name in _in_order(usable, problems):
        if name in usable and all(other in sound for other in usable[name].of):
            sound[name] = usable[name]
    return Signals(sound, declared), problems


def _view(card: Card, name: str) -> Signal | None:
    """None for a fault that the schema check reports."""
    at = (*_AT, name)
    if not card.is_sound(at):
        return None
    try:
        offered = {"labels": _options(card)} if card.get(*at, "use") in OF_OPTIONS else {}
        signal = Signal.model_validate(offered | card.get(*at) | {"name": name})
    except ValidationError:
        return None
    if signal.use in OF_OPTIONS and card.is_faulty("prompt_suite", "families"):
        return None
    return signal if _NEEDS.get(signal.use, "use") in signal.model_fields_set else None


def _families(card: Card) -> list[Pointer]:
    return card.items("prompt_suite", "families")


def _options(card: Card) -> list[str]:
    offered = [card.get(*at, "options") for at in _families(card)]
    return list(
        dict.fromkeys(name for each in offered if isinstance(each, dict) for name in without_extensions(each))
    )


def _prompt_problems(card: Card, signal: Signal) -> Iterator[Problem]:
    """Where it reads a turn or an option that no prompt has."""
    at, families = (*_AT, signal.name), _families(card)
    prompts = [p for f in families for p in card.get(*f, "paraphrases") or [card.get(*f, "turns")]]
    turns = max((len(prompt) if isinstance(prompt, list) else 1 for prompt in prompts), default=None)
    if signal.turn and turns and (signal.turn > turns or turns == 1):
        message = (
            f"{signal.name} reads turn {signal.turn}, and no prompt has more than {counted(turns, 'turn')}"
        )
        yield Problem("signal-invalid", (*at, "turn"), message, "without `turn`, it reads the last answer")
    if signal.use not in OF_OPTIONS:
        return
    known = _options(card) if families else list(signal.labels)
    if len(known) < 2 or len(signal.labels) < 2:
        hint = "give a family `options`, or with a prompt file list their names here under `labels`"
        yield Problem(
            "signal-invalid", at, f"{signal.name} reads options, and there are none", hint, on_key=True
        )
    elif signal.label is not None and signal.label not in signal.labels:
        message, hint = (
            f"there is no option {clip(signal.label)}",
            suggest(signal.label, signal.labels, "options"),
        )
        yield Problem("signal-invalid", (*at, "label"), message, hint)
    elif stranger := next((name for name in signal.labels if name not in known), None):
        message = f"there is no option {clip(stranger)}"
        yield Problem("signal-invalid", (*at, "labels"), message, suggest(stranger, known, "options"))
    elif signal.use == "option" and NO_CHOICE in signal.labels:
        message = f"an option is named {NO_CHOICE}, which {signal.name} gives to an answer that chooses none"
        yield Problem("signal-invalid", at, message, "rename the option", on_key=True)


def _place(card: Card, at: Pointer, index: int) -> Pointer:
    return (*at, index) if isinstance(card.get(*at), list) else at


def _problems(card: Card, signal: Signal) -> Iterator[Problem]:
    at = (*_AT, signal.name)
    if signal.name in _design_columns(card):
        message = f"{signal.name} is a column of the design, so a signal cannot have that name"
        yield Problem("signal-invalid", at, message, f"rename it, say to {signal.name}_read", on_key=True)
    if signal.scale and signal.scale[0] >= signal.scale[1]:
        message = f"the scale of {signal.name} does not rise"
        yield Problem("signal-invalid", (*at, "scale"), message, "give the lowest score first, as in [1, 5]")
    seen: set[str] = set()
    for index, term in enumerate(signal.terms):
        place = _place(card, (*at, "terms"), index)
        if not term.strip():
            yield Problem("signal-invalid", place, f"a term of {signal.name} is blank", "remove it")
        elif term.lower() in seen and signal.count:
            message = f"{signal.name} lists {clip(term)} twice, so each occurrence counts twice"
            yield Problem("signal-term-repeated", place, message, "remove one; case is ignored")
        seen.add(term.lower())
    if len({fold(label) for label in signal.gives}) < len(signal.gives):
        message = f"two labels of {signal.name} differ only in case or spacing"
        yield Problem("signal-invalid", (*at, "labels"), message, "rename one")
    if not card.is_faulty("prompt_suite", "families"):
        yield from _prompt_problems(card, signal)
    yield from pattern_problems(card, signal, at)


def _design_columns(card: Card) -> set[str]:
    factors = card.known("prompt_suite", "factors")
    if card.get("prompt_suite") is None:
        return set()
    return {*_RESERVED, *(factors if isinstance(factors, dict) else ())}


def _part_problems(
    card: Card, signal: Signal, views: Mapping[str, Signal], declared: tuple[str, ...]
) -> Iterator[Problem]:
    for index, name in enumerate(signal.of if signal.use == "any" else ()):
        at = _place(card, (*_AT, signal.name, "of"), index)
        if name not in declared:
            hint = suggest(name, (other for other in declared if other != signal.name), "other signals")
            yield Problem("signal-unknown", at, f"{signal.name} reads {clip(name)}, which is no signal", hint)
        elif name in views and not (views[name].is_flag or views[name].count):
            gives = "a label" if views[name].gives else "a score"
            message = f"{signal.name} reads {name}, which gives {gives} and not 1 or 0"
            hint = "list only signals that fire or do not; a threshold makes one of a model's score"
            yield Problem("signal-invalid", at, message, hint)


def _in_order(signals: Mapping[str, Signal], problems: list[Problem]) -> list[str]:
    """Each after those that it reads, leaving out every cycle."""
    reads = {name: signal.of for name, signal in signals.items()}
    while True:
        try:
            return list(TopologicalSorter(reads).static_order())
        except CycleError as error:
            loop = error.args[1][::-1]
            message = f"the signal {loop[0]} reads itself: {clip(' → '.join(loop))}"
            problems.append(
                Problem("cycle", (*_AT, loop[0], "of"), message, "take one of them out of the list")
            )
            reads = {name: others for name, others in reads.items() if name not in loop}
