"""The file that a rendering goes to."""

from pathlib import Path

from fairness_card.files import write_whole
from fairness_card.findings import CannotRunError
from fairness_card.rendering.writers.common import is_rendering

_SUFFIXES = {".html": "html", ".htm": "html", ".md": "markdown", ".markdown": "markdown", ".tex": "latex"}


def format_of(file: Path | None) -> str:
    if file is None:
        return "html"
    if file.suffix.lower() not in _SUFFIXES:
        raise CannotRunError(f"{file} does not end in .html, .md or .tex; choose a format with --to")
    return _SUFFIXES[file.suffix.lower()]


def save(text: str, file: Path, card: Path, *, force: bool) -> None:
    """An earlier rendering is replaced. Any other file needs `force`, and the card is never replaced."""
    if file.exists() and file.samefile(card):
        raise CannotRunError(f"{file} is the card itself; choose another name")
    earlier = _read(file)
    write_whole(file, text.encode(), overwrite=force or is_rendering(earlier))


def is_current(text: str, file: Path) -> bool:
    return _read(file) == text


def _read(file: Path) -> str:
    """With line ends as a rendering has them, since git may have changed them. Empty if there is no file."""
    try:
        return file.read_text(encoding="utf-8", errors="replace") if file.is_file() else ""
    except OSError as error:
        raise CannotRunError(f"cannot read {file}: {error.strerror}") from error
