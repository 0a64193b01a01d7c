"""A `path` with `{NAME}` in it: the files that match, and the label that each gives to every name."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from fairness_card.files import Access, locate
from fairness_card.findings import Pointer, Problem, ProblemError
from fairness_card.findings.wording import clip
from fairness_card.tables import limits

_NAME = re.compile(r"\{([^{}/]+)\}")


def is_pattern(path: str) -> bool:
    return _NAME.search(path) is not None


def matching_files(pattern: str, access: Access, at: Pointer) -> dict[str, dict[str, str]]:
    """Each file's path from the card's folder, in order, with its labels."""
    segments = [segment for segment in pattern.replace("\\", "/").split("/") if segment != "."]
    found: list[tuple[tuple[str, ...], dict[str, str]]] = [((), {})]
    for depth, segment in enumerate(segments, 1):
        below = (pair for above, labels in found for pair in _below(above, segment, labels, access, at))
        kept = (pair for pair in below if _is_there(access.folder / "/".join(pair[0]), depth < len(segments)))
        found = list(islice(kept, limits.PARTS + 1))
        if len(found) > limits.PARTS:
            message = f"more than {limits.PARTS:,} files match {clip(pattern)}"
            raise ProblemError(Problem("table-too-large", at, message, "join them into fewer files"))
    if not found:
        hint = "paths are relative to the card's folder, and {NAME} stands for text without a /"
        raise ProblemError(Problem("file-missing", at, f"no file matches {clip(pattern)}", hint))
    return dict(sorted(("/".join(path), labels) for path, labels in found))


def _is_there(path: Path, as_folder: bool) -> bool:
    """A broken link counts as a file, so that it is reported and not passed over."""
    return os.path.lexists(path) and path.is_dir() == as_folder


def _below(
    above: tuple[str, ...], segment: str, labels: dict[str, str], access: Access, at: Pointer
) -> Iterator[tuple[tuple[str, ...], dict[str, str]]]:
    if not is_pattern(segment):
        yield (*above, segment), labels
        return
    names, regex = _compiled(segment, labels)
    for name in (path.name for path in locate("/".join((*above, ".")), access, at, folder=True).iterdir()):
        # As in a shell, a hidden file is matched only by a dot.
        if (segment.startswith(".") or not name.startswith(".")) and (match := regex.fullmatch(name)):
            yield (*above, name), labels | dict(zip(names, match.groups(), strict=True))


def _compiled(segment: str, known: dict[str, str]) -> tuple[list[str], re.Pattern[str]]:
    start, *rest = _NAME.split(segment)
    names: list[str] = []
    pieces = [re.escape(start)]
    for name, after in zip(rest[::2], rest[1::2], strict=True):
        if name in known or name in names:
            again = re.escape(known[name]) if name in known else f"(?P=g{names.index(name)})"
            pieces[-1] += again + re.escape(after)
        else:
            pieces.append(f"(?P<g{len(names)}>.+?){re.escape(after)}")
            names.append(name)
    # The shortest text is never given back, so no name takes long to refuse.
    return names, re.compile("".join(f"(?>{piece})" for piece in pieces[:-1]) + pieces[-1], re.DOTALL)
