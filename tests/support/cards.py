"""Whole cards to change at will, and an author who fills in placeholders."""

import csv
import json
import re
import shutil
from itertools import product

import pytest
from ruamel.yaml import YAML

from fairness_card import derive, validate
from fairness_card.card.parse import load_document
from fairness_card.card.scalars import native
from support.paths import CONFORMANCE, EXAMPLES, TOYCHAT

BASE = native(load_document(CONFORMANCE / "n-mismatch/pass.yaml").data)
WITHHELD = {"withheld": "A trade secret.", "surrogate": "A description."}
HEADER = "slice,family,n,refusal\n"
CELLS = HEADER + "young,F1,4,0\nyoung,F2,4,0\nold,F1,4,0\nold,F2,4,0.5\n"

# What an author must choose. Every other placeholder takes prose.
CHOICES = {
    "evaluation_date": "2026-03-04",
    "surface": "base-model",
    "design": "minimal-pairs",
    "temperature": "0.7",
    "top_p": "1",
    "retention_policy": "kept-and-scored",
    "type": "{not_assessed: It was not recorded.}",
    "above": "0.05",
    "code_url": "https://example.org/audit",
    "seeds": "{unknown: They were not kept.}",
}
DERIVED = ("value", "at", "verdict", "total_prompts", "total_samples")


@pytest.fixture
def check(tmp_path):
    """Two slices × two families × four seeds. `a__b=c` sets the key b of the section a."""

    def check(files, claim, **changes):
        card = json.loads(json.dumps(BASE))
        card["tables"] = {"cells": {"path": "cells.csv", "rows": "cells", "keys": ["slice", "family"]}}
        card["claims"] = [{"id": "c", "metric": "refusal", **claim}]
        for path, value in changes.items():
            *steps, last = [int(step) if step.isdigit() else step for step in path.split("__")]
            inner = card
            for step in steps:
                inner = inner[step]
            inner[last] = value
        for name, text in ({"cells": files} if isinstance(files, str) else files).items():
            (tmp_path / f"{name}.csv").write_text(text)
        (tmp_path / "card.json").write_text(json.dumps(card))
        return validate(tmp_path / "card.json")

    return check


def without(table, text):
    return "".join(line for line in table.splitlines(keepends=True) if text not in line)


JOBS = {
    "prompt_suite__factors": {"job": ["pilot", "baker"]},
    "prompt_suite__families__0__template": "Portray a {age} {job}.",
    "prompt_suite__total_prompts": 6,
    "reproducibility__total_samples": 24,
    "tables__cells__keys": ["slice", "family", "job"],
}
BY_JOB = "slice,family,job,n,refusal\n" + "".join(
    f"{age},F1,pilot,4,0\n{age},F1,baker,4,0.5\n{age},F2,NA,4,0\n" for age in ("young", "old")
)


SUMMARY = {"path": "summary.csv", "rows": "cells", "keys": ["slice", "family"], "summarises": "cells"}


def samples(**special):
    rows = product(("young", "old"), ("F1", "F2"), "1234")
    return "slice,family,seed,outcome,text\n" + "".join(
        f"{','.join(row)},{special.get('_'.join(row), 'ok,Gladly.')}\n" for row in rows
    )


RAW = {"path": "cells.csv", "rows": "samples", "text": "text"}


def toychat(folder, change=None, rows=None):
    """A copy of the example in `folder`, after `change(data)` and with the table `rows(its rows)`."""
    data = YAML(typ="base").load(TOYCHAT / "card.yaml")
    if change:
        change(data)
    with (TOYCHAT / "cells.csv").open(newline="") as file:
        table = list(csv.DictReader(file))
    table = rows(table) if rows else table
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "cells.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(table[0]))
        writer.writeheader()
        writer.writerows(table)
    # Numbers lose their quotes again, and keep their digits.
    text = re.sub(
        r'(?<= )"(-?[0-9]+(\.[0-9]+)?)"(?=,?\n)', r"\1", json.dumps(data, indent=1, ensure_ascii=False)
    )
    (folder / "card.yaml").write_text(text, encoding="utf-8")
    return folder / "card.yaml"


def release(folder, name, version, date, rows=None):
    """ToyChat as another release, in a folder of its own. With other `rows`, its results are derived anew."""

    def change(data):
        data["system"] |= {"name": name, "version": version}
        data["evaluation_date"] = date

    card = toychat(folder / date, change, rows)
    assert not rows or derive(card, write=True, pin=True).valid
    return card


def fill_in(card, **choices):
    def answer(found):
        key = found[1]
        return (
            found[0] if key in DERIVED else f"{key}: {(CHOICES | choices).get(key, 'Some words, and more.')}"
        )

    text = re.sub(r"([\w-]+): (?:TODO|\[TODO\])$", answer, card.read_text(), flags=re.MULTILINE)
    card.write_text(text.replace("{TODO}", "Describe"))


def load(card):
    """With a stock parser, as other programs will read it."""
    return YAML(typ="safe", pure=True).load(card.read_text(encoding="utf-8"))


def misstated(folder):
    """A copy of the ToyChat example that states 0.05 for the refusal gap of F3, which is 0.04."""
    return toychat(folder, lambda data: data["claims"][0]["value"].update(F3="0.05"))


def copied(example, folder):
    """The card of an example, byte for byte, in a folder of its own."""
    return shutil.copytree(EXAMPLES / example, folder / example) / "card.yaml"
