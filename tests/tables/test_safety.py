"""Tables named by a card from a stranger. How quickly each is refused is in benchmarks/bombs.py."""

import gzip
import os
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.tables import ask, rules, table_bytes, values

ROWS = [{"slice": "a", "n": 4, "refusal": 0.25}]


@pytest.fixture
def home(tmp_path):
    """A card's folder, with a table just outside it."""
    (tmp_path / "outside.jsonl").write_bytes(table_bytes(ROWS, "jsonl"))
    (tmp_path / "home/parts").mkdir(parents=True)
    (tmp_path / "home/link.jsonl").symlink_to(tmp_path / "outside.jsonl")
    (tmp_path / "home/parts/link.jsonl").symlink_to(tmp_path / "outside.jsonl")
    return tmp_path / "home"


@pytest.mark.parametrize("path", ["../outside.jsonl", "..\\outside.jsonl", "link.jsonl", "parts", "absolute"])
def test_paths_stay_inside_unless_the_user_widens_the_root(path, home):
    path = str(home.parent / "outside.jsonl") if path == "absolute" else path
    assert rules(ask(home, None, file=path)) == ["path-outside"]
    assert values(ask(home, None, file=path, options={"root": home.parent})) == {"a": 0.25}


def test_a_card_cannot_learn_what_exists_outside(home):
    (finding,) = ask(home, None, file="../outsid.jsonl").findings
    assert finding.rule == "path-outside"
    assert "outside.jsonl" not in finding.hint


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
@pytest.mark.parametrize("path", ["pipe", "loop", "a\0b", "x" * 5000])
def test_only_regular_files_are_opened(path, home):
    os.mkfifo(home / "pipe")
    (home / "loop").symlink_to("loop")
    assert rules(ask(home, None, file=path)) == ["file-unreadable"]


def test_patterns_never_backtrack(tmp_path):
    content = "slice,n,refusal\n" + "a" * 5000 + "!,1,0\n"
    for pattern in ("^(?:a+)+(b)$", r"(a)\1", "(?=a)(a)"):
        assert rules(ask(tmp_path, content, columns={"slice": {"extract": pattern}})) == ["table-extract"]


@pytest.mark.parametrize("suffix", ["csv.gz", "xlsx", "parquet"])
def test_what_unpacks_too_far_is_refused(suffix, tmp_path, monkeypatch):
    monkeypatch.setattr("fairness_card.tables.limits.UNPACKED_FREELY", 2**20)
    path = tmp_path / f"t.{suffix}"
    if suffix == "csv.gz":
        path.write_bytes(gzip.compress(b"slice,refusal\n" + b"a,1\n" * 10**6))
    elif suffix == "xlsx":
        path.write_bytes(table_bytes(ROWS, "xlsx"))
        with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("xl/padding.xml", bytes(10**7))
    else:
        pq.write_table(
            pa.table({"slice": pa.repeat("a", 10**6), "refusal": pa.repeat(1, 10**6)}),
            path,
            compression="zstd",
        )
    assert rules(ask(tmp_path, None, file=path.name, rows="samples")) == ["table-too-large"]


@pytest.mark.parametrize("opening", ['{"a":', "["])
def test_deep_json_is_refused(opening, tmp_path):
    assert rules(ask(tmp_path, '{"a":' + opening * 100_000, file="t.json")) == ["table-too-large"]


def test_a_workbook_may_define_no_entities(tmp_path):
    (tmp_path / "plain.xlsx").write_bytes(table_bytes(ROWS, "xlsx"))
    with zipfile.ZipFile(tmp_path / "plain.xlsx") as old, zipfile.ZipFile(tmp_path / "t.xlsx", "w") as new:
        for name in old.namelist():
            entity = b'<!DOCTYPE worksheet [<!ENTITY a "b">]><worksheet'
            new.writestr(name, old.read(name).replace(b"<worksheet", entity))
    assert rules(ask(tmp_path, None, file="t.xlsx")) == ["table-unreadable"]


def test_a_parquet_column_that_contradicts_its_statistics_is_a_finding(tmp_path):
    content = table_bytes(ROWS, "parquet")
    # In the footer's schema, the column `refusal` is changed from optional to required.
    damaged = content.replace(b"%\x02\x18\x07refusal", b"%\x00\x18\x07refusal")
    assert damaged != content
    assert not ask(tmp_path, damaged, file="t.parquet").valid
