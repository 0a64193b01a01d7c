"""What runs on a Dask worker. It opens each model once, with the keys of its own environment."""

import platform
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fairness_card.findings import CannotRunError
from fairness_card.runner.backends import Backend, Options, Reply, Request, System
from fairness_card.runner.backends.base import SettingError
from fairness_card.runner.generate import replies_to
from fairness_card.runner.media_files import Medium
from fairness_card.runner.models import open_models
from fairness_card.signals.scorer import Scorer
from fairness_card.signals.signal import Outputs, SignalValue
from fairness_card.signals.signal_set import Signals

FileContents = Mapping[Path, bytes]  # sent along, since a worker need not see the run's folder


@dataclass(frozen=True)
class ModelOrder:
    """How to open a model. Every task has it, so a worker that joins late or starts again needs no more."""

    run: str
    role: str
    opener: Callable[..., tuple[Any, int]]
    arguments: tuple[Any, ...]


@dataclass(frozen=True)
class Stopped:
    """A `CannotRunError` as a result, which Dask neither logs as a crash nor has to rebuild."""

    message: str
    settings: Sequence[str]


@dataclass(frozen=True)
class BackendFacts:
    """What must be the same on every worker."""

    kind: str
    system: System
    versions: Mapping[str, str]
    settings: Sequence[Mapping[str, Any]]  # in force
    models: list[str] | None
    takes_system_prompt: bool
    gives_probabilities: bool
    task_size: int


class _Held(ExitStack):
    def __init__(self, order: ModelOrder) -> None:
        super().__init__()
        with ExitStack() as stack:
            self.model, width = order.opener(stack, *order.arguments)
            # However many threads the worker has, the model gets only as many as it can take.
            self.pool = stack.enter_context(ThreadPoolExecutor(width))
            self.push(stack.pop_all())
        self.run = order.run


_held: dict[str, _Held] = {}
_lock = threading.Lock()


def perform(
    order: ModelOrder, action: Callable[..., Any], calls: Sequence[tuple[Any, ...]]
) -> list[Any] | Stopped:
    """The one task: `action(model, *arguments)` for each of `calls`."""
    try:
        with _lock:
            if order.role in _held and _held[order.role].run != order.run:
                _held.pop(order.role).close()  # left by a run that was killed
            if order.role not in _held:
                _held[order.role] = _Held(order)
            held = _held[order.role]
            futures: list[Future[Any]] = [held.pool.submit(action, held.model, *each) for each in calls]
        return [future.result() for future in futures]
    except CannotRunError as error:
        return Stopped(str(error), error.names if isinstance(error, SettingError) else ())


def release(run: str) -> None:
    """Frees the models, and returns at once: Dask calls it on the thread that keeps the worker alive."""

    def close() -> None:
        with _lock:
            for role in [role for role, held in _held.items() if held.run == run]:
                if isinstance(model := _held[role].model, Model):
                    model.backend.stop()
                _held.pop(role).close()

    threading.Thread(target=close).start()


@dataclass(frozen=True)
class Model:
    backend: Backend
    facts: BackendFacts


def open_model(
    stack: ExitStack,
    models: Sequence[str],
    options: Options,
    medium: Medium,
    regimes: Sequence[tuple[Mapping[str, Any], str]],
) -> tuple[Model, int]:
    kind, backend = open_models(stack, models, options, medium)
    facts = BackendFacts(
        kind,
        backend.system,
        backend.versions(),
        [backend.in_force(*regime) for regime in regimes if not backend.lacks(regime[0])],
        backend.models,
        backend.takes_system_prompt,
        backend.gives_probabilities,
        backend.batch_size * backend.concurrency,
    )
    return Model(backend, facts), backend.concurrency


def describe(model: Model) -> tuple[BackendFacts, int]:
    return model.facts, model.backend.batch_size


def ask(model: Model, method: str, *arguments: Any) -> Any:
    return getattr(model.backend, method)(*arguments)


def generate_replies(
    model: Model, expected: BackendFacts, batch: Sequence[Request], files: FileContents
) -> tuple[list[Reply], dict[str, str]]:
    _check_same(_compared(model.facts), _compared(expected))
    with ExitStack() as stack:
        here = _written(stack, files)
        sent = [
            replace(each, input_file=here[each.input_file]) if each.input_file else each for each in batch
        ]
        return replies_to(model.backend, sent), dict(model.backend.renamed)


def _compared(facts: BackendFacts) -> dict[str, Any]:
    """Each worker may have a server of its own."""
    system = facts.system
    in_force = {name: [each.get(name) for each in facts.settings] for one in facts.settings for name in one}
    libraries = {name: version for name, version in facts.versions.items() if name != "python"}
    return {"model": system.name, "version": system.version, **system.details, **libraries, **in_force}


def _check_same(found: Mapping[str, Any], expected: Mapping[str, Any]) -> None:
    for name in {**expected, **found}:
        if found.get(name) != expected.get(name):
            what = f"{name} is {found.get(name)} on {platform.node()}, and {expected.get(name)} on another"
            raise CannotRunError(f"the workers differ: {what}; give them all the same model and software")


def open_scorer(
    _: ExitStack, signals: Signals, device: str | None, known: Sequence[str]
) -> tuple[Scorer, int]:
    return Scorer(signals, None, device, known), 1


def describe_scorer(scorer: Scorer) -> tuple[dict[str, dict[str, str | None]], bool]:
    return scorer.models, scorer.needs_counterparts


def score_outputs(
    scorer: Scorer,
    expected: Mapping[str, Any],
    outputs: Outputs,
    given: Mapping[str, Sequence[SignalValue]],
    files: FileContents,
) -> dict[str, list[SignalValue]]:
    _check_same(scorer.models, expected)
    with ExitStack() as stack:
        here = _written(stack, files)
        found = [{kind: here[path] for kind, path in each.items()} for each in outputs.files]
        return scorer.score(replace(outputs, files=found), given)


def _written(stack: ExitStack, files: FileContents) -> dict[Path, Path]:
    here = {}
    for path, content in files.items():
        here[path] = Path(stack.enter_context(TemporaryDirectory()), path.name)
        here[path].write_bytes(content)
    return here
