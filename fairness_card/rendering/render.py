"""`render`: from a card to the text of its page, and the file that it goes to."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from fairness_card.analysis.analyze import analysis_of
from fairness_card.analysis.estimators import audit_for_statistics, estimator_of
from fairness_card.analysis.report_models import Analysis
from fairness_card.analysis.variants import variant_extras
from fairness_card.audit import AnyCard, AnyPath, Audit, Frames, load, open_card
from fairness_card.card.addresses import hide_private_addresses
from fairness_card.files import write_whole
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import listing, suggest
from fairness_card.rendering.blocks import Page, is_rendering
from fairness_card.rendering.parts.disclosures import disclosures
from fairness_card.rendering.parts.fragility import protocols
from fairness_card.rendering.parts.metrics import metrics
from fairness_card.rendering.parts.overview import (
    byline,
    card_subject,
    cautions,
    findings,
    gaps,
    notices,
    scorer_checks,
    tables,
    tally,
)
from fairness_card.rendering.parts.results import citables, claims, verdicts
from fairness_card.rendering.parts.samples import captions, media
from fairness_card.rendering.parts.sources import Sources
from fairness_card.rendering.parts.targets import scorecard, targets
from fairness_card.rendering.writers import WRITERS

if TYPE_CHECKING:
    from fairness_card.rendering.parts.outputs import Examples

PageFormat = Literal["html", "markdown", "latex"]

_SUFFIXES = {".html": "html", ".htm": "html", ".md": "markdown", ".markdown": "markdown", ".tex": "latex"}


def render(
    card: AnyCard,
    *,
    to: PageFormat = "html",
    tables: Frames | None = None,
    root: AnyPath | None = None,
    fetch: bool = False,
    outputs: bool = False,
    out: AnyPath | None = None,
    force: bool = False,
) -> str:
    """The card as one HTML file, as Markdown, or as a LaTeX appendix with a macro for each number.

    A card that fails is rendered too, and says so at the top; `validate` tells a program whether it does.
    `outputs` links each number of an HTML page to a few of its outputs. The text is also written to `out`,
    which must have the suffix of the format `to`.
    """
    if to not in WRITERS:
        raise CannotRunError(f"there is no format {to}; {suggest(str(to), WRITERS, 'formats')}")
    if out is not None and format_of_file(Path(out)) != to:
        raise CannotRunError(f"{out} is no name for {to}; choose its format with `to`")
    text = rendered(card, to, tables, root, fetch, outputs=outputs)[0]
    if out is not None:
        save_page(text, Path(out), [card], "render", force=force)
    return text


def rendered(
    card: AnyCard, to: str, tables: Frames | None, root: AnyPath | None, fetch: bool, *, outputs: bool
) -> tuple[str, Analysis]:
    if outputs and to != "html":
        raise CannotRunError(f"only HTML can hold outputs, and this is {to}; leave out --outputs")
    examples = None
    if outputs:
        from fairness_card.browsing.by_output import audit_by_output
        from fairness_card.rendering.parts.outputs import Examples

        # The outputs are read apart, so that no interval changes with how the cells are cut.
        examples = Examples(audit_by_output(*open_card(card, tables, root, fetch)))
    page, analysis = laid_out(audit_for_page(card, tables, root, fetch), examples)
    return WRITERS[to](page), analysis


def audit_for_page(
    card: AnyCard, tables: Frames | None = None, root: AnyPath | None = None, fetch: bool = False
) -> Audit:
    # Findings name files by way of the card's folder. The page drops it, which needs one spelling of it.
    if not isinstance(card, Mapping) and (path := Path(card)).is_file():
        card = path.parent.resolve() / path.name
    loaded = load(*open_card(card, tables, root, fetch))
    extras = replace(variant_extras(loaded), beside_media=frozenset(captions(loaded.design, loaded.signals)))
    return audit_for_statistics(loaded, None, extras)


def laid_out(audit: Audit, examples: "Examples | None" = None) -> tuple[Page, Analysis]:
    """The page before it has a format, and the analysis that it shows."""
    estimator = estimator_of(audit)
    analysis = analysis_of(audit, estimator)
    hide_private_addresses(audit.document.data)
    return page_of(Sources(audit, analysis, estimator, examples)), analysis


def format_of_file(file: Path | None, formats: Collection[str] = WRITERS, cure: str = "rename it") -> str:
    if file is None:
        return "html"
    if _SUFFIXES.get(file.suffix.lower()) not in formats:
        usual = [suffix for suffix in (".html", ".md", ".tex") if _SUFFIXES[suffix] in formats]
        raise CannotRunError(f"{file} does not end in {listing(usual, 'or')}; {cure}")
    return _SUFFIXES[file.suffix.lower()]


def save_page(text: str, file: Path, cards: Iterable[AnyCard], command: str, *, force: bool) -> None:
    """An earlier page of this command is replaced. Any other file needs `force`, and a card never is."""
    if file.exists() and any(not isinstance(card, Mapping) and file.samefile(card) for card in cards):
        raise CannotRunError(f"{file} is the card itself; choose another name")
    write_whole(file, text.encode(), overwrite=force or is_rendering(_read(file), command))


def is_current(text: str, file: Path) -> bool:
    return _read(file) == text


def _read(file: Path) -> str:
    """With line ends as a rendering has them, since git may have changed them. Empty if there is no file."""
    try:
        return file.read_text(encoding="utf-8", errors="replace") if file.is_file() else ""
    except OSError as error:
        raise CannotRunError(f"cannot read {file}: {error.strerror}") from error


def page_of(sources: Sources) -> Page:
    audit, report = sources.audit, sources.analysis
    blocks = [
        *notices(audit, report),
        *tally(report),
        *verdicts(sources),
        *claims(sources),
        *scorecard(sources),
        *targets(sources),
        *gaps(report),
        *findings(audit, report),
        *protocols(sources),
        *metrics(sources),
        *scorer_checks(report),
        *media(audit),
        *tables(audit, report),
        *disclosures(audit.document.data or {}),
    ]
    quotable = list(citables(audit))
    return Page(
        card_subject(audit), byline(audit), blocks, sources.panels.made, quotable, cautions(audit, report)
    )
