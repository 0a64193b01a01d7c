"""Files: where the bundled ones are, and how any is decoded, hashed, confined to a folder and written."""

import hashlib
import json
import os
import shutil
import stat
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from fairness_card.findings import CannotRunError, Pointer, Problem, ProblemError
from fairness_card.findings.wording import clip, closest

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

SCHEMAS = _ROOT / "schema"
TEMPLATES = _ROOT / "templates"


# What `run` and `import` call the card and the samples that they write.
SAMPLES = "samples.jsonl"
CARD = "card.yaml"

GUESSED_ENCODING = "cp1252"


@dataclass(frozen=True)
class Access:
    """Where a card's files may come from. All of it is the user's choice, and none the card's."""

    folder: Path  # the card's own; paths are relative to it
    root: Path | None = None  # paths stay inside it; by default inside `folder`
    fetch: bool = False
    frames: Mapping[str, object] = field(default_factory=dict)  # by table name, in place of files
    progress: Callable[[str, int, int], None] | None = None  # told a file, the bytes read, and its size


def encoding_of(data: bytes) -> str:
    """The codec of text that starts with `data`, which ends on a whole character."""
    unicode = json.detect_encoding(data)
    if unicode != "utf-8" or data.isascii():
        return unicode
    from bs4 import UnicodeDammit  # it takes a while to import

    # Latin-1 reads any bytes, so no statistical detector is tried. Such bytes then fail as Windows-1252.
    found = UnicodeDammit(data, [unicode, GUESSED_ENCODING, "latin-1"]).original_encoding
    return unicode if found == unicode else GUESSED_ENCODING


def is_guessed(encoding: str) -> bool:
    """Whether text in this codec is neither UTF-8 nor marked with a byte-order mark."""
    return encoding not in ("utf-8", "utf-8-sig", "utf-16", "utf-32")


def check_is_file(path: Path) -> None:
    if not path.is_file():
        raise CannotRunError(f"{path} is not a file" if path.exists() else f"there is no file {path}")


def path_from(folder: Path, file: Path) -> str:
    """A file's path as a card in `folder` writes it. A file that is a link keeps its own name."""
    return Path(os.path.relpath(file.parent.resolve() / file.name, folder.resolve())).as_posix()


def hash_files(paths: Iterable[Path]) -> str:
    """The SHA-256 of the files' bytes, one file after another."""
    sha256 = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            while block := file.read(2**20):
                sha256.update(block)
    return sha256.hexdigest()


def sha256_of(path: Path) -> str | None:
    """The SHA-256 of a file, or None where there is no such file."""
    return hash_files([path]) if path.is_file() else None


def digest(content: str | bytes) -> str:
    """The SHA-256 of some bytes, or of a text as UTF-8."""
    data = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()


@contextmanager
def replacing(path: Path, *, shared: bool = False) -> Iterator[BinaryIO]:
    """Opens a file that takes the place of `path` once it is whole.

    Where other processes may write the same path, `shared` gives the unfinished file a name of its own.
    """
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8] if shared else 'partial'}")
    partial.unlink(missing_ok=True)
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes, *, overwrite: bool) -> None:
    """Writes a file that the user named, whole or not at all."""
    if path.exists() and not overwrite:
        raise CannotRunError(f"{path} exists already; choose another name, or add --force to replace it")
    if path.exists() and not path.is_file():
        raise CannotRunError(f"{path} is not a regular file; choose another name")
    target = path.resolve()  # replace what a link points to, not the link
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target, shared=True) as file:
            file.write(content)
            if target.exists():
                shutil.copymode(target, file.name)
    except OSError as error:
        raise CannotRunError(f"cannot write {path}: {error.strerror}") from error


def keep_line_ends(folder: Path, names: Iterable[str]) -> None:
    """Tells git never to convert the line ends of these files, which would change their hashes."""
    path = folder / ".gitattributes"
    known = path.read_bytes() if path.is_file() else b""
    lines = [line for name in names if (line := f"/{name} -text".encode()) not in known.splitlines()]
    if lines and not path.is_symlink():
        write_whole(path, b"\n".join([*known.splitlines(), *lines, b""]), overwrite=True)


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
        hint = "to read several files as one table, write {NAME} in place of *" if "*" in path else hint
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
