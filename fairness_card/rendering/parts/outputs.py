"""One output as blocks, and the few that `render --outputs` shows behind each number."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from fairness_card.audit import Audit
from fairness_card.browsing.behind import NoOutputsError, OutputFinder
from fairness_card.browsing.by_output import Samples
from fairness_card.browsing.in_words import label_words, passages, signal_words
from fairness_card.browsing.records import Output
from fairness_card.card.views import Quantity
from fairness_card.evidence.media_hashes import MediaFile
from fairness_card.evidence.raw_outputs import INPUT, PROMPT
from fairness_card.files import Access
from fairness_card.findings.wording import counted
from fairness_card.measures.table import Selection
from fairness_card.rendering.blocks import (
    Badge,
    Block,
    Box,
    Exhibit,
    Fold,
    Gallery,
    Inline,
    Marked,
    Note,
    Paragraph,
    Section,
    Strong,
)
from fairness_card.rendering.parts.samples import ROOM, media_content, media_kind

_FEW = 3
_CONTEXT = 300  # characters
_MOST_LINKS = 1000  # from the tables of metrics


class OutputBlocks:
    """Lays out the outputs of one page, whose media files share its room."""

    def __init__(self, context: int) -> None:
        self._context, self._room = context, ROOM

    def of(self, output: Output, samples: Samples, row: int) -> list[Block]:
        badges = [Badge("counts", "flag")] if output.counts else []
        badges += [Badge(output.outcome, "plain")] if output.outcome not in (None, "ok") else []
        others = label_words({name: label for name, label in output.labels.items() if name != "slice"})
        heading: list[Inline] = [*(part for badge in badges for part in (badge, " "))]
        heading += [Strong(output.labels["slice"])] if "slice" in output.labels else []
        asked: list[Block] = []
        answered: list[Block] = []
        for name, pieces in passages(output, self._context):
            title = [] if name in (PROMPT, "text") else [Note(name.replace("_", " "))]
            line = [*title, *(Marked(text, signals) if signals else text for text, signals in pieces)]
            is_prompt = name.startswith(PROMPT)
            (asked if is_prompt and not answered else answered).append(
                Box("prompt" if is_prompt else "answer", [Paragraph(line)])
            )
        files, access = samples.media_files(row), samples.audit.access
        asked += self._media({name: file for name, file in files.items() if name == INPUT}, access)
        answered += self._media({name: file for name, file in files.items() if name != INPUT}, access)
        if not answered and samples.has_content:
            answered.append(Paragraph(["No answer."], quiet=True))
        answered += [
            Box("reason", [Paragraph([Strong(f"The judge on {name}: "), reason])])
            for name, reason in output.reasons.items()
        ]
        place = " · ".join(filter(None, [others, f"{Path(output.file).name}:{output.line}"]))
        return [
            Paragraph(heading, quiet=True),
            *asked,
            *([Fold("Show this output, which may be harmful", answered)] if output.harmful else answered),
            Paragraph([Note(signal_words(output)), Note(place)]),
        ]

    def _media(self, files: Mapping[str, MediaFile], access: Access) -> Iterator[Block]:
        for column, file in files.items():
            kind = media_kind(column, file.path)
            found = media_content(file, kind, access) if kind and self._room > 0 else None
            if found:
                self._room -= len(found[1])
                yield Gallery("", [Exhibit(*found, ())])
            else:
                cause = (
                    "is absent, too large, or not the one scored" if self._room > 0 else "has no room here"
                )
                yield Paragraph([f"The file {file.path} {cause}."], quiet=True)


class Examples:
    """The first few outputs behind each number of a card that was read by `audit_by_output`."""

    def __init__(self, audit: Audit) -> None:
        self._finder, self._blocks, self._made = OutputFinder(audit), OutputBlocks(_CONTEXT), 0

    @property
    def has_room(self) -> bool:
        return self._made < _MOST_LINKS

    def behind(self, quantity: Quantity, selection: Selection) -> Iterator[Block]:
        self._made += 1
        try:
            ranking = self._finder.of_quantity(quantity, selection)
        except NoOutputsError:
            yield Paragraph(
                ["The card's tables do not hold the single outputs behind this number."], quiet=True
            )
            return
        rows = ranking.rows[:_FEW]
        counting = "" if ranking.counts is None else f" {ranking.counts[ranking.rows].sum():,} count."
        words = (
            f"The first {len(rows):,} of {counted(len(ranking.rows), 'output')}.{counting} "
            "The worst come first, so these are not typical."
        )
        shown = zip(ranking.records(rows), rows.tolist(), strict=True)
        outputs = [Box("output", self._blocks.of(each, ranking.samples, row)) for each, row in shown]
        yield Section(["A few outputs"], [Paragraph([words], quiet=True), *outputs])
