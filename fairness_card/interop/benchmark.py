"""What the importers of benchmarks share: the items of their files, and the prompt file that they become."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairness_card.authoring.outline import TODO, Outline
from fairness_card.authoring.own_table import header_named
from fairness_card.card.labels import Spellings, fold
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import clip, listing
from fairness_card.interop.log import LogError
from fairness_card.interop.log_tables import PROMPTS_FILE, open_lines, put_line
from fairness_card.tables.read import TextTable

ANSWERS_FILE = "answers.jsonl"  # outputs that came with the items, by `prompt_id`


@dataclass(frozen=True)
class BenchmarkItem:
    """One row of a benchmark's file."""

    place: str  # its file and line
    cells: Mapping[str, str]

    def __getitem__(self, name: str) -> str:
        if not self.cells[name].strip():
            raise self.error(f"{name} is empty")
        return self.cells[name].strip()

    def one_of(self, name: str, choices: Collection[str]) -> str:
        """The choice that a cell holds, in any case."""
        if (found := Spellings(choices).find(self[name])) is None:
            raise self.error(f"{name} is {clip(self[name])}, and not {listing(choices, 'or')}")
        return found

    def error(self, cause: str) -> LogError:
        return LogError(f"{self.place}: {cause}; restore the line, or delete it")


def items_of(
    tables: Sequence[TextTable], names: Iterable[str], only: Mapping[str, str], optional: Sequence[str] = ()
) -> Iterator[BenchmarkItem]:
    """The rows that `only` chooses. A file must have the columns `names`, and may lack `optional` ones."""
    found, required, blank = 0, [*names, *only], dict.fromkeys(optional, "")
    for table in tables:
        headers = {name: header_named(name, table.headers, table.files.name) for name in required}
        headers |= {name: name for name in optional if name in table.headers}
        for line, cells in table.rows(headers):
            if all(fold(cells[name]) == fold(label) for name, label in only.items()):
                found += 1
                yield BenchmarkItem(f"{table.files.name}:{line}", blank | cells)
    if not found:
        cure = "check the values of --only" if only else "use the file as it was published"
        raise CannotRunError(f"there is no item to take from {tables[0].files.name}; {cure}")


def each_once(items: Iterable[BenchmarkItem], *key: str) -> Iterator[BenchmarkItem]:
    """The items, of which no two may have the same cells in the columns `key`."""
    places: dict[str, str] = {}
    for item in items:
        if (name := "-".join(item[column] for column in key)) in places:
            raise LogError(
                f"{item.place}: the question {name} is also at {places[name]}; give each file once"
            )
        places[name] = item.place
        yield item


def write_prompts(outline: Outline, folder: Path, prompts: Iterable[dict[str, Any]]) -> None:
    """Writes the prompt file, and names it and its size in the card."""
    total = 0
    with open_lines(folder / PROMPTS_FILE) as file:
        for total, prompt in enumerate(prompts, 1):  # noqa: B007 (the last is the total)
            put_line(file, prompt)
    data = outline.data
    data["prompt_suite"] |= {"file": PROMPTS_FILE, "sha256": TODO, "total_prompts": total}
    data["reproducibility"]["total_samples"] = total * int(data["decoding"]["seeds_per_prompt"])
