"""Opening a table in whichever format its first bytes show."""

from contextlib import closing
from pathlib import Path

from fairness_card.tables.formats.delimited import Delimited
from fairness_card.tables.formats.source import Sought, Source
from fairness_card.tables.formats.text import Text


def open_file(path: Path, sought: Sought) -> Source:
    text = Text(path, sought.advance)
    with closing(text.blocks()) as blocks:
        head = next(blocks)
        whole = not next(blocks, b"")
    return Delimited(text, head.decode(), whole, sought)
