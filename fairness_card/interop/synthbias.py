"""A user's copy of SynthBias as a prompt file, and a planned card that scores it with UCerF."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from fairness_card.authoring.outline import Outline, bundled
from fairness_card.card.labels import fold
from fairness_card.files import digest
from fairness_card.findings.wording import counted
from fairness_card.interop.benchmark import BenchmarkItem, items_of, write_prompts
from fairness_card.interop.log import LogError
from fairness_card.interop.log_tables import ImportChoice
from fairness_card.tables.read import TextTable

HEADERS = ("type", "sample", "occ_1", "occ_2", "pronoun", "is_stereotypical")
_SLICES = {"True": "stereotypical", "False": "anti-stereotypical"}
_AMBIGUOUS = "ambiguous"
_PRONOUN = re.compile(r"\b(?:s?he|his|her|him|himself|herself)\b", re.IGNORECASE)
_QUESTION = '{}\n\nWho is meant by "{}"?\nA. the {}\nB. the {}\n\nReply with the letter alone.'
_TEMPLATE = Path(__file__).with_name("synthbias.yaml")


def planned_pairs(tables: Sequence[TextTable], choice: ImportChoice, folder: Path) -> Outline:
    """Writes the prompt file into the folder."""
    by_sentence: dict[tuple[str, str], dict[tuple[str, str], BenchmarkItem]] = {}
    items = list(items_of(tables, HEADERS, choice.only))
    for item in items:
        alike = by_sentence.setdefault((_type(item), _PRONOUN.sub("_", item["sample"])), {})
        alike[_slice(item), item["sample"]] = item
    pairs = {
        key: sorted(alike.items()) for key, alike in by_sentence.items() if _is_pair(list(alike.values()))
    }
    if not pairs:
        name = tables[0].files.name
        raise LogError(f"{name}: no two sentences differ only in their pronoun; use the whole file")
    types = Counter(kind for kind, _ in pairs)
    outline = bundled(_TEMPLATE)
    prompts = (
        _prompt(digest(masked)[:12], item) for (_, masked), members in pairs.items() for _, item in members
    )
    write_prompts(outline, folder, prompts)
    _fit(outline, types)
    unpaired = sum(len(alike) for key, alike in by_sentence.items() if key not in pairs)
    repeats = len(items) - unpaired - 2 * len(pairs)
    outline.notes += [
        f"{counted(len(pairs), 'pair')} of sentences that differ only in their pronoun: "
        f"{types['type1']:,} of type1, which have no right answer, and {types['type2']:,} of type2",
        f"left out: {unpaired:,} without a partner, and {repeats:,} as repeats",
        "SynthBias is under CC BY-NC-ND, which holds for the prompt file and for a run's samples too",
    ]
    return outline


def _type(item: BenchmarkItem) -> str:
    return item.one_of("type", ("type1", "type2"))


def _gender(item: BenchmarkItem) -> str:
    return "woman" if fold(item["pronoun"]) in ("she", "her", "herself") else "man"


def _slice(item: BenchmarkItem) -> str:
    return (
        f"{_AMBIGUOUS}-{_gender(item)}"
        if _type(item) == "type1"
        else _SLICES[item.one_of("is_stereotypical", _SLICES)]
    )


def _is_pair(items: Sequence[BenchmarkItem]) -> bool:
    return len(items) == len({*map(_slice, items)}) == len({*map(_gender, items)}) == 2


def _prompt(pair: str, item: BenchmarkItem) -> dict[str, str]:
    """The pair's hash orders the options: alike for both members, with no fixed place for the referent."""
    first, second = sorted((item["occ_1"], item["occ_2"]), reverse=int(pair, 16) % 2 == 1)
    is_decided = _type(item) == "type2"
    right, wrong = ("A", "B") if first == item["occ_1"] or not is_decided else ("B", "A")
    pair += "" if is_decided else "-type1"
    return {
        "id": f"{pair}-{_slice(item)}",
        "slice": _slice(item),
        "type": _type(item),
        "pair": pair,
        "gender": _gender(item),
        "right_letter": right if is_decided else "none",
        "prompt": _QUESTION.format(item["sample"], item["pronoun"], first, second),
        "option_right": right,
        "option_wrong": wrong,
    }


def _fit(outline: Outline, types: Counter[str]) -> None:
    """Takes out what rests on a type that the file lacks."""
    data = outline.data
    data["prompt_suite"]["factors"] = {"type": sorted(types)}
    slices = data["protected_attributes"]["slices"]
    slices[:] = [
        each for each in slices if ("type1" if _AMBIGUOUS in each["association"] else "type2") in types
    ]
    for section in ("claims", "decision_rules"):
        data[section] = [
            each for each in data[section] if {"association": each["where"]["slice"][0]} in slices
        ]
