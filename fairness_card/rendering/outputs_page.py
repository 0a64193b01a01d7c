"""The page of `outputs`. All outputs lie in a template, from which its script shows those that match."""

import random
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from statistics import quantiles
from typing import TypeVar

from markupsafe import Markup

from fairness_card.browsing.in_words import count_words, difference_words, label_words, side_words
from fairness_card.browsing.listing import Listing, RunRow, rows_of
from fairness_card.browsing.pairs import PairedRows, UnpairedError, side_by_side, sides_of
from fairness_card.browsing.records import Output
from fairness_card.card.addresses import hide_private_addresses
from fairness_card.findings.wording import counted
from fairness_card.rendering.blocks import Block, Page, Paragraph
from fairness_card.rendering.parts.outputs import OutputBlocks
from fairness_card.rendering.parts.overview import (
    byline,
    card_subject,
    made_up_notice,
    notice,
    without_folder,
)
from fairness_card.rendering.writers.html import markup, tag, write
from fairness_card.signals.signal_set import Signals

_SCRIPT = Path(__file__).with_name("writers") / "outputs.js"
_MOST_OUTPUTS, _MOST_WITH_MEDIA = 20_000, 500
_MOST_TEXT = 16_000_000  # characters
_CONTEXT = 5_000  # characters on each side of a match
_FEWEST_PAIRS = 20  # that a sample has room for, however many outputs each has
_MOST_CHOICES = 200  # in one filter
_FEW_VALUES = 11

T = TypeVar("T")
Choice = tuple[str, str]  # a filter, and one of its options


def outputs_page(listing: Listing, limit: int | None) -> str:
    rows, pairs, each_side, sample_words = _chosen(listing, limit)
    records, blocks = listing.records(rows), OutputBlocks(_CONTEXT)
    outputs = [records[at] for at in rows]
    filters, chosen = _filters(listing, rows, outputs)
    pair_of = {at: str(index) for index, pair in enumerate(pairs) for at in rows_of(pair, each_side)}
    articles = (
        tag(
            "article",
            markup(blocks.of(output, listing.rankings[run].samples, row), 3),
            class_="output",
            data_has=has,
            data_pair=pair_of.get((run, row)),
        )
        for (run, row), output, has in zip(rows, outputs, chosen, strict=True)
    )
    places = {at: str(index) for index, at in enumerate(rows)}
    body = [
        _controls(filters, has_pairs=bool(pairs), starts_paired=listing.pairs is not None),
        tag("p", id="status", role="status", class_="quiet"),
        tag("div", id="shown"),
        tag("button", "Show more", id="more", type="button", hidden=""),
        tag("noscript", "This page needs its script to list the outputs."),
        tag(
            "dialog",
            tag("form", tag("button", "Close"), method="dialog"),
            tag("div"),
            aria_label="One prompt",
        ),
        tag("template", *articles, id="outputs"),
        tag("template", *(_pair(listing, pair, each_side, places) for pair in pairs), id="pairs"),
    ]
    audit = listing.audit
    for ranking in listing.rankings:
        hide_private_addresses(ranking.samples.audit.document.data)
    page = Page(card_subject(audit), byline(audit), list(_lead(listing, sample_words)), command="outputs")
    return write(page, Markup("").join(body), _SCRIPT.read_text(encoding="utf-8"))


def _lead(listing: Listing, sample_words: str) -> Iterator[Block]:
    found = listing.summary
    if found.findings:
        first = found.findings[0].message
        for ranking in listing.rankings:
            first = without_folder(first, ranking.samples.audit)
        yield notice("bad", "The card fails validation.", f" The first error: {first}.")
    yield from made_up_notice(listing.audit)
    if sample_words:
        yield notice("unsure", "This page holds only some of the outputs.", f" {sample_words}")
    yield Paragraph([f"{found.description} {count_words(found)}."])
    other = [f"The other run is of {card_subject(each.samples.audit)}." for each in listing.rankings[:-1]]
    if notes := [*other, *found.notes]:
        yield Paragraph([" ".join(notes)], quiet=True)


