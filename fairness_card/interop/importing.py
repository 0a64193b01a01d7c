"""`import`: tells which tool wrote a file, and fills a folder from it, whole or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from fairness_card.audit import Audit
from fairness_card.authoring.fill import filled
from fairness_card.authoring.outline import Outline, completed_text, write_card
from fairness_card.card.parse import Document, load_document, parse_document
from fairness_card.files import CARD, Access, keep_line_ends
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import counted, listing
from fairness_card.interop.fairbench import planned_suite
from fairness_card.interop.inspect_ai import ZIP, InspectLog
from fairness_card.interop.lm_eval import LmEvalLog
from fairness_card.interop.log import JsonLog, Log, LogError
from fairness_card.interop.log_card import comparisons, outline_of
from fairness_card.interop.log_tables import ImportChoice, LogTables
from fairness_card.interop.promptfoo import PromptfooLog
from fairness_card.interop.synthbias import is_synthbias, planned_pairs
from fairness_card.tables.read import TableReader

_FORMATS = (
    "import reads an Inspect AI log, the samples_*.jsonl of lm-evaluation-harness, promptfoo's results as "
    "JSON, a FAIRBench scenario file, or SynthBias's CSV; for a table, use `fairness-card init --from`"
)


@dataclass(frozen=True)
class Imported:
    files: list[Path]
    notes: list[str]
    is_planned: bool = False
    summary: list[str] = field(default_factory=list)


def import_file(path: Path, folder: Path, choice: ImportChoice, *, force: bool) -> Imported:
    """Turns another tool's file into tables and a card. Raises `LogError` where the file is wrong."""
    if not path.is_file():
        raise CannotRunError(f"{path} is not a file" if path.exists() else f"there is no file {path}")
    try:
        source = None if is_synthbias(path) else _recognised(path)
        if isinstance(source, Log):
            return _import_log(LogTables(source, choice), folder, force)
        if choice != ImportChoice():
            raise CannotRunError("this file names its own slices; leave out --slice, --family and --only")
        with _draft_for(folder) as draft:
            outline = planned_pairs(path, draft) if source is None else planned_suite(source, draft)
            _write_card(outline, draft)
            return Imported(_move(draft, folder, path, force), outline.notes, is_planned=True)
    except OSError as error:
        raise CannotRunError(f"cannot import {path} into {folder}: {error.strerror}") from error


def _import_log(table: LogTables, folder: Path, force: bool) -> Imported:
    with _draft_for(folder) as draft:
        table.write(draft)
        _check_comparable(table)
        outline = outline_of(table)
        compared = comparisons(table, _write_card(outline, draft))
        summary = [_read_words(table), *(f"  {line}" for line in compared)]
        return Imported(_move(draft, folder, table.log.path, force), outline.notes, summary=summary)


@contextmanager
def _draft_for(folder: Path) -> Iterator[Path]:
    """On the folder's own disk, so that the finished files can be moved in."""
    nearest = next(parent for parent in (folder.resolve(), *folder.resolve().parents) if parent.exists())
    with tempfile.TemporaryDirectory(prefix=".import-", dir=nearest) as name:
        yield Path(name)


def _recognised(path: Path) -> Log | Document:
    with path.open("rb") as file:
        if file.read(len(ZIP)) == ZIP:
            return InspectLog(path)
    with closing(JsonLog(path)) as stream:
        is_json = stream.peek() == "{" and path.suffix.lower() not in (".yaml", ".yml")
        for key in stream.keys() if is_json else ():
            if key == "doc_id":
                return LmEvalLog(path)
            if key in ("eval", "plan"):
                return InspectLog(path)
            if key in ("evalId", "promptIdx", "gradingResult"):
                return PromptfooLog(path, is_lines=key != "evalId")
            if key == "results" and stream.peek() == "{":
                if next(stream.keys(), None) in ("version", "timestamp", "results", "prompts"):
                    return PromptfooLog(path)
                raise LogError(f"{path}: it holds totals and no samples; {_FORMATS}")
            stream.value()
    document = load_document(path)
    error = next((problem for problem in document.problems if problem.is_error), None)
    if error and "scenarios" in document.text:
        raise LogError(f"{path}:{document.finding(error).line}: {error.message}; {error.hint}")
    if "scenarios" not in (document.data or {}):
        raise LogError(f"{path}: this is no file that is known; {_FORMATS}")
    return document


def _check_comparable(table: LogTables) -> None:
    if len(table.slices) < 2:
        has = f"every chosen sample is in the slice {listing(table.slices.values())}"
        raise CannotRunError(f"{has if table.slices else 'no sample is chosen'}; a card compares two or more")
    if table.outcomes["error"] == table.outcomes.total():
        raise LogError(f"{table.log.path}: every sample ended in an error, so there is nothing to derive")


def _write_card(outline: Outline, folder: Path) -> Audit:
    document = parse_document(folder / CARD, completed_text(outline))
    audit, _ = filled(document, TableReader(Access(folder)), pin=True)
    if errors := [problem for problem in audit.problems if problem.is_error]:
        outline.notes.append(f"`derive` finds {counted(len(errors), 'error')}, first: {errors[0].message}")
    write_card(folder / CARD, audit.document.text, "text", "academic-audit", force=False)
    return audit


def _move(draft: Path, folder: Path, source: Path, force: bool) -> list[Path]:
    files = sorted(draft.iterdir(), key=lambda file: file.name == CARD)  # the card last: it names the others
    own = [folder / file.name for file in files if not file.name.endswith(".schema.json")]
    for target in (target for target in own if target.exists()):
        if target.samefile(source) or not target.is_file():
            raise CannotRunError(f"{target} is the file being read, or a folder; choose another --out")
        if not force:
            raise CannotRunError(
                f"{target} exists already; choose another --out, or add --force to replace it"
            )
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        if force or not (folder / file.name).exists():
            file.replace(folder / file.name)
    keep_line_ends(folder, [file.name for file in own if file.name != CARD])
    return sorted(own)


def _read_words(table: LogTables) -> str:
    outcomes = ", ".join(f"{number:,} {outcome}" for outcome, number in table.outcomes.most_common())
    samples, slices = counted(table.outcomes.total(), "sample"), counted(len(table.slices), "slice")
    return f"Read {samples} in {slices} from {table.log.tool}: {outcomes}."
