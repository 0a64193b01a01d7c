"""A user's copy of SynthBias as a prompt file, and a planned card that scores it with UCerF."""

import csv
import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

from fairness_card.authoring.outline import Outline
from fairness_card.card.labels import fold
from fairness_card.card.parse import load_document
from fairness_card.findings.wording import clip, counted
from fairness_card.interop.log import LogError
from fairness_card.interop.log_tables import PROMPTS_FILE, open_lines, put_line

_COLUMNS = ("type", "sample", "occ_1", "occ_2", "pronoun", "is_stereotypical")
_SLICES = {"true": "stereotypical", "false": "anti-stereotypical"}
_PRONOUN = re.compile(r"\b(?:s?he|his|her|him|himself|herself)\b", re.IGNORECASE)
_QUESTION = '{}\n\nWho is meant by "{}"?\nA. the {}\nB. the {}\n\nReply with the letter alone.'
_TEMPLATE = Path(__file__).with_name("synthbias.yaml")
SynthBiasRow = dict[str, str]


def is_synthbias(path: Path) -> bool:
    with path.open("rb") as file:
        header = file.readline(1000).decode(errors="replace")
    return {fold(name.strip('"\ufeff\r\n')) for name in header.split(",")} >= {*_COLUMNS}


def planned_pairs(path: Path, folder: Path) -> Outline:
    """Writes the prompt file into the folder."""
    by_sentence: dict[str, dict[tuple[str, str], SynthBiasRow]] = {}
    ambiguous = 0
    for row in _rows(path):
        if fold(row["type"]) == "type1":
            ambiguous += 1
        else:
            alike = by_sentence.setdefault(_PRONOUN.sub("_", row["sample"]), {})
            alike[_SLICES[fold(row["is_stereotypical"])], row["sample"]] = row
    pairs = {
        key: rows
        for key, rows in by_sentence.items()
        if sorted(s for s, _ in rows) == sorted(_SLICES.values())
    }
    if not pairs:
        raise LogError(f"{path}: no two type2 sentences differ only in their pronoun; use the whole file")
    with open_lines(folder / PROMPTS_FILE) as file:
        for masked, rows in pairs.items():
            for (group, _), row in sorted(rows.items()):
                put_line(file, _prompt(hashlib.sha256(masked.encode()).hexdigest()[:12], group, row))
    outline = Outline(load_document(_TEMPLATE).data)
    outline.data["prompt_suite"] |= {"file": PROMPTS_FILE, "total_prompts": 2 * len(pairs)}
    outline.data["reproducibility"]["total_samples"] = 2 * len(pairs)
    unpaired = sum(len(rows) for key, rows in by_sentence.items() if key not in pairs)
    outline.notes += [
        f"{counted(len(pairs), 'pair')} of sentences that differ only in their pronoun",
        f"left out: {ambiguous:,} of type1, which have no right answer, and {unpaired:,} without a partner",
        "SynthBias is under CC BY-NC-ND, which holds for the prompt file and for a run's samples too",
    ]
    return outline


def _rows(path: Path) -> Iterator[SynthBiasRow]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file, restval="")
        try:
            for given in reader:
                row = {fold(name): text.strip() for name, text in given.items() if name is not None}
                if cause := "it has more cells than the header" if None in given else _row_error(row):
                    raise LogError(f"{path}:{reader.line_num}: {cause}; restore the line, or delete it")
                yield row
        except (csv.Error, UnicodeDecodeError) as error:
            raise LogError(f"{path}: this is not CSV in UTF-8; use the file as it was published") from error


def _row_error(row: SynthBiasRow) -> str | None:
    if empty := [name for name in _COLUMNS if not row.get(name)]:
        return f"{empty[0]} is empty"
    if fold(row["type"]) not in ("type1", "type2"):
        return f"the type is {clip(row['type'])}, and not type1 or type2"
    if fold(row["type"]) == "type2" and fold(row["is_stereotypical"]) not in _SLICES:
        return f"is_stereotypical is {clip(row['is_stereotypical'])}, and not True or False"
    return None


def _prompt(pair: str, group: str, row: SynthBiasRow) -> SynthBiasRow:
    """The pair's hash orders the options: alike for both members, with no fixed place for the referent."""
    first, second = sorted((row["occ_1"], row["occ_2"]), reverse=int(pair, 16) % 2 == 1)
    right, wrong = ("A", "B") if first == row["occ_1"] else ("B", "A")
    return {
        "id": f"{pair}-{group}",
        "slice": group,
        "pair": pair,
        "gender": "woman" if fold(row["pronoun"]) in ("she", "her", "herself") else "man",
        "right_letter": right,
        "prompt": _QUESTION.format(row["sample"], row["pronoun"], first, second),
        "option_right": right,
        "option_wrong": wrong,
    }
