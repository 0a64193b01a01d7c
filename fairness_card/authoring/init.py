"""`init`: a new card from a template, a suite, a table of results or the user's own prompts."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from fairness_card import notebook
from fairness_card.audit import AnyPath
from fairness_card.authoring.comparison import Definitions
from fairness_card.authoring.layout import lay_out, put_table
from fairness_card.authoring.outline import (
    GivenTable,
    Outline,
    comments_of,
    completed_text,
    template,
    write_card,
)
from fairness_card.authoring.own_prompts import Planned, planned_groups, planned_pairs, read_prompts
from fairness_card.authoring.own_table import check_roles
from fairness_card.authoring.propose import propose
from fairness_card.authoring.survey import survey_table
from fairness_card.authoring.swaps import Pair, word_list
from fairness_card.card.format import LATEST
from fairness_card.card.parse import load_document
from fairness_card.card.read_design import RESERVED_COLUMNS
from fairness_card.files import CARD, TEMPLATES, keep_line_ends, write_whole
from fairness_card.findings import BadFileError, CannotRunError, ProblemError
from fairness_card.findings.wording import suggest
from fairness_card.report import Record

if TYPE_CHECKING:
    import pandas as pd

_USUAL_PROFILE = "academic-audit"


class InitResult(Record):
    """A new card. It can be passed wherever the card's path can, as to `run` or `validate`."""

    path: Path
    notes: tuple[str, ...] = ()  # what was guessed or left out
    pairs: tuple[Pair, ...] = ()
    unchanged: tuple[str, ...] = ()  # the prompts in which a swap found nothing to change

    def __fspath__(self) -> str:
        return str(self.path)

    def to_frame(self) -> "pd.DataFrame":
        """One row for each pair, with a column for each slice."""
        import pandas as pd

        return pd.DataFrame({"line": p.line, **p.prompts, "doubts": "; ".join(p.doubts)} for p in self.pairs)

    def _repr_html_(self) -> str:
        pairs = sorted(self.pairs, key=lambda pair: not pair.doubts)
        rows = [[str(pair.line), *pair.prompts.values(), "; ".join(pair.doubts)] for pair in pairs]
        return (
            notebook.paragraphs(f"Wrote {self.path}.", *(f"Note: {note}" for note in self.notes))
            + notebook.table(["Line", *(pairs[0].prompts if pairs else ()), "Check"], rows)
            + notebook.table(["Not changed"], [[prompt] for prompt in self.unchanged])
        )


def init(
    card: AnyPath = CARD,
    *,
    modality: str | None = None,
    profile: str | None = None,
    suite: str | None = None,
    data: AnyPath | None = None,
    prompts: AnyPath | Iterable[str] | None = None,
    swap: AnyPath | None = None,
    signals: Definitions | None = None,
    sheet: str | None = None,
    columns: Mapping[str, str] | None = None,
    force: bool = False,
) -> InitResult:
    """Write a new card: blank, a copy of a `suite`, from the results in `data`, or a plan for `prompts`.

    `prompts` is a file or a list. `swap` makes minimal pairs of them: it is `gender`, `names`, `religion`,
    `age` or a file of your own words. `signals` adds signals to compare the groups on: each is a definition,
    or the description of an external one. `columns` gives the header of a role that was guessed wrong.
    """
    path, columns = Path(card), columns or {}
    if not isinstance(data, str | PathLike | None):
        raise CannotRunError("a card names its table's file, so save the frame and give its path as `data`")
    LATEST.schema(modality or "text", profile or _USUAL_PROFILE)  # it refuses a wrong name
    given: dict[str, object] = {"suite": suite, "data": data, "prompts": prompts, "swap": swap}
    given |= {"signal": signals or None, "sheet": sheet, "column": columns or None}
    _check_together({flag for flag, value in given.items() if value is not None}, modality)
    file = path.with_name(f"{path.stem}.prompts.jsonl")
    for source in (Path(each) for each in (data, prompts, swap) if isinstance(each, str | PathLike)):
        if source.resolve() in (path.resolve(), file.resolve()):
            raise CannotRunError(f"{source} is the table, and would be replaced; give the card another name")
    try:
        if suite is not None:
            return _copy_suite(path, suite, modality, profile, force)
        if prompts is None:
            results = None if data is None else GivenTable(Path(data), sheet, dict(columns))
            return _write_outline(path, modality or "text", profile or _USUAL_PROFILE, results, force)
        listed = word_list(swap) if swap else None
        own = read_prompts(prompts, sheet, columns, with_groups=listed is None)
    except ProblemError as error:
        raise BadFileError(error.problem) from error
    if listed is None:
        return _write_plan(path, planned_groups(own, signals or {}, file.name), profile, force)
    return _write_plan(path, planned_pairs(own, listed, signals or {}, file.name), profile, force)


def _check_together(flags: set[str], modality: str | None) -> None:
    if len(flags & {"suite", "data", "prompts"}) > 1:
        raise CannotRunError("--suite, --data and --prompts are three ways to start a card; choose one")
    if flags & {"swap", "signal"} and "prompts" not in flags:
        raise CannotRunError("--swap and --signal go with --prompts")
    if flags & {"sheet", "column"} and not flags & {"data", "prompts"}:
        raise CannotRunError("--sheet and --column go with --data or --prompts")
    if "prompts" in flags and modality not in (None, "text"):
        raise CannotRunError("--prompts plans an audit of text; leave out --modality")


def _write_outline(
    card: Path, modality: str, profile: str, table: GivenTable | None, force: bool
) -> InitResult:
    outline = template(modality, profile)
    if table is not None:
        check_roles(table.roles, RESERVED_COLUMNS)
        layout = lay_out(survey_table(table), shows_people=modality in ("image", "video"))
        put_table(outline, layout, table, card)
        propose(outline, layout)
    write_card(card, completed_text(outline), modality, profile, force=force)
    return InitResult(path=card, notes=tuple(outline.notes))


def _copy_suite(card: Path, name: str, modality: str | None, profile: str | None, force: bool) -> InitResult:
    suites = {path.stem: path for path in sorted(TEMPLATES.glob("suites/*.yaml"))}
    if name not in suites:
        raise CannotRunError(f"there is no suite {name}; {suggest(name, suites, 'suites')}")
    suite = load_document(suites[name])
    data, text = suite.data, suite.text
    if modality not in (None, data["modality"]):
        raise CannotRunError(f"the suite {name} is for {data['modality']}; leave out --modality")
    if profile not in (None, data["profile"]):
        text = _in_profile(Outline(data, comments_of(suite)), profile)
    write_card(card, text, data["modality"], data["profile"], force=force)
    return InitResult(path=card)


def _in_profile(outline: Outline, profile: str | None) -> str:
    """The text of a planned card, with a placeholder for each key that another profile adds."""
    outline.data["profile"] = profile or outline.data["profile"]
    if profile == "served-system":
        outline.data["system"]["surface"] = profile
    return completed_text(outline)


def _write_plan(card: Path, planned: Planned, profile: str | None, force: bool) -> InitResult:
    outline = planned.outline
    file = card.with_name(outline.data["prompt_suite"]["file"])
    if file.exists() and not force:
        raise CannotRunError(f"{file} exists already; give the card another name, or add --force")
    write_card(card, _in_profile(outline, profile), "text", outline.data["profile"], force=force)
    write_whole(file, planned.prompt_file, overwrite=force)
    keep_line_ends(card.parent, [file.name])
    return InitResult(path=card, notes=tuple(outline.notes), pairs=planned.pairs, unchanged=planned.unchanged)
