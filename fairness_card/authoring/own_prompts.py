"""A planned card from the user's own prompts: as minimal pairs, or with the groups that they come with."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from fairness_card.audit import AnyPath
from fairness_card.authoring.comparison import Definitions, put_comparison
from fairness_card.authoring.outline import Outline, bundled
from fairness_card.authoring.own_table import (
    check_roles,
    group_headers,
    header_for,
    no_column,
    open_table,
    read_lines,
)
from fairness_card.authoring.swaps import Pair, WordList
from fairness_card.card.labels import fold
from fairness_card.card.read_design import RESERVED_COLUMNS
from fairness_card.files import TEMPLATES, digest
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import counted, listing
from fairness_card.stats.clusters import PAIR

TEMPLATE = TEMPLATES / "own-prompts.yaml"
_FEW_PAIRS = 30


@dataclass(frozen=True)
class OwnPrompt:
    line: int
    text: str
    group: str = ""


@dataclass(frozen=True)
class Planned:
    outline: Outline
    prompt_file: bytes
    pairs: tuple[Pair, ...] = ()
    unchanged: tuple[str, ...] = ()


def read_prompts(
    source: AnyPath | Iterable[str], sheet: str | None, columns: Mapping[str, str], *, with_groups: bool
) -> list[OwnPrompt]:
    """The prompts of a list, of a text file with one on each line, or of a table. Blank ones are left out."""
    check_roles(columns, ("prompt", "slice"))
    if isinstance(source, str | PathLike) and Path(source).suffix.lower() not in (".txt", ""):
        prompts = list(_from_table(Path(source), sheet, columns, with_groups))
    elif with_groups:
        raise CannotRunError("these prompts name no groups; add --swap, or give a table with a column group")
    else:
        texts = read_lines(Path(source)) if isinstance(source, str | PathLike) else source
        prompts = [OwnPrompt(line, text) for line, text in enumerate(texts, 1)]
        if hasattr(source, "columns") or not all(isinstance(each.text, str) for each in prompts):
            raise CannotRunError("`prompts` takes a file or a list of texts, such as one column of a frame")
    if not (prompts := [each for each in prompts if each.text.strip()]):
        raise CannotRunError("there are no prompts; give one on each line, or a table with a column prompt")
    return prompts


def _from_table(
    path: Path, sheet: str | None, columns: Mapping[str, str], with_groups: bool
) -> Iterator[OwnPrompt]:
    table = open_table(path, sheet, columns.values())
    prompt = header_for("prompt", table, columns) or header_for("text", table, {})
    group = header_for("slice", table, columns) or next(iter(group_headers(table)), None)
    if prompt is None:
        raise no_column("prompt", table)
    if with_groups and group is None:
        raise CannotRunError(f"{path} names no groups; add --swap to make them, or --column slice=HEADER")
    for line, row in table.rows({"prompt": prompt} | ({"group": group} if with_groups and group else {})):
        if with_groups and row["prompt"].strip() and not row["group"].strip():
            raise CannotRunError(f"{path}:{line}: this prompt has no {group}; give it one")
        yield OwnPrompt(line, row["prompt"], row.get("group", "").strip())


def planned_pairs(prompts: list[OwnPrompt], words: WordList, signals: Definitions, file: str) -> Planned:
    pairs: dict[frozenset[str], Pair] = {}
    unchanged = []
    for each in prompts:
        if (pair := words.swapped(each.text, each.line)) is None:
            unchanged.append(each)
        else:  # a prompt and its own counterpart are one pair
            pairs.setdefault(frozenset(pair.prompts.values()), pair)
    if not pairs:
        raise CannotRunError(
            f"none of the {counted(len(prompts), 'prompt')} has a word of the list for {words.attribute}; "
            "choose another --swap, or give it a file of your own words"
        )
    rows = [
        {"id": f"{pair.line}-{group}", "slice": group, PAIR: str(pair.line), "prompt": text}
        for pair in pairs.values()
        for group, text in pair.prompts.items()
    ]
    outline, content = _outline(rows, words.attribute, file)
    repeated = len(prompts) - len(unchanged) - len(pairs)
    left_out = f"{len(unchanged):,} of {counted(len(prompts), 'prompt')} could not be changed"
    data = outline.data
    data["prompt_suite"]["columns"] = [PAIR]
    data["protected_attributes"]["operationalisation"] = (
        f"Words of a list for {words.attribute} are exchanged in each prompt."
    )
    data["protected_attributes"]["no_intersections"] = "One attribute is swapped."
    data["counterfactual_protocol"] = {
        "design": "minimal-pairs",
        "varied": words.attribute,
        "proxy_controls": "Only listed words change, with their articles. Other cues stay as written.",
    }
    data["limitations"] = ["A program swapped the words, so some prompts may read oddly for some groups."]
    data["limitations"] += [f"{left_out}, and are left out."] if unchanged else []
    outline.notes.append(f"{counted(len(pairs), 'prompt')}, each put for {listing(words.groups)}")
    lines = listing(str(each.line) for each in unchanged)
    outline.notes += [f"{left_out}, and are left out: line {lines}"] if unchanged else []
    outline.notes += (
        [f"left out, as a repeat or the counterpart of another: {repeated:,}"] if repeated else []
    )
    if len(pairs) < _FEW_PAIRS:
        outline.notes.append(f"with under {_FEW_PAIRS} pairs, only a large and steady difference is flagged")
    put_comparison(outline, signals, is_paired=True)
    return Planned(outline, content, tuple(pairs.values()), tuple(each.text for each in unchanged))


def planned_groups(prompts: list[OwnPrompt], signals: Definitions, file: str) -> Planned:
    spelt: dict[str, str] = {}
    rows = [
        {"id": str(number), "slice": spelt.setdefault(fold(each.group), each.group), "prompt": each.text}
        for number, each in enumerate(prompts, 1)
    ]
    if len(spelt) < 2:
        raise CannotRunError(f"every prompt is of the group {prompts[0].group}; a card compares two or more")
    outline, content = _outline(rows, "group", file)
    outline.notes.append(f"{counted(len(rows), 'prompt')}, unpaired, of {listing(spelt.values())}")
    put_comparison(outline, signals, is_paired=False)
    return Planned(outline, content)


def _outline(rows: list[dict[str, Any]], attribute: str, file: str) -> tuple[Outline, bytes]:
    content = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode(errors="replace")
    attribute = (
        "group" if attribute in (*RESERVED_COLUMNS, PAIR, "id", "words", "text", "prompt") else attribute
    )
    outline, groups = bundled(TEMPLATE), dict.fromkeys(row["slice"] for row in rows)
    outline.data["protected_attributes"]["slices"] = [{"id": group, attribute: group} for group in groups]
    outline.data["prompt_suite"] |= {"file": file, "sha256": digest(content), "total_prompts": len(rows)}
    outline.data["reproducibility"]["total_samples"] = len(rows)
    return outline, content
