"""Sample pictures, recordings and clips, where the card's `samples_shown` asks for them."""

from collections.abc import Iterator
from importlib.util import find_spec
from itertools import chain, zip_longest

from fairness_card.audit import Audit
from fairness_card.card.design import Design
from fairness_card.card.read_design import whole_number
from fairness_card.card.views import TableEntry
from fairness_card.evidence.media_hashes import MediaFile, tables_with_media
from fairness_card.evidence.needs import hash_column, media_columns
from fairness_card.files import Access, digest
from fairness_card.findings import ProblemError
from fairness_card.rendering.blocks import Block, Exhibit, Gallery, Section
from fairness_card.signals.media.decoding import MEDIA_KINDS, MediaError, media_format_of, suffixes, thumbnail
from fairness_card.signals.signal_set import Signals

_NOUNS = {"image": "pictures", "audio": "recordings", "video": "clips"}
_LARGEST = 8 * 2**20  # bytes of one file
ROOM = 24 * 2**20  # bytes of one kind on a page
_PERCEIVED = " A label says how a person comes across, not who they are."
_SIDE = 384
_TEXT = 160

Candidate = tuple[MediaFile, dict[str, str]]


def media(audit: Audit) -> Iterator[Block]:
    card, blocks = audit.card, []
    tables = tables_with_media(card, audit.evidence.readings, audit.access)
    for kind in MEDIA_KINDS:
        if wanted := whole_number(card, kind, "samples_shown"):
            every = [each for name, entry in tables.items() for each in _candidates(audit, name, entry, kind)]
            shown = list(_exhibits(_in_turn(every), kind, wanted, audit.access))
            words = (
                f"{len(shown):,} of {len(every):,} {_NOUNS[kind]}, taken from each slice or prompt in turn"
            )
            said = f"{words}, by the order of their hashes." if shown else f"No {_NOUNS[kind]} can be shown."
            blocks.append(Gallery(said + _PERCEIVED * bool(shown and kind != "audio"), shown))
    if blocks:
        yield Section(["Samples"], blocks, anchor="samples")


def captions(design: Design, signals: Signals) -> list[str]:
    """The columns that are shown under each sample, with the text of its output."""
    read = [name for name, signal in signals.valid.items() if signal.gives or signal.use == "transcript"]
    return [*(["slice"] if design.names_groups else []), "prompt", *read]


def _candidates(audit: Audit, table: str, entry: TableEntry, kind: str) -> Iterator[Candidate]:
    shown = [*captions(audit.design, audit.signals), entry.text or "text"]
    columns = media_columns(entry)
    listed = audit.evidence.readings[table].listed
    for _, row in listed.rows() if {*listed.columns}.issuperset(columns) else ():
        for column in entry.media:
            if media_kind(column, row[column]) == kind:
                file = MediaFile(row[column], row[hash_column(column)].lower())
                yield from [(file, {name: row[name] for name in shown if row.get(name)})] if file.path else ()


def media_kind(column: str, path: str) -> str | None:
    by_name = (kind for kind in MEDIA_KINDS if path.lower().endswith(tuple(suffixes(kind))))
    return column if column in MEDIA_KINDS else next(by_name, None)


def _in_turn(candidates: list[Candidate]) -> Iterator[Candidate]:
    """No one picks them, so they flatter no one."""
    groups: dict[str, list[Candidate]] = {}
    for file, facts in candidates:
        groups.setdefault(facts.get("slice") or facts.get("prompt", ""), []).append((file, facts))
    ordered = [sorted(group, key=lambda each: each[0].sha256) for group in groups.values()]
    return filter(None, chain.from_iterable(zip_longest(*ordered)))


def _exhibits(candidates: Iterator[Candidate], kind: str, wanted: int, access: Access) -> Iterator[Exhibit]:
    room = ROOM
    for file, facts in candidates:
        if (found := media_content(file, kind, access)) is None:
            continue
        if not wanted or (room := room - len(found[1])) < 0:
            return
        wanted -= 1
        clipped = {name: text[:_TEXT] + "…" * (len(text) > _TEXT) for name, text in facts.items()}
        yield Exhibit(*found, list(clipped.items()) or [("file", file.path)])


def media_content(file: MediaFile, kind: str, access: Access) -> tuple[str, bytes] | None:
    """None for a file that is absent, too large, no media or not the one scored; the count shows the gap."""
    try:
        path = file.locate(access)
        if path is None or path.stat().st_size > _LARGEST:
            return None
        content = path.read_bytes()
        if digest(content) != file.sha256:
            return None
        if kind == "image" and find_spec("PIL"):
            return "image/jpeg", thumbnail(content, _SIDE)
        return media_format_of(content, kind).mime, content
    except (ProblemError, MediaError, OSError):
        return None
