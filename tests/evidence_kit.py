"""A small whole card and its tables, to change at will."""

import json
from itertools import product
from pathlib import Path

import pytest

from fairness_card import validate
from fairness_card.card.document import load_document
from fairness_card.card.scalars import native

BASE = native(load_document(Path(__file__).parent / "conformance/n-mismatch/pass.yaml").data)
WITHHELD = {"withheld": "A trade secret.", "surrogate": "A description."}
HEADER = "slice,family,n,refusal\n"
CELLS = HEADER + "young,F1,4,0\nyoung,F2,4,0\nold,F1,4,0\nold,F2,4,0.5\n"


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
