"""How much a document may hold. docs/reference/untrusted-cards.md lists these limits."""

from fairness_card.findings import Problem, ProblemError
from fairness_card.tables.limits import MB

FILE_BYTES = 64 * MB  # of HTML, a notebook or a PDF, which may hold pictures
SOURCE_BYTES = 4 * MB  # of any other format, with all that it includes
CHARACTERS = 4_000_000  # of text, once the markup is gone
CELLS = 200_000  # in all its tables, with each spanning cell counted in every place that it covers
NESTED_TABLES = 16
LINES = 1_000_000
TAGS = 1_000_000
EXPANDED_TOKENS = 1_000_000  # that LaTeX macros and their arguments make
INCLUDES = 1000
PDF_PAGES = 1000
PDF_CONTENT_BYTES = 16 * MB  # of its pages' drawing instructions, unpacked
# To find tables, a page with a caption is laid out, which may put 10,000 spaces between two strings.
PDF_PAGE_STRINGS = 8000
PDF_LINE = 500  # characters
PDF_LAID_OUT = 2_000_000  # characters, of all those pages
WORDS = 500  # characters in the `text`, `under` or `table` of a `printed`
PLACES = 10_000  # that one `printed` finds


def too_large(what: str, hint: str = "name a file with only the part that the claims read") -> ProblemError:
    return ProblemError(Problem("document-too-large", (), f"the document {what}", hint))


def too_many_cells() -> ProblemError:
    return too_large(f"has more than {CELLS:,} cells in its tables")


def unreadable(message: str, hint: str, line: int | None = None) -> ProblemError:
    return ProblemError(Problem("document-unreadable", (), message, hint, line=line))
