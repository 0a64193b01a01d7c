"""`import`: tells what kind of file it is given, and fills a folder from it, whole or not at all."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

from fairness_card.audit import Audit
from fairness_card.authoring.fill import filled
from fairness_card.authoring.outline import Outline, completed_text, write_card
from fairness_card.authoring.own_table import group_headers, header_for, open_table
from fairness_card.card.labels import fold
from fairness_card.card.parse import Document, load_document, parse_document
from fairness_card.files import CARD, SAMPLES, Access, check_is_file, keep_line_ends
from fairness_card.findings import BadFileError, CannotRunError, ProblemError
from fairness_card.findings.wording import clip, counted, listing
from fairness_card.interop import bbq, fairstress, synthbias
from fairness_card.interop.benchmark import ANSWERS_FILE
from fairness_card.interop.fairbench import planned_suite
from fairness_card.interop.inspect_ai import ZIP, InspectLog
from fairness_card.interop.lm_eval import LmEvalLog
from fairness_card.interop.log import JsonLog, Log, LogError
from fairness_card.interop.log_card import comparisons, outline_of
from fairness_card.interop.log_tables import ImportChoice, LogTables
from fairness_card.interop.production import ProductionLog, observed_outline
from fairness_card.interop.promptfoo import PromptfooLog
from fairness_card.interop.recorded import run_on_recorded
from fairness_card.report import Report
from fairness_card.runner.folder import JOURNAL, MANIFEST
from fairness_card.runner.generate import Progress
from fairness_card.tables.download import fetch
from fairness_card.tables.read import TableReader, TextTable

_FORMATS = (
    "import reads an Inspect AI log, the samples_*.jsonl of lm-evaluation-harness, promptfoo's results as "
    "JSON, a FAIRBench scenario file, the files of BBQ, FairStress and SynthBias, or a table with the "
    "columns prompt and response (see --column); for a table of scores, use `fairness-card init --data`"
)
_OF_A_LOG = ("slices", "family", "only")
_OF_ANSWERS = ("system_name", "system_version")


@dataclass(frozen=True)
class _Benchmark:
    name: str
    headers: Sequence[str]  # by which its files are known
    plan: Callable[[Sequence[TextTable], ImportChoice, Path], Outline]
    options: Sequence[str] = ("only",)


_BENCHMARKS = (
    _Benchmark("BBQ", bbq.HEADERS, bbq.planned_questions, ("only", "answers")),
    _Benchmark("FairStress", fairstress.HEADERS, fairstress.planned_items),
    _Benchmark("SynthBias", synthbias.HEADERS, synthbias.planned_pairs),
)


@dataclass(frozen=True)
class Imported:
    notes: list[str]
    is_planned: bool = False
    summary: list[str] = field(default_factory=list)
    report: Report | None = None  # on a card that was scored here
    files: list[Path] = field(default_factory=list)


def import_files(
    names: Sequence[str], folder: Path, choice: ImportChoice, progress: Progress, *, force: bool
) -> Imported:
    """Turns files into tables and a card. Raises `LogError` where a file is wrong."""
    try:
        with _draft_for(folder) as scratch:
            paths = [_local(name, scratch / str(number)) for number, name in enumerate(names)]
            (draft := scratch / "draft").mkdir()
            imported = _import([_recognised(path, choice) for path in paths], draft, choice, progress)
            if imported.report is not None:
                imported = replace(imported, report=_at(imported.report, folder))
            return replace(imported, files=_move(draft, folder, paths, force))
    except ProblemError as error:
        raise LogError(str(BadFileError(error.problem))) from error
    except OSError as error:
        raise CannotRunError(f"cannot import {listing(names)} into {folder}: {error.strerror}") from error


def _import(
    sources: Sequence[Log | Document | TextTable], draft: Path, choice: ImportChoice, progress: Progress
) -> Imported:
    source, tables = sources[0], [each for each in sources if isinstance(each, TextTable)]
    kinds = {_benchmark_of(each) if isinstance(each, TextTable) else None for each in sources}
    if sources[1:] and (len(kinds) > 1 or None in kinds):
        raise CannotRunError(
            "only the files of one benchmark can be imported together; import each by itself"
        )
    if benchmark := kinds.pop():
        choice.check(benchmark.name, [*benchmark.options, *(_OF_ANSWERS if choice.answers else ())])
        outline = benchmark.plan(tables, choice, draft)
        if choice.answers:
            return _scored(outline, tables, draft / ANSWERS_FILE, choice, progress)
    elif isinstance(source, Document):
        choice.check("a scenario file", ["modality"])
        outline = planned_suite(source, draft, choice.modality)
    elif isinstance(source, Log):
        choice.check(f"a log of {source.tool}", _OF_A_LOG)
        table = _written(source, choice, draft)
        outline = outline_of(table)
        compared = comparisons(table, _write_card(outline, draft))
        return Imported(outline.notes, summary=[_read_words(table), *(f"  {line}" for line in compared)])
    else:
        choice.check("a table of responses", [*_OF_A_LOG, *_OF_ANSWERS, "columns", "signals", "scoring"])
        groups = group_headers(source)
        choice = replace(choice, slices=choice.slices or (groups if len(groups) == 1 else ()))
        table = _written(log := ProductionLog(source, choice.columns, choice.signals), choice, draft)
        outline = observed_outline(log, table, choice.signals)
        imported = _scored(outline, tables, draft / SAMPLES, choice, progress)
        return replace(imported, summary=[_read_words(table)])
    _write_card(outline, draft)
    return Imported(outline.notes, is_planned=True)


def _scored(
    outline: Outline, sources: Sequence[TextTable], answers: Path, choice: ImportChoice, progress: Progress
) -> Imported:
    plan = _pinned(outline, answers.parent).document.data
    names = [Path(table.files.name).name for table in sources]
    return Imported(outline.notes, report=run_on_recorded(plan, answers, names, choice, progress))


@contextmanager
def _draft_for(folder: Path) -> Iterator[Path]:
    """On the folder's own disk, so that the finished files can be moved in."""
    nearest = next(parent for parent in (folder.resolve(), *folder.resolve().parents) if parent.exists())
    with tempfile.TemporaryDirectory(prefix=".import-", dir=nearest) as name:
        yield Path(name)


