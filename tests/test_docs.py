"""Runs the blocks of every page in order, in a folder that holds a copy of examples/.

console: each `$` line is run, must exit with 0 or with its `# exit N`, and must print the lines below it,
    in order; `...` stands for anything.
python: run, in one namespace for the page.
title="FILE": written to that file.
yaml: must parse, and a part of a card must fit the schema.
sh, text: not run, but the commands and flags of `fairness-card` lines must exist.

`<!-- not run: WHY -->` above a block leaves it out.
"""

import os
import re
import shlex
import shutil
import textwrap
from pathlib import Path

import pytest
from commands import run

from fairness_card.card.document import parse_document
from fairness_card.checks.disclosures import schema_problems
from fairness_card.cli import main

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]
PAGES = {
    page.relative_to(ROOT).as_posix(): text
    for page in [ROOT / "README.md", ROOT / "templates/README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if not (text := page.read_text(encoding="utf-8")).startswith("<!-- Generated")
}
BLOCK = re.compile(
    r"(?P<skip><!-- not run: .+-->\s*\n)?^(?P<indent> *)```(?P<kind>\w*)(?P<options>.*)\n"
    r"(?P<body>(?:.*\n)*?)(?P=indent)```$",
    re.MULTILINE,
)
ABSENCES = ("key-missing", "aspect-uncovered", "rule-not-computable", "placeholder")


@pytest.mark.parametrize("page", PAGES)
def test_page(page, tmp_path, monkeypatch):
    blocks = [block for block in BLOCK.finditer(PAGES[page]) if not block["skip"]]
    if any(block["kind"] in ("console", "python") for block in blocks):
        shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    run_blocks(blocks)


def run_blocks(blocks):
    namespace = {}
    for block in blocks:
        body = textwrap.dedent(block["body"])
        if title := re.search(r'title="(.+?)"', block["options"]):
            Path(title[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(title[1]).write_text(body, encoding="utf-8")
        if block["kind"] == "console":
            for step in re.split(r"^\$ ", body.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
                run_step(*step.splitlines())
        elif block["kind"] == "python":
            exec(body, namespace)
        elif block["kind"] == "yaml":
            check_yaml(body)
        if block["kind"] in ("sh", "bash", "text", "yaml"):
            for line in re.findall(
                r"^(?:\$ | *(?:- )?run: )?fairness-card (.+)", body.replace("\\\n", " "), re.MULTILINE
            ):
                check_flags(*shlex.split(line, comments=True))


def run_step(line, *shown):
    words = shlex.split(line, comments=True)
    words, target = (words[:-2], words[-1]) if words[-2:-1] == [">"] else (words, None)
    code, output = execute(*words)
    expected = re.search(r"# exit (\d)", line)
    assert code == (int(expected[1]) if expected else 0), f"{line}\n{output}"
    if target:
        Path(target).write_text(output, encoding="utf-8")
    printed = iter(" ".join(each.split()) for each in output.splitlines())
    for wanted in (" ".join(each.split()) for each in shown if each.strip(" .")):
        pattern = ".*".join(re.escape(part.strip()) for part in wanted.split("..."))
        assert any(re.search(pattern, each) for each in printed), f"{line} does not print: {wanted}\n{output}"


def execute(program, *arguments):
    if program == "fairness-card":
        result = run(*arguments)
        return result.exit_code, result.output
    paths = [Path(argument) for argument in arguments if not argument.startswith("-")]
    if program == "cat":
        return 0, paths[0].read_text(encoding="utf-8")
    if program == "cd":
        os.chdir(paths[0])
    elif program == "mkdir":
        paths[0].mkdir(parents=True)
    else:
        assert program == "cp", f"a console block cannot run {program}; make it an sh block"
        (shutil.copytree if paths[0].is_dir() else shutil.copy)(*paths)
    return 0, ""


def check_flags(name, *arguments):
    command = main if name.startswith("-") else main.get_command(None, name)
    assert command, f"there is no command {name}"
    known = {"--help", *(flag for option in command.params for flag in option.opts + option.secondary_opts)}
    used = {word.partition("=")[0] for word in (name, *arguments) if re.match(r"--?[a-z]", word)}
    assert used <= known, f"fairness-card {name} has no {used - known}"


def check_yaml(body):
    is_list = re.match(r"(#.*\n)*- ", body)
    document = parse_document(Path("block.yaml"), f"x-items:\n{body}" if is_list else body)
    assert not document.problems, body
    problems = schema_problems(document.data, claims_only=False)
    unknown = [problem for problem in problems if problem.rule == "key-unknown" and len(problem.at) == 1]
    if not unknown:  # else it is no card, or a part from deep inside one
        assert [problem.message for problem in problems if problem.rule not in ABSENCES] == [], body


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
