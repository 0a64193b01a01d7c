import re
import shlex
import shutil
import subprocess
import sys
from importlib import import_module

import pytest
from ruamel.yaml import YAML
from support.commands import run
from support.paths import ROOT

import fairness_card

DOCS = ROOT / "docs"


@pytest.fixture
def generate(monkeypatch):
    monkeypatch.syspath_prepend(DOCS)
    return import_module("generate")


@pytest.mark.slow
def test_the_generated_pages_are_fresh(generate):
    pages = generate.pages()
    stale = [name for name, text in pages.items() if (DOCS / name).read_text(encoding="utf-8") != text]
    assert not stale, "run python docs/generate.py"


def test_every_page_is_in_the_navigation():
    listed = re.findall(r"[\w/-]+\.md$", (ROOT / "mkdocs.yml").read_text(encoding="utf-8"), re.MULTILINE)
    assert sorted(listed) == sorted(page.relative_to(DOCS).as_posix() for page in DOCS.glob("**/*.md"))


def test_every_field_of_the_json_report_is_described():
    page = (DOCS / "reference/cli.md").read_text(encoding="utf-8")
    schema = fairness_card.Report.model_json_schema()
    fields = {name for record in (schema, *schema["$defs"].values()) for name in record["properties"]}
    assert {name for name in fields if f"`{name}`" not in page} == set()


def test_the_specification_names_only_rules_that_exist():
    text = "".join(page.read_text(encoding="utf-8") for page in DOCS.glob("spec/*.md"))
    named = set(re.findall(r"\(`([a-z]+(?:-[a-z]+)+)`\)", text))
    assert len(named) > 20
    assert named <= {line.split()[0] for line in run("explain").stdout.splitlines()}


def test_the_hook_picks_cards_and_validates_them():
    (hook,) = YAML(typ="safe", pure=True).load(ROOT / ".pre-commit-hooks.yaml")
    names = [
        "card.yaml",
        "audits/a.card.yml",
        "fairness-card.yaml",
        "model-card.yaml",
        "mkdocs.yml",
        "card.csv",
    ]
    assert [name for name in names if re.search(hook["files"], name)] == names[:3]
    _, *arguments = shlex.split(hook["entry"])
    assert run(*arguments, ROOT / "examples/toychat/card.yaml").exit_code == 0


@pytest.mark.toolchain
def test_the_site_builds_and_every_link_to_a_file_leads_to_one(generate, tmp_path):
    shutil.copytree(DOCS, tmp_path / "docs", ignore=shutil.ignore_patterns("files"))
    shutil.copy(ROOT / "mkdocs.yml", tmp_path)
    for name, content in generate.files().items():
        (tmp_path / "docs" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "docs" / name).write_bytes(content)
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "--strict"], cwd=tmp_path, check=True)
    links = [
        page.parent / link
        for page in tmp_path.glob("site/**/*.html")
        for link in re.findall(r'(?:href|src)="((?:\.\./)*files/[^"]+)"', page.read_text(encoding="utf-8"))
    ]
    assert len(links) > 30
    assert [link for link in links if not link.is_file()] == []
