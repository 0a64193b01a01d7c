"""Runs the fenced blocks of a page of the docs; tests/project/test_docs.py gives the rules."""

import os
import re
import shlex
import shutil
import textwrap
from pathlib import Path

from fairness_card.card.parse import parse_document
from fairness_card.cli import main
from fairness_card.disclosures.schema_errors import schema_problems
from support.commands import run

BLOCK = re.compile(
    r"(?P<skip><!-- not run: .+-->\s*\n)?^(?P<indent> *)```(?P<kind>\w*)(?P<options>.*)\n"
    r"(?P<body>(?:.*\n)*?)(?P=indent)```$",
    re.MULTILINE,
)
ABSENCES = ("key-missing", "aspect-uncovered", "rule-not-computable", "placeholder")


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