def _chosen(listing: Listing, limit: int | None) -> tuple[list[RunRow], list[PairedRows], int | None, str]:
    """The outputs and the pairs that the page holds, the most outputs of a side, and what is left out."""
    runs = list(enumerate(listing.rankings))[::-1]
    every = [(run, row) for run, ranking in runs for row in ranking.rows.tolist()]
    room, samples = _room(listing), listing.rankings[-1].samples
    if listing.pairs is None:
        rows, words = _sample(every, limit, room, "output")
        try:
            return (
                rows,
                [] if words else side_by_side(listing.rankings, sides_of(samples, listing.headline)),
                None,
                words,
            )
        except UnpairedError:  # they were not asked for
            return rows, [], None, words
    pairs, words, each_side = listing.pairs[:limit], "", None
    if (size := sum(len(rows_of(pair, None)) for pair in pairs)) > room:
        sides = max(len(pair.sides) for pair in pairs)
        each_side = max(1, room // (sides * min(len(pairs), _FEWEST_PAIRS)))
        size = sum(len(rows_of(pair, each_side)) for pair in pairs)
    pairs, words = _sample(listing.pairs, limit, max(2, len(pairs) * room // max(size, 1)), "prompt")
    if any(len(rows) > (each_side or len(rows)) for pair in pairs for rows in pair.sides.values()):
        words += f" Each side of a prompt has at most its first {each_side:,}."
    held = {at for pair in pairs for at in rows_of(pair, each_side)}
    return [at for at in every if at in held], pairs, each_side, words.strip()


def _room(listing: Listing) -> int:
    """How many outputs keep the page quick."""
    samples = listing.rankings[-1].samples
    if samples.media_columns:
        return _MOST_WITH_MEDIA
    columns = samples.table.cells.shown.values()
    size = sum(
        min(len(column.names[code]), 3 * _CONTEXT) for column in columns for code in column.codes.tolist()
    )
    return max(_FEWEST_PAIRS, min(_MOST_OUTPUTS, _MOST_TEXT * len(samples) // max(size, 1)))


def _sample(items: Sequence[T], limit: int | None, room: int, noun: str) -> tuple[list[T], str]:
    """The first items; or, where those are too many, half from the top and half at random."""
    first, of = items[:limit], f"of {counted(len(items), noun)}"
    if len(first) <= room:
        return list(first), "" if len(first) == len(items) else f"They are the first {len(first):,} {of}."
    top = room // 2
    drawn = sorted(random.Random(0).sample(range(top, len(first)), room - top))
    words = (
        f"They are the first {top:,} {of}, and a random sample of {len(drawn):,} from the rest. "
        "The filters count only these, so read no rate from them; --where narrows the list."
    )
    return [*first[:top], *(first[index] for index in drawn)], words


def _filters(
    listing: Listing, rows: Sequence[RunRow], outputs: Sequence[Output]
) -> tuple[dict[str, dict[str, int]], list[str]]:
    """Each filter's options with their numbers, and for each output the numbers of those that it has."""
    signals = _signal_choices(outputs, listing.audit.signals)
    own: list[list[Choice]] = [
        [
            *([("run", listing.side_label(("", run)))] if listing.rankings[1:] else []),
            *output.labels.items(),
            *([("outcome", output.outcome)] if output.outcome else []),
            *(("signal", name) for name in fired),
        ]
        for (run, _), output, fired in zip(rows, outputs, signals, strict=True)
    ]
    options: dict[str, list[str]] = {}
    for name, option in dict.fromkeys(chain.from_iterable(own)):
        options.setdefault(name, []).append(option)
    usual = ("slice", "family", "outcome", "signal")
    names = [
        name
        for name in options
        if name in usual or (1 < len(options[name]) <= _MOST_CHOICES and name != "seed")
    ]
    names.sort(key=lambda name: usual.index(name) if name in usual else len(usual))
    numbers = {
        choice: n for n, choice in enumerate((name, x) for name in names for x in sorted(options[name]))
    }
    filters = {name: {x: numbers[name, x] for x in sorted(options[name])} for name in names}
    return filters, [" ".join(str(numbers[choice]) for choice in each if choice in numbers) for each in own]


def _signal_choices(outputs: Sequence[Output], signals: Signals) -> list[list[str]]:
    """For each output: the signals that fired, its labels and ratings, and its scores that are high."""
    choices: list[list[str]] = [[] for _ in outputs]
    for name in dict.fromkeys(name for output in outputs for name in output.signals):
        values = [output.signals.get(name) for output in outputs]
        distinct, numbers = {*values} - {None}, [x for x in values if isinstance(x, int | float)]
        is_event = distinct <= {0, 1} or (name in signals.valid and signals.valid[name].count)
        high = quantiles(numbers, n=10)[-1] if numbers and len(distinct) > _FEW_VALUES else None
        for own, value in zip(choices, values, strict=True):
            if value is None:
                own.append(f"{name}: missing")
            elif is_event:
                own += [name] if value else []
            elif high is not None:
                own += [f"{name}: highest tenth"] if float(value) >= high else []
            elif len(distinct) <= _MOST_CHOICES:
                own.append(f"{name}: {value}")
    return choices


def _controls(filters: dict[str, dict[str, int]], *, has_pairs: bool, starts_paired: bool) -> Markup:
    def field(name: str, *options: Markup, **attributes: str) -> Markup:
        return tag("label", tag("span", name), tag("select", *options, aria_label=name, **attributes))

    views = [tag("option", "one by one", value="outputs"), tag("option", "side by side", value="pairs")]
    search = Markup(
        '<input type="search" id="search" aria-label="search" placeholder="Words of a prompt or output">'
    )
    return tag(
        "div",
        *([field("view", *views[:: -1 if starts_paired else 1], id="view")] if has_pairs else []),
        *(
            field(
                name,
                tag("option", "any", value=""),
                *(tag("option", option, value=str(number)) for option, number in options.items()),
                class_="filter",
            )
            for name, options in filters.items()
        ),
        tag("label", tag("span", "search"), search, class_="search"),
        tag("label", Markup('<input type="checkbox" id="reveal">'), "Show harmful outputs", class_="reveal"),
        class_="controls",
        role="search",
    )


def _pair(listing: Listing, pair: PairedRows, each_side: int | None, places: dict[RunRow, str]) -> Markup:
    sides = (
        tag(
            "section",
            tag("h2", listing.side_label(name)),
            tag("small", side_words(pair.values[name], len(rows), len(rows[:each_side]))),
            data_outputs=" ".join(places[name[1], row] for row in rows[:each_side]),
        )
        for name, rows in pair.sides.items()
    )
    difference = difference_words(pair.difference, pair.values.values(), is_change=len(listing.rankings) > 1)
    badge = tag("span", difference, class_=f"badge {'flag' if pair.is_worse else 'plain'}")
    summary = tag("summary", badge, " ", label_words(pair.prompt) or "the one prompt")
    return tag("details", summary, tag("div", *sides, class_="sides"), class_="pair")
