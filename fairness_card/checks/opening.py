"""A card's document, with the user's choices about where its tables may come from."""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from fairness_card.card.document import Document, load_document
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import suggest
from fairness_card.tables.request import Access

if TYPE_CHECKING:
    import pandas as pd

AnyPath = str | PathLike[str]
Frames = Mapping[str, "pd.DataFrame"]

# The command line sets this on a terminal, so that the public functions need no argument for it.
reading_progress: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("progress", default=None)


def open_card(
    path: AnyPath, tables: Frames | None = None, root: AnyPath | None = None, fetch: bool = False
) -> tuple[Document, Access]:
    if root is not None and not Path(root).is_dir():
        raise CannotRunError(f"the root {root} is not a folder")
    document = load_document(Path(path))
    listed = (document.data or {}).get("tables")
    for name in tables or ():
        if isinstance(listed, dict) and name not in listed:
            raise CannotRunError(f"{path} has no table {name}; {suggest(name, listed, 'tables')}")
    folder = Path(path).parent
    return document, Access(
        folder, None if root is None else Path(root), fetch, tables or {}, reading_progress.get()
    )
