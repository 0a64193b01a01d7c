"""The command: files, exit codes and repeatable bytes."""

import os
import shutil
import subprocess
import sys

import pytest
from support.cards import toychat
from support.commands import run
from support.pages import PAGE_FORMATS
from support.paths import CONFORMANCE

from fairness_card import render

CARD = CONFORMANCE / "valid" / "text.served-system.yaml"


@pytest.mark.parametrize(("suffix", "to"), [(".html", "html"), (".MD", "markdown"), (".tex", "latex")])
def test_the_suffix_gives_the_format_and_a_rendering_is_replaced(tmp_path, suffix, to):
    out = tmp_path / "new" / f"card{suffix}"
    assert run("render", CONFORMANCE / "claim-mismatch" / "fail.yaml", "-o", out).exit_code == 1
    assert "This card fails validation" in out.read_text(encoding="utf-8")
    assert run("render", CARD, "-o", out).exit_code == 0
    assert out.read_bytes() == render(CARD, to=to).encode() == run("render", CARD, "--to", to).stdout_bytes


@pytest.mark.parametrize("own", ["My notes.\n", "{}\nMy notes below it.\n", "# Notes\n\nAbove it.\n\n{}"])
def test_a_persons_file_needs_force(tmp_path, own):
    out, rendering = tmp_path / "README.md", render(CARD, to="markdown")
    out.write_text(own.format(rendering), encoding="utf-8")
    refused = run("render", CARD, "-o", out)
    assert (refused.exit_code, out.read_text(encoding="utf-8")) == (2, own.format(rendering))
    assert "--force" in refused.stderr
    assert run("render", CARD, "-o", out, "--force").exit_code == 0
    assert out.read_text(encoding="utf-8") == rendering


def test_the_card_is_never_replaced(tmp_path):
    card = tmp_path / "card.yaml"
    card.write_bytes(before := CARD.read_bytes())
    assert run("render", card, "--to", "html", "-o", card, "--force").exit_code == 2
    assert card.read_bytes() == before


@pytest.mark.slow
def test_check_fails_on_a_missing_or_stale_file_and_writes_nothing(tmp_path):
    card, out = toychat(tmp_path), tmp_path / "card.tex"
    assert (run("render", card, "-o", out, "--check").exit_code, out.exists()) == (1, False)
    run("render", card, "-o", out)
    out.write_bytes(written := out.read_bytes().replace(b"\n", b"\r\n"))
    assert run("render", card, "-o", out, "--check").exit_code == 0
    toychat(tmp_path, rows=lambda rows: [{**row, "praise": "0"} for row in rows])  # no claim reads it
    stale = run("render", card, "-o", out, "--check")
    assert (stale.exit_code, out.read_bytes()) == (1, written)
    assert "out of date" in stale.stderr


@pytest.mark.parametrize("arguments", [["none.yaml"], [CARD, "--check"], [CARD, "-o", "card.pdf"]])
def test_what_cannot_run_exits_with_2(tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    result = run("render", *arguments)
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert "fault in fairness-card" not in result.stderr


@pytest.mark.parametrize("to", PAGE_FORMATS)
def test_the_bytes_do_not_depend_on_the_folder(tmp_path, monkeypatch, to):
    source = CONFORMANCE / "column-unknown"  # its finding names the table's file
    first, second = (shutil.copytree(source, tmp_path / name) / "fail.yaml" for name in ("one", "two"))
    text = render(first, to=to)
    assert ".csv has no column" in text
    for folder, path in ((second.parent, "fail.yaml"), (first.parent, "../two/fail.yaml")):
        monkeypatch.chdir(folder)
        assert render(path, to=to) == text


@pytest.mark.slow
def test_the_bytes_do_not_depend_on_the_process():
    command = [sys.executable, "-m", "fairness_card", "render", CARD]
    elsewhere = {**os.environ, "PYTHONHASHSEED": "7", "PYTHONIOENCODING": "ascii", "LC_ALL": "C"}
    assert (
        subprocess.run(command, env=elsewhere, capture_output=True, check=True).stdout
        == render(CARD).encode()
    )