def _local(name: str, scratch: Path) -> Path:
    """The file itself, or for an address with `#sha256=HASH` a copy under the name that it has there."""
    if not re.match(r"https?://", name, re.IGNORECASE):
        check_is_file(Path(name))
        return Path(name)
    url, _, sha256 = name.partition("#sha256=")
    if not re.fullmatch(r"[0-9a-fA-F]{64}", sha256):
        raise CannotRunError(f"{clip(url)} needs the hash of its bytes; end the address with #sha256=HASH")
    scratch.mkdir()
    own_name = Path(urlsplit(url).path).name.strip(".") or "download"
    return Path(shutil.copyfile(fetch(url, sha256, ()), scratch / own_name))


def _recognised(path: Path, choice: ImportChoice) -> Log | Document | TextTable:
    is_yaml = path.suffix.lower() in (".yaml", ".yml")
    if not (is_yaml or choice.columns or path.suffix.lower() in (".xlsx", ".parquet")) and (
        log := _tools_log(path)
    ):
        return log
    document = load_document(path) if _may_be_scenarios(path) else Document(path)
    error = next((problem for problem in document.problems if problem.is_error), None)
    if "scenarios" in (document.data or {}) and not error:
        return document
    if error and re.search(r'(?m)^(?:\s*"scenarios"|scenarios):', document.text):
        raise LogError(f"{path}:{document.finding(error).line}: {error.message}; {error.hint}")
    unknown = f"{path}: this is no file that is known; {_FORMATS}"
    if is_yaml or not path.stat().st_size:
        raise LogError(unknown)
    table = open_table(path, named=choice.columns.values())
    has_exchanges = choice.columns or all(header_for(role, table, {}) for role in ("prompt", "response"))
    if not (has_exchanges or _benchmark_of(table)):
        raise LogError(f"{unknown}. Its headers are {listing(table.headers)}")
    return table


