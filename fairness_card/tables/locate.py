"""Keeping a card's paths inside its folder."""

import os
import stat
from pathlib import Path

from fairness_card.findings import Pointer, Problem, ProblemError
from fairness_card.findings.wording import clip, closest
from fairness_card.tables.request import Access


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
