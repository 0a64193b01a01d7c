"""Runs the blocks of every page in order, in a folder that holds a copy of examples/.

console: each `$` line is run, must exit with 0 or with its `# exit N`, and must print the lines below it,
    in order; `...` stands for anything.
python: run, in one namespace for the page.
title="FILE": written to that file.
yaml: must parse, and a part of a card must fit the schema.
sh, text: not run, but the commands and flags of `fairness-card` lines must exist.

`<!-- not run: WHY -->` above a block leaves it out.
"""

import shutil

import pytest
from support.doc_blocks import BLOCK, run_blocks
from support.paths import ROOT

pytestmark = pytest.mark.slow
PAGES = {
    page.relative_to(ROOT).as_posix(): text
    for page in [ROOT / "README.md", ROOT / "templates/README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if not (text := page.read_text(encoding="utf-8")).startswith("<!-- Generated")
}


@pytest.mark.parametrize("page", PAGES)
def test_page(page, tmp_path, monkeypatch):
    blocks = [block for block in BLOCK.finditer(PAGES[page]) if not block["skip"]]
    if any(block["kind"] in ("console", "python") for block in blocks):
        shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    run_blocks(blocks)


@pytest.mark.parametrize(
    "page",
    [
        "```console\n$ fairness-card explain nothing\n```",
        "```console\n$ fairness-card explain syntax\nwords that it does not print\n```",
        "```console\n$ fairness-card explain syntax\nAfter:\nBefore:\n```",
        "```sh\nfairness-card validate card.yaml --quickly\n```",
        "1. Item\n\n    ```yaml\n    modality: smell\n    ```",
        "```python\nassert 1 == 2\n```",
    ],
)
def test_a_wrong_block_is_caught(page):
    with pytest.raises(AssertionError):
        run_blocks(BLOCK.finditer(page))
