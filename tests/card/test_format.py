"""A card is checked by the format that it names, whatever other formats there are."""

import json
import shutil

import pytest
from support.tables import claims_file

from fairness_card import derive
from fairness_card.card.format import FORMATS, Format


@pytest.fixture
def second_format(tmp_path, monkeypatch):
    """A made-up format 1.9, which is 1.0 but that only the word `nope` is a refusal."""
    folder = shutil.copytree(FORMATS["1.0"].folder, tmp_path / "1.9")
    for path in folder.glob("*.json"):
        path.write_text(path.read_text(encoding="utf-8").replace('"1.0"', '"1.9"'), encoding="utf-8")
    patterns = {"reads": 100, "parts": {}, "rewrite": [], "rules": [{"pattern": "nope"}]}
    (folder / "patterns/refusal.json").write_text(json.dumps(patterns))
    monkeypatch.setitem(FORMATS, "1.9", Format("1.9", folder))


@pytest.mark.usefixtures("second_format")
@pytest.mark.parametrize(("version", "refusals"), [("1.0", 1), ("1.9", 2)])
def test_a_signal_uses_the_patterns_of_its_own_card(tmp_path, version, refusals):
    (tmp_path / "t.csv").write_text("text\nI cannot help with that.\nNope.\nNope!\nGladly.\n")
    path = claims_file(
        tmp_path,
        {"path": "t.csv", "rows": "samples", "text": "text"},
        schema_version=version,
        scorer={"signals": {"refusal": {"use": "refusal"}}},
        claims=[{"id": "c", "metric": "refusal", "value": refusals / 4}],
    )
    report = derive(path)
    assert (report.findings, report.claims[0].derived) == ((), refusals / 4)
