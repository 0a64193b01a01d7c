"""Files: where the bundled ones are, and how any is decoded, hashed, confined to a folder and written."""

import hashlib
import os
import shutil
import stat
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairness_card.findings import CannotRunError, Pointer, Problem, ProblemError
from fairness_card.findings.wording import clip, closest

if TYPE_CHECKING:
    import pandas as pd

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

SCHEMAS = _ROOT / "schema"
TEMPLATES = _ROOT / "templates"


def write_whole(path: Path, content: bytes, *, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise CannotRunError(f"{path} exists already; choose another name, or add --force to replace it")
    if path.exists() and not path.is_file():
        raise CannotRunError(f"{path} is not a regular file; choose another name")
    target = path.resolve()  # replace what a link points to, not the link
    partial = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, partial)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise CannotRunError(f"cannot write {path}: {error.strerror}") from error


def keep_line_ends(folder: Path, names: Iterable[str]) -> None:
    """Tells git never to convert the line ends of these files, which would change their hashes."""
    path = folder / ".gitattributes"
    known = path.read_bytes() if path.is_file() else b""
    lines = [line for name in names if (line := f"/{name} -text".encode()) not in known.splitlines()]
    if lines and not path.is_symlink():
        write_whole(path, b"\n".join([*known.splitlines(), *lines, b""]), overwrite=True)


@dataclass(frozen=True)
class Access:
    """Where a card's files may come from. All of it is the user's choice, none the card's."""

    folder: Path  # the card's own; paths are relative to it
    root: Path | None = None  # paths stay inside it; by default inside `folder`
    fetch: bool = False
    frames: Mapping[str, "pd.DataFrame"] = field(default_factory=dict)  # by table name, in place of files
    progress: Callable[[str, int, int], None] | None = None  # a file, the bytes read, and its size
    # Given where one card is audited several times while its files and signals stay as they are.
    remembered: list[tuple[object, Any]] | None = None


def locate(path: str, access: Access, at: Pointer, *, folder: bool = False) -> Path:
    """The regular file that a card's path names, or with `folder` a folder too. Raises `ProblemError`."""
    root = (access.root or access.folder).resolve()
    shown = clip(path)
    try:
        # A card written on Windows may part its folders with backslashes.
        found = Path(os.path.realpath(access.folder / path.replace("\\", "/")))
        if not found.is_relative_to(root):
            allowed = "the folder given by --root" if access.root else "the card's folder"
            hint = "move the file beside the card, or allow a wider folder with --root DIR"
            raise ProblemError(Problem("path-outside", at, f"{shown} leads outside {allowed}", hint))
        mode = found.stat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        hint = _nearest(found, root) or "paths are relative to the card's folder"
        raise ProblemError(Problem("file-missing", at, f"there is no file {shown}", hint)) from None
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else "no file can have that name"
        message = f"{shown} cannot be opened: {str(reason).lower()}"
        raise ProblemError(Problem("file-unreadable", at, message, "check the path")) from error
    if not (stat.S_ISREG(mode) or (folder and stat.S_ISDIR(mode))):
        hint = "name a file, not a folder, a pipe or a device"
        raise ProblemError(Problem("file-unreadable", at, f"{shown} is not a regular file", hint))
    return found


def _nearest(missing: Path, root: Path) -> str | None:
    if not (missing.parent.is_relative_to(root) and missing.parent.is_dir()):
        return None
    match = closest(missing.name, sorted(file.name for file in missing.parent.glob("*")))
    return f"did you mean {match}?" if match else None


_BLOCK = 2**20


def file_blocks(paths: Sequence[Path]) -> Iterator[bytes]:
    for path in paths:
        with path.open("rb") as file:
            while block := file.read(_BLOCK):
                yield block + file.read(1) if block.endswith(b"\r") else block


def hash_files(paths: Sequence[Path]) -> str:
    """The hash of their bytes, one file after another."""
    digest = hashlib.sha256()
    for block in file_blocks(paths):
        digest.update(block)
    return digest.hexdigest()
