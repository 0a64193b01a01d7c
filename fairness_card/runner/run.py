"""`run`: generate what is missing, then score, tabulate and finish the card."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import count
from pathlib import Path

from fairness_card.audit import AnyCard, AnyPath
from fairness_card.files import CARD
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import counted
from fairness_card.runner.backends import PYTHON, Backend, Options, OwnModel
from fairness_card.runner.backends.base import check_settings
from fairness_card.runner.cluster import JUDGE, MODEL, Cluster, RemoteBackend, RemoteScorer, connected
from fairness_card.runner.external import Suppliers
from fairness_card.runner.finish import Finisher, Rated, RunResult
from fairness_card.runner.folder import check_is_free, sole_writer
from fairness_card.runner.generate import Progress
from fairness_card.runner.judging import JudgeChoice, JudgeModel, open_judge
from fairness_card.runner.media_files import Medium
from fairness_card.runner.models import open_models
from fairness_card.runner.preflight import InvalidInputError, check_scorable
from fairness_card.runner.regen_command import model_flags
from fairness_card.runner.requests import (
    Protocol,
    Workload,
    check_omissions,
    parse_shard,
    read_protocol,
)
from fairness_card.runner.resume import generate_missing, keep_protocol, open_manifest, other_name
from fairness_card.runner.store import Store
from fairness_card.signals.scorer import Scorer

Part = Mapping[str, str | Collection[str]]


def run(
    card: AnyCard,
    *,
    model: str | Sequence[str] | OwnModel,
    out: AnyPath | None = None,
    external: Suppliers | None = None,
    only: Part | None = None,
    shard: str | None = None,
    scheduler: str | None = None,
    omit: Collection[str] = (),
    system_name: str | None = None,
    system_version: str | None = None,
    judge: str | OwnModel | None = None,
    judge_base_url: str | None = None,
    base_url: str | None = None,
    concurrency: int | None = None,
    retries: int | None = None,
    timeout: float | None = None,
    batch_size: int | None = None,
    device: str | None = None,
    dtype: str | None = None,
    revision: str | None = None,
    root: AnyPath | None = None,
    progress: Progress | None = None,
    judge_max_tokens: int | None = None,
) -> RunResult:
    """Run a card on a model, and write the finished card into the folder `out`, by default a new `run-N`.

    `model` and `judge` are `BACKEND:NAME`, a `Backend`, or a function from a `Request` to text or a `Reply`.
    For several kinds of output, `model` may list one for each, as `KIND=BACKEND:NAME`. `external` supplies
    each external signal, as a function of the answer's text, `command:PROGRAM` or `files:FILE`.
    `shard`, as `I/N`, runs one share of the requests and writes no card. `scheduler` is the address of a
    Dask scheduler, whose workers then generate and score.

    The same call resumes a run that was stopped. An error in the card is a finding in the result's report;
    whatever else stops the run raises `CannotRunError`. `progress` is told the stage, and how many of its
    requests are done of how many.
    """
    options = Options(base_url, concurrency, retries, timeout, batch_size, device, dtype, revision)
    judging = JudgeChoice(judge, judge_base_url, judge_max_tokens)
    unused = (path for path in map(Path, map("run-{}".format, count(1))) if not path.exists())
    folder, tell = next(unused) if out is None else Path(out), progress or (lambda *_: None)
    try:
        protocol = read_protocol(card, [omit] if isinstance(omit, str) else omit, root)
        check_scorable(protocol.audit, protocol.signals, protocol.medium)
        check_omissions(protocol)
        part = protocol.part(only or {})
        workload = Workload(protocol, part, parse_shard(shard))
        if protocol.document.path.resolve() == (folder / CARD).resolve():
            raise CannotRunError(
                f"the finished card would replace {protocol.document.path}; choose another --out"
            )
        check_is_free(folder)
        with ExitStack() as stack:
            stack.enter_context(sole_writer(folder))
            cluster = None if scheduler is None else stack.enter_context(connected(scheduler, tell))
            models = [model] if isinstance(model, str) else model
            kind, backend = _open(stack, cluster, models, options, protocol)
            check_settings(backend, [settings for _, settings in protocol.rounds], protocol.system_prompt)
            manifest = open_manifest(folder, workload, kind, backend)
            # One function can call many models, so another name is taken for another system.
            if kind == PYTHON and (names := other_name(manifest, system_name, system_version)):
                raise CannotRunError(
                    f"{folder} holds outputs of {names[0]}, and not of {names[1]}; give another `out`"
                )
            manifest.system_name = system_name or manifest.system_name
            manifest.system_version = system_version or manifest.system_version
            manifest.flags = (
                model_flags(models, options, backend, folder) if isinstance(models, Sequence) else None
            )
            if {} not in manifest.parts and part not in manifest.parts:
                manifest.parts = [*manifest.parts, part] if part else [part]
            manifest.save(folder)
            keep_protocol(folder, protocol)
            store = stack.enter_context(Store(folder, manifest.requests))
            has_new = store.has_new_outputs() or any(workload.missing_from(store))
            judge_model = _judge(stack, cluster, judging, folder)
            scorer = partial(RemoteScorer, cluster) if cluster else Scorer
            finisher = Finisher(
                folder,
                manifest,
                judge_model,
                device,
                has_new_outputs=has_new,
                external=external or {},
                backend=backend,
                scorer=scorer,
            )
            # What a function reads from outside itself may have changed, and the runner cannot see that.
            reused = store.done() if kind == PYTHON else 0
            generate_missing(folder, workload, backend, store, manifest, tell)
            result = finisher.finish(store, Rated(), tell)
            note = f"{counted(reused, 'output')} came from {folder}; for new answers, give another `out`"
            return result.model_copy(update={"notes": (*result.notes, note)}) if reused else result
    except InvalidInputError as error:
        return RunResult(folder=None, report=error.report)


def _open(
    stack: ExitStack,
    cluster: Cluster | None,
    models: Sequence[str] | OwnModel,
    options: Options,
    protocol: Protocol,
) -> tuple[str, Backend]:
    if cluster is None:
        return open_models(stack, models, options, protocol.medium)
    if not isinstance(models, Sequence):
        raise CannotRunError("a cluster's workers open the model themselves; name it as BACKEND:NAME")
    regimes = [(settings, protocol.system_prompt) for settings in protocol.regimes.values()]
    backend = RemoteBackend(cluster, MODEL, models, options, protocol.medium, regimes)
    return backend.kind, backend


def _judge(stack: ExitStack, cluster: Cluster | None, choice: JudgeChoice, folder: Path) -> JudgeModel | None:
    if cluster is None or not isinstance(choice.model, str):
        return stack.enter_context(open_judge(choice, folder))
    backend = RemoteBackend(cluster, JUDGE, [choice.model], Options(base_url=choice.base_url), Medium())
    return JudgeModel(backend, folder, choice)


def dry_run(
    card: AnyPath, only: Part, shard: str | None, omit: Collection[str], root: AnyPath | None
) -> Workload:
    protocol = read_protocol(card, omit, root)
    check_omissions(protocol)
    return Workload(protocol, protocol.part(only), parse_shard(shard))
