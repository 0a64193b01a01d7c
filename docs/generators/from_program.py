"""The pages that come from the rule catalogue, the commands, the public names and the examples."""

import inspect
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import click

import fairness_card
from fairness_card.card.parse import load_document
from fairness_card.cli import main
from fairness_card.findings import catalogue
from generators.blocks import code, link, prose, table

EXAMPLES = Path(__file__).parents[2] / "examples"


def rules() -> Iterator[str]:
    yield "# Rules"
    yield (
        "Every finding names its rule in brackets. An error fails the card, and a warning fails it only "
        "under `--strict`. `fairness-card explain RULE` prints the same text."
    )
    for area, group in groupby(
        sorted(catalogue().values(), key=lambda r: (r.area, r.name)), lambda r: r.area
    ):
        yield f"## {area.capitalize()}"
        for rule in group:
            yield f"### {rule.name}"
            yield f"**{rule.severity.capitalize()}.** {prose(rule.summary).removesuffix('.')}."
            yield from map(prose, rule.explanation.split("\n\n"))
            yield '<div class="grid" markdown>'
            yield f'```text title="Before"\n{rule.before.strip()}\n```'
            yield f'```text title="After"\n{rule.after.strip()}\n```'
            yield "</div>"


def options() -> Iterator[str]:
    yield "# Options"
    yield "Each command's `--help`. [The command line](cli.md) covers exit codes and report formats."
    context = click.Context(main, info_name="fairness-card")
    for name in main.list_commands(context):
        command = main.get_command(context, name) or main
        own = click.Context(command, context, name)
        yield f"## {name}"
        yield f"```text\n{own.command_path} {' '.join(command.collect_usage_pieces(own))}\n```"
        yield from map(prose, (command.help or "").replace("\b", "").split("\n\n"))
        options = (each for each in command.params if isinstance(each, click.Option))
        records = filter(None, (option.get_help_record(own) for option in options))
        if rows := [(f"<code>{prose(flags)}</code>", prose(words)) for flags, words in records]:
            yield table(("Option", "Meaning"), rows)


def signatures() -> Iterator[str]:
    yield "# Python signatures"
    yield "Every public name of `fairness_card`. [Python](python.md) shows them in use."
    public = {name: getattr(fairness_card, name) for name in fairness_card.__all__}
    for name, item in sorted(public.items(), key=lambda pair: inspect.isclass(pair[1])):
        yield f"## `{name}`"
        if not inspect.isclass(item):
            head = re.match(r"def .*?:\n(?=    \"\"\")", inspect.getsource(item), re.DOTALL)
            yield f"```python\n{head[0].strip().removesuffix(':') if head else name}\n```"
        yield from map(prose, inspect.cleandoc(item.__doc__ or "").split("\n\n"))
        if names := getattr(item, "model_fields", ()):
            yield f"Fields: {code(names)}."


def example_cards() -> dict[str, Path]:
    cards = sorted(EXAMPLES.glob("**/card.yaml"))
    return {"-".join(card.parent.relative_to(EXAMPLES).parts): card for card in cards}


def examples() -> Iterator[str]:
    yield "# Examples"
    yield "The cards under `examples/` in the repository, as `fairness-card render` shows them."
    rows = []
    for name, card in example_cards().items():
        data = load_document(card).data
        forms = (("html", "HTML"), ("md.txt", "Markdown"), ("tex", "LaTeX"), ("yaml", "source"))
        links = ", ".join(link(f"files/examples/{name}.{suffix}", text) for suffix, text in forms)
        origin = (
            "made up"
            if "made_up" in data
            else "not run yet"
            if data.get("status") == "planned"
            else "a real run"
        )
        rows.append(
            (f"`{name}`", prose(data["system"]["name"]), data["modality"], data["profile"], origin, links)
        )
    yield table(("Example", "System", "Modality", "Profile", "Data", "See"), rows)
    yield (
        "The three `intersectional` cards are one suite on three models. See "
        "[their comparison](guides/comparing.md#an-example) and [their outputs](guides/outputs.md#the-page)."
    )
    yield "## ToyChat, a made-up service"
    yield '<iframe class="card" src="files/examples/toychat.html" title="The rendered ToyChat card"></iframe>'
