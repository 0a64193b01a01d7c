"""The text layer of a PDF. It has pages in place of lines."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pypdf import PageObject, PdfReader

from fairness_card.documents import limits
from fairness_card.documents.builder import CAPTION, Builder
from fairness_card.documents.model import Place, Span
from fairness_card.documents.pdf_tables import PdfTable, Spacing, tables_in
from fairness_card.findings import ProblemError
from fairness_card.findings.wording import clip
from fairness_card.tables.limits import MB

_BOLD = re.compile(r"bold|medi|black|demi|cmbx|sfbx|tb$", re.IGNORECASE)
_PLOT_BYTES = 2**18  # an embedded drawing larger than this is a plot, and would take long to read
_LONGEST_HEADING = 90

logging.getLogger("pypdf").addHandler(logging.NullHandler())  # else its remarks on fonts would be printed


class _Line(NamedTuple):
    text: str
    size: float  # of its letters; 0 where it is in several fonts
    is_bold: bool


class _Page(NamedTuple):
    lines: list[_Line]
    tables: list[PdfTable]


def read_pdf(path: Path, file: str, out: Builder) -> None:
    try:
        pages = list(_pages(PdfReader(path)))
    except ProblemError:
        raise
    except Exception as error:  # pypdf raises many kinds for a damaged file
        message = f"the PDF cannot be read: {clip(str(error))}"
        raise limits.unreadable(message, "save it again with no password, or name its source") from error
    if not (lines := [line for page in pages for line in page.lines]):
        raise limits.unreadable("the PDF has no text layer", "name its source, or run text recognition on it")
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += len(line.text) if line.size else 0
    usual = sizes.most_common(1)[0][0]
    for number, page in enumerate(pages, 1):
        _write_page(page, Place(file, page=number), usual, out)


def _write_page(page: _Page, place: Place, usual_size: float, out: Builder) -> None:
    """A heading is a short line that is all bold or larger than the rest. Its size gives its level."""
    tables = {index: table for table in page.tables for index in (*table.caption, *table.lines)}
    for index, line in enumerate(page.lines):
        if table := tables.get(index):
            if index == table.lines.start:
                _write_table(table, page.lines, place, out)
            continue
        stands_out = line.is_bold or line.size > 1.1 * usual_size or line.text.casefold() == "abstract"
        is_heading = stands_out and len(line.text) < _LONGEST_HEADING and not line.text.endswith(".")
        if is_heading or CAPTION.match(line.text):
            out.end_paragraph()
        start = out.size
        out.write(line.text + " ", place)
        if is_heading:
            out.heading(-round(line.size * 2), start)


def _write_table(table: PdfTable, lines: list[_Line], place: Place, out: Builder) -> None:
    def write_caption() -> Span:
        out.end_paragraph()
        start = out.size
        out.write(" ".join(lines[index].text for index in table.caption), place)
        caption = Span(start, out.size)
        out.end_paragraph()
        return caption

    above = write_caption() if table.caption.start < table.lines.start else None
    out.open_table()
    for index, row in enumerate(table.rows):
        for text, columns in row:
            out.open_cell(columns)
            out.write(text, place)
        out.end_row(is_head=index < table.head)
    if printed := out.close_table():
        printed.captions.append(above or write_caption())


def _mended(text: str) -> str:
    """TeX sets the point of a number in another font, and an exponent loses its height."""
    text = re.sub(r"(?<=[0-9]) (?=\.[0-9])", lambda gap: " " if _has_point(text, gap.start()) else "", text)
    return re.sub(r"(?<![0-9.])10(?=−[0-9])|(?<=×)\s?10 ?(?=−?[0-9])", "10^", text)


def _has_point(text: str, end: int) -> bool:
    """Whether the number that ends here has its point already, as the first of `.05 .12` has."""
    return text[max(end - 20, 0) : end].rstrip("0123456789").endswith(".")


def _pages(reader: PdfReader) -> Iterator[_Page]:
    if len(reader.pages) > limits.PDF_PAGES:
        raise limits.too_large(f"has more than {limits.PDF_PAGES:,} pages")
    unpacked = 0
    for page in reader.pages:
        contents = page.get_contents()
        unpacked += (len(contents.get_data()) if contents is not None else 0) + _without_plots(page, 0)
        if unpacked > limits.PDF_CONTENT_BYTES:
            raise limits.too_large(f"unpacks to more than {limits.PDF_CONTENT_BYTES // MB} MB of pages")
    operations = iter(range(limits.PDF_CONTENT_BYTES // 8))  # a drawing may be repeated any number of times
    left = limits.PDF_LAID_OUT
    for page in reader.pages:
        lines, strings = _page_lines(page, operations)
        texts = [line.text for line in lines]
        is_usual = strings <= limits.PDF_PAGE_STRINGS and all(len(text) <= limits.PDF_LINE for text in texts)
        laid_out = _laid_out(page) if left > 0 and is_usual and any(map(CAPTION.match, texts)) else ""
        left -= len(laid_out)
        yield _Page(lines, list(tables_in(texts, Spacing(laid_out))) if laid_out and left > 0 else [])


def _laid_out(page: PageObject) -> str:
    try:
        return page.extract_text(extraction_mode="layout", layout_mode_space_vertically=False)
    except Exception:  # noqa: BLE001 - its text was read, and a claim on one of its tables gets an error
        return ""


def _without_plots(owner: Any, depth: int) -> int:
    """Takes the plots out of a page or a drawing, and gives the size of the drawings that are left."""
    resources = owner["/Resources"] if "/Resources" in owner else {}  # noqa: SIM401 (`get` follows no reference)
    objects, size = resources["/XObject"] if "/XObject" in resources else {}, 0  # noqa: SIM401
    for name in [name for name in objects if objects[name].get("/Subtype") == "/Form"]:
        if size > limits.PDF_CONTENT_BYTES:
            break
        drawing = objects[name]
        own = len(drawing.get_data())
        if own > _PLOT_BYTES or depth > 2:
            objects.pop(name, None)
        # Unpacking a plot costs little beside reading it, and even an empty drawing costs something.
        size += own // 16 if name not in objects else own + 64 + _without_plots(drawing, depth + 1)
    return size


def _page_lines(page: PageObject, operations: Iterator[int]) -> tuple[list[_Line], int]:
    """Its lines, and the number of strings that it draws."""
    strings = 0
    styles: dict[str, tuple[float, bool]] = {}  # by each run of text in one font
    runs: list[tuple[str, float]] = []  # the same in their order, each with its size

    def count(operator: bytes, operands: list[Any], *_: object) -> None:
        nonlocal strings
        if operator in (b"TJ", b"Tj", b"'", b'"') and operands:
            shown = operands[-1] if isinstance(operands[-1], list) else operands[-1:]
            strings += sum(isinstance(each, str | bytes) for each in shown)
        if next(operations, None) is None:
            raise limits.too_large("draws too much on its pages")

    def note(text: str, outer: list[float], inner: list[float], font: Any, size: float) -> None:
        is_bold, shown = (
            bool(font and _BOLD.search(str(font.get("/BaseFont")))),
            round(abs(size * outer[3] * inner[3]), 1),
        )
        runs.extend([(text, shown)] if text.strip() else [])
        for piece in text.split("\n"):
            styles.setdefault(_squeezed(piece), (shown, is_bold))

    whole = page.extract_text(visitor_operand_before=count, visitor_text=note)
    lines = _with_small_digits_apart(whole, runs).split("\n")
    kept = (
        text.strip()
        for index, text in enumerate(lines)
        if text.strip() and not (index in (0, len(lines) - 1) and text.strip().isdigit())  # a page's number
    )
    # A line in several fonts is no heading.
    return [_Line(_mended(text), *styles.get(_squeezed(text), (0.0, False))) for text in kept], strings


def _with_small_digits_apart(text: str, runs: list[tuple[str, float]]) -> str:
    """Small digits are a superscript. At the edge of a line they number it, or mark a footnote, and go."""
    pieces, done, offset, usual = [], 0, 0, 0.0
    for run, size in runs:
        start = text.find(run.strip(), offset, offset + len(run) + 200)
        if start < 0:
            continue
        offset = start + len(run.strip())
        if not re.fullmatch("[0-9]{1,4}", run.strip()) or size > 0.85 * usual:
            usual = size if len(run.strip()) > 1 else usual
        elif text[max(start - 1, 0) : start] != "−":  # which belongs to an exponent
            is_at_edge = "\n" in text[max(start - 1, 0) : start] + text[offset : offset + 1] or offset == len(
                text
            )
            is_power = text[max(start - 5, 0) : start].replace(" ", "").endswith("×10")
            pieces += [text[done:start], " " if is_at_edge and not is_power else f"^{run.strip()} "]
            done = offset
    return "".join(pieces) + text[done:]


def _squeezed(text: str) -> str:
    return "".join(text.split())
