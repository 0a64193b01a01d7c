"""`export`: writes a checked card in another tool's format."""

from pathlib import Path

from fairness_card.files import write_whole
from fairness_card.findings import CannotRunError
from fairness_card.interop.cyclonedx import bill_of_materials, is_earlier_export
from fairness_card.interop.figures import CheckedCard
from fairness_card.interop.huggingface import model_card

TARGETS = ("huggingface", "cyclonedx")


def exported(checked: CheckedCard, to: str, file: Path | None) -> str:
    if to == "cyclonedx":
        return bill_of_materials(checked)
    return model_card(checked, file or Path("README.md"), _read(file) if file else "")


def save_export(checked: CheckedCard, to: str, file: Path, *, force: bool) -> tuple[str, bool]:
    """Gives the file's text, and whether it changed."""
    if file.exists() and checked.path.exists() and file.samefile(checked.path):
        raise CannotRunError(f"{file} is the card itself; choose another name")
    if to == "huggingface" and file.is_file() and file.suffix.lower() not in (".md", ".markdown"):
        raise CannotRunError(f"{file} is not a Markdown file; name the model's README.md")
    earlier, text = _read(file), exported(checked, to, file)
    if text != earlier:
        write_whole(file, text.encode(), overwrite=force or to == "huggingface" or is_earlier_export(earlier))
    return text, text != earlier


def _read(file: Path) -> str:
    try:
        return file.read_bytes().decode() if file.is_file() else ""
    except UnicodeDecodeError as error:
        raise CannotRunError(f"{file} is not UTF-8 text; save it so, or choose another name") from error
    except OSError as error:
        raise CannotRunError(f"cannot read {file}: {error.strerror}") from error
