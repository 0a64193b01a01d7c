import hashlib
import json

from support.cards import copied
from support.commands import report, run

PARTS = {"runs/g=a/p.jsonl": b'{"x": 1}\n', "runs/g=b/p.jsonl": b'{"x": 0}\n'}


def test_only_the_version_changes(tmp_path):
    card = copied("toychat", tmp_path)
    result = run("migrate", card, "-o", new := card.with_name("new.yaml"))
    assert "no score, number or verdict changes" in result.stdout
    assert new.read_text() == card.read_text().replace('schema_version: "1.0"', 'schema_version: "1.1"')
    assert report("validate", new, "--require", "re-derived")[0] == 0
    again = run("migrate", new, "-o", tmp_path / "again.yaml")
    assert (again.exit_code, "nothing to migrate" in again.output) == (2, True)


def migrated_folder(folder, sha256):
    for name, content in PARTS.items():
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_bytes(content)
    content = {
        "schema_version": "1.0",
        "tables": {"t": {"path": "runs", "rows": "samples", "sha256": sha256}},
        "metrics": [{"name": "x", "unit": "rate"}],
        "claims": [{"id": "c", "metric": "x", "value": 0.5}],
    }
    (folder / "old.json").write_text(json.dumps(content))
    assert run("migrate", folder / "old.json", "-o", folder / "new.json").exit_code == 0
    return json.loads((folder / "new.json").read_text())["tables"]["t"]["sha256"]


def test_a_folder_is_pinned_anew(tmp_path):
    lines = "".join(f"{hashlib.sha256(content).hexdigest()}  {name}\n" for name, content in PARTS.items())
    old = hashlib.sha256(b"".join(PARTS.values())).hexdigest()
    assert migrated_folder(tmp_path, old) == hashlib.sha256(lines.encode()).hexdigest()
    assert report("derive", tmp_path / "new.json")[1]["findings"] == []


def test_a_folder_that_has_changed_is_not_made_to_pass(tmp_path):
    assert migrated_folder(tmp_path, "a" * 64) == "a" * 64