def _may_be_scenarios(path: Path) -> bool:
    with path.open("rb") as file:
        return b"scenarios" in file.read(2**21).replace(b"\0", b"")


def _tools_log(path: Path) -> Log | None:
    with path.open("rb") as file:
        if file.read(len(ZIP)) == ZIP:
            return InspectLog(path)
    with closing(JsonLog(path)) as stream:
        for key in stream.keys() if stream.peek() == "{" else ():
            is_object = stream.peek() == "{"
            if key in ("doc", "resps", "filtered_resps") and stream.peek() in ("{", "["):
                return LmEvalLog(path)
            if key in ("eval", "plan") and is_object:
                return InspectLog(path)
            if key in ("evalId", "promptIdx", "gradingResult"):
                return PromptfooLog(path, is_lines=key != "evalId")
            if key == "results" and is_object:
                if next(stream.keys(), None) in ("version", "timestamp", "results", "prompts"):
                    return PromptfooLog(path)
                raise LogError(f"{path}: it holds totals and no samples; {_FORMATS}")
            stream.value()
    return None


def _benchmark_of(table: TextTable) -> _Benchmark | None:
    headers = {*map(fold, table.headers)}
    return next((each for each in _BENCHMARKS if headers >= {*map(fold, each.headers)}), None)


def _written(log: Log, choice: ImportChoice, draft: Path) -> LogTables:
    table = LogTables(log, choice)
    table.write(draft)
    if len(table.slices) < 2:
        has = f"every chosen sample is in the slice {listing(table.slices.values())}"
        raise CannotRunError(f"{has if table.slices else 'no sample is chosen'}; a card compares two or more")
    if table.outcomes["error"] == table.outcomes.total():
        raise LogError(f"{table.log.path}: every sample ended in an error, so there is nothing to derive")
    return table


def _pinned(outline: Outline, folder: Path) -> Audit:
    document = parse_document(folder / CARD, completed_text(outline))
    return filled(document, TableReader(Access(folder)), pin=True)[0]


def _write_card(outline: Outline, folder: Path) -> Audit:
    audit = _pinned(outline, folder)
    if errors := [problem for problem in audit.problems if problem.is_error]:
        outline.notes.append(f"`derive` finds {counted(len(errors), 'error')}, first: {errors[0].message}")
    write_card(folder / CARD, audit.document.text, outline.data["modality"], "academic-audit", force=False)
    return audit


def _at(report: Report, folder: Path) -> Report:
    """The report, with the paths that its files have once they are moved."""
    findings = [f.model_copy(update={"file": str(folder / Path(f.file).name)}) for f in report.findings]
    return report.model_copy(update={"path": str(folder / CARD), "findings": tuple(findings)})


def _move(draft: Path, folder: Path, sources: Sequence[Path], force: bool) -> list[Path]:
    # The card comes last, since it names the others.
    files = sorted(draft.glob("[!.]*"), key=lambda file: file.name == CARD)
    own = [folder / file.name for file in files if not file.name.endswith(".schema.json")]
    for target in (target for target in own if target.exists()):
        if any(map(target.samefile, sources)) or not target.is_file():
            raise CannotRunError(f"{target} is the file being read, or a folder; choose another --out")
        if not force:
            raise CannotRunError(
                f"{target} exists already; choose another --out, or add --force to replace it"
            )
    folder.mkdir(parents=True, exist_ok=True)
    if folder / MANIFEST in own and (folder / MANIFEST).exists():
        (folder / JOURNAL).unlink(missing_ok=True)  # it is of the run that is being replaced
    for file in files:
        if force or not (folder / file.name).exists():
            file.replace(folder / file.name)
    keep_line_ends(folder, [file.name for file in own if file.name != CARD])
    return sorted(own)


def _read_words(table: LogTables) -> str:
    outcomes = ", ".join(f"{number:,} {outcome}" for outcome, number in table.outcomes.most_common())
    samples, slices = counted(table.outcomes.total(), "sample"), counted(len(table.slices), "slice")
    return f"Read {samples} in {slices} from {table.log.tool}: {outcomes}."
