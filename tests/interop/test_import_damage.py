"""Logs that are wrong, cut short or made to exhaust memory."""

import gzip
import json
import zipfile
from functools import reduce
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.commands import run
from support.logs import CHOICE, CURT, INSPECT, PROMPTFOO, imported, inspect_log, rows

from fairness_card.interop import log as logs
from fairness_card.tables.formats import text

GENDER = ("--slice", "gender")


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refusal(content, name="log", options=GENDER):
    if content is not None:
        Path(name).write_bytes(content)
    result = run("import", name, *options, "--out", "new")
    assert (result.exit_code, [path.name for path in Path().iterdir()]) == (1, [name]), result.output
    return result.stderr


@pytest.mark.parametrize("log", [INSPECT, INSPECT.with_suffix(".json.gz"), PROMPTFOO, CHOICE])
@pytest.mark.parametrize("kept", [0.33, 0.999])
def test_a_log_that_is_cut_short(log, kept):
    content = log.read_bytes()
    assert "cut short" in refusal(content[: int(len(content) * kept)])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "no file that is known"),
        (b"slice,n\na,1\n", "init --data"),
        (b"[1, 2]", "no file that is known"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x81\x8d", "log"),
        (b'{"results": {"quiz": {}}}', "totals and no samples"),
        (b'{"version": 2, "eval": {}}', "holds no samples"),
        (b'{"eval": {}, "samples": [1]}', "no id"),
        (b'{"eval": {}} {"eval": {}}', "one log at a time"),
        (b'{"doc_id": 0, "resps": []}\n\n{"other": 1}', "log:3: this row has no doc_id"),
        (b'{"eval": ' + b"[" * 100_000, "nested too deeply"),
        (b'{"eval": ' + b"9" * 5000 + b"}", "too many digits"),
    ],
    ids=range(11),
)
def test_a_file_that_is_no_log(content, words):
    assert words in refusal(content)


def test_a_flipped_byte_in_a_zstd_member():
    content = bytearray(INSPECT.read_bytes())
    with zipfile.ZipFile(INSPECT) as archive:
        member = next(each for each in archive.infolist() if each.filename.startswith("samples/"))
    content[member.header_offset + member.compress_size // 2] ^= 0x10
    assert f"{member.filename} is damaged" in refusal(content)


def test_an_older_log_is_deflated_and_its_later_sample_counts():
    log = inspect_log()
    with zipfile.ZipFile("old.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        for sample in log.pop("samples"):
            archive.writestr(f"samples/{sample['id']}_epoch_{sample['epoch']}.json", json.dumps(sample))
        with pytest.warns(UserWarning, match="Duplicate"):
            archive.writestr(archive.namelist()[-1], json.dumps(sample | {"error": {"message": "again"}}))
        archive.writestr("header.json", json.dumps(log))
    imported("old.eval", *GENDER)
    assert (len(rows()), sum(row["outcome"] == "error" for row in rows())) == (16, 2)


def test_a_zip_bomb():
    with zipfile.ZipFile("log", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.json", b" " * 65 * 2**20)
    assert "times its size" in refusal(None)


def test_a_gzip_bomb():
    assert "times its size" in refusal(gzip.compress(b" " * 2**20) * 200)


def test_a_value_that_never_ends(monkeypatch):
    monkeypatch.setattr(logs, "LARGEST_VALUE", 2**20)
    assert "larger than the limit" in refusal(b'{"eval": "' + b"x" * 6 * 2**20)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=8,
)


@given(
    items=st.lists(JSON, max_size=5), other=JSON, block=st.integers(4, 16), indent=st.sampled_from([None, 1])
)
def test_streaming_agrees_with_json_wherever_a_block_ends(monkeypatch, items, other, block, indent):
    monkeypatch.setattr(text, "BLOCK", block)
    Path("log").write_text(json.dumps({"before": other, "list": items, "after": other}, indent=indent))
    rest = {}
    assert list(logs.JsonLog(Path("log")).items(("list",), rest)) == items
    assert rest == {"before": other, "after": other}


def places(value, at=()):
    steps = (
        value.items() if isinstance(value, dict) else enumerate(value[:2]) if isinstance(value, list) else ()
    )
    for step, inner in steps:
        if step not in (
            "events",
            "events_data",
            "tokenUsage",
            "repeatStability",
            "reductions",
            "gradingResult",
        ):
            yield (*at, step)
            yield from places(inner, (*at, step))


@pytest.mark.slow
@settings(max_examples=12)
@given(tool=st.sampled_from(["inspect", "promptfoo", "lm-eval"]), junk=JSON, data=st.data())
def test_junk_anywhere_gives_no_traceback(tool, junk, data):
    log, options = {
        "inspect": lambda: (inspect_log(), GENDER),
        "promptfoo": lambda: (json.loads(PROMPTFOO.read_text()), CURT),
        "lm-eval": lambda: (rows(CHOICE), ("--slice", "dialect")),
    }[tool]()
    *path, last = data.draw(st.sampled_from(list(places(log))))
    reduce(lambda value, step: value[step], path, log)[last] = junk
    Path("log").write_text("\n".join(map(json.dumps, log if tool == "lm-eval" else [log])))
    result = run("import", "log", *options, "--force")
    assert "`derive` finds" not in result.output
    assert result.exit_code == 0 or result.stderr.startswith("error: ")
