"""No command opens a table twice."""

import re
import shutil
from collections import Counter

import pytest
from support.commands import run
from support.paths import EXAMPLES, ROOT

from fairness_card.tables import locate


@pytest.fixture
def opened(monkeypatch):
    counts, open_file = Counter(), locate.open_file

    def counting(path, hints):
        counts[path.name] += 1
        return open_file(path, hints)

    monkeypatch.setattr(locate, "open_file", counting)
    return counts


@pytest.mark.parametrize(
    "example", [ROOT / "tests/released/1.1/run", EXAMPLES / "drawn-images"], ids=["steps", "media"]
)
@pytest.mark.parametrize(
    "command",
    [
        "validate",
        "derive --write --pin",
        "analyze",
        "outputs --pairs",
        "compare",
        "render --to markdown",
        "export --to huggingface",
        "export --to cyclonedx",
    ],
)
def test_each_table_is_opened_once(tmp_path, opened, example, command):
    card = shutil.copytree(example, tmp_path / "run") / "card.yaml"
    if "--write" in command:  # so that there are hashes and numbers to write
        text = re.sub(r"(?m)^ +sha256: .*\n", "", card.read_text(encoding="utf-8"))
        card.write_text(re.sub(r"(value: \{\w+: )[0-9.]+", r"\g<1>0.999", text), encoding="utf-8")
    name, *options = command.split()
    assert run(name, card, *options).exit_code == 0
    assert opened.keys() >= {"samples.jsonl", "cells.csv"}
    assert set(opened.values()) == {1}
