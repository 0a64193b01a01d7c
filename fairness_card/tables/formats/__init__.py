"""Opening a table in whichever format its first bytes show."""

import re
from contextlib import closing
from pathlib import Path

from fairness_card.findings.wording import clip
from fairness_card.tables.formats.delimited import Delimited
from fairness_card.tables.formats.json import JsonRows
from fairness_card.tables.formats.source import Hints, Source
from fairness_card.tables.formats.text import TextFile
from fairness_card.tables.problem_log import table_error

_JSON = re.compile(r'[\s\x1e]*(?:\{\s*["}]|\[\s*[\[{\]])')
_ABOVE_JSON = re.compile(
    r'\s*+([^\r\n]*+)\r?\n(?:(?:[/#*%`-][^\n]*+|\r?)\n){0,50}(?:\[\s*+)?\{\s*+"[^"\n]*+" *+:'
)
_JSON_NAME = re.compile(r"\.(?:nd)?jsonl?(?:\.gz)?$", re.IGNORECASE)
_WEB_PAGE = re.compile(
    r"\s*<(?:!doctype|html|head|body|\?xml|!--|table|meta|script|div)\b|\s*<!--", re.IGNORECASE
)
_BINARY = re.compile(r"[^\n]*[\x01-\x08\x0e-\x19]|\0|.*?\0\0\0", re.DOTALL)
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old xls workbook, or one with a password",
    b"ARROW1": "a Feather file",
    b"SQLite format 3": "an SQLite database, which is read from format 1.1 on",
    b"%PDF-": "a PDF",
    b"BZh91AY": "compressed with bzip2",
    b"\xfd7zXZ": "compressed with xz",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    b"\x80\x04\x95": "a pickle",
    b"\x80\x05\x95": "a pickle",
}
_FORMATS_HINT = "save the table as CSV, JSON Lines, Parquet or xlsx; text may be gzipped"


def open_file(path: Path, hints: Hints) -> Source:
    with path.open("rb") as file:
        magic = file.read(16)
    if hints.records is not None and magic.startswith((b"PAR1", b"PK", b"SQLite")):
        raise table_error(
            "table-not-data", "the table has `records`, and the file is not JSON", "remove the key"
        )
    # Each of these takes a while to import.
    if magic.startswith(b"PAR1\x15"):
        from fairness_card.tables.formats.parquet import Parquet

        return Parquet(path, hints)
    if magic.startswith(b"PK\x03\x04"):
        from fairness_card.tables.formats.workbook import Workbook

        return Workbook(path, hints)
    if magic.startswith(b"SQLite format 3") and not hints.is_first_format:
        from fairness_card.tables.formats.sqlite import Sqlite

        return Sqlite(path, hints)
    for start, what in _OTHER_FORMATS.items():
        if magic.startswith(start):
            raise table_error("table-not-data", f"the file is {what}", _FORMATS_HINT)
    return _open_text(path, hints)


def _open_text(path: Path, hints: Hints) -> Source:
    text = TextFile(path, hints.advance)
    with closing(text.blocks()) as blocks:
        head, whole = next(blocks).decode(), not next(blocks, b"")
    if head.startswith("version https://git-lfs"):
        message = "the file is a Git LFS pointer, not the data"
        raise table_error("table-not-data", message, "run git lfs pull in its repository")
    if _WEB_PAGE.match(head):
        message = "the file is an HTML page, not the data"
        raise table_error("table-not-data", message, "download the raw file, not the page that shows it")
    if _BINARY.match(head[:200]):
        raise table_error(
            "table-not-data", "the file is neither text nor in a format for tables", _FORMATS_HINT
        )
    if hints.records is not None or _JSON.match(head) or _JSON_NAME.search(path.name):
        return JsonRows(text, head, whole, hints)
    if (above := _ABOVE_JSON.match(head)) and not hints.is_met_by(re.split(r"[,;|\t]", above[1])):
        message = f"the file is JSON, but for this line: {clip(above[1])}"
        line = head.count("\n", 0, above.start(1)) + 1
        raise table_error("table-unreadable", message, "delete it; JSON has no comments or titles", line)
    return Delimited(text, head, whole, hints)
