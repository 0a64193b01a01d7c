"""All that a program may rely on, a line for each thing. Run this file to print it."""

import dataclasses
import inspect
import re

import click
from pydantic import BaseModel

import fairness_card
from fairness_card.cli import main
from fairness_card.findings import catalogue

# Of the classes for back ends, only what the docs teach is promised.
BACK_END_MEMBERS = {
    "Backend": "answer batch_size close concurrency generate gives_probabilities in_force lacks reads",
    "Request": "columns id messages options prompt settings system_prompt wants_probabilities",
    "Reply": "message outcome probabilities text",
    "System": "name version",
}
# What was released in a narrower form, and still works in it.
WIDENED = {
    "run(*, out=None)": "run(*, out)",
    "fairness-card import ARGUMENTS": "fairness-card import ARGUMENT",
}


def commands():
    context = click.Context(main)
    for name in main.list_commands(context):
        for parameter in main.get_command(context, name).params:
            is_option = isinstance(parameter, click.Option)
            for flag in parameter.opts if is_option else ["ARGUMENTS" if parameter.nargs < 0 else "ARGUMENT"]:
                said = f"fairness-card {name} {flag}"
                yield said + (" VALUE" if is_option and not parameter.is_flag else "")
                yield from (f"{said} {choice}" for choice in getattr(parameter.type, "choices", ()))


def arguments(name, function):
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        default = "" if each.default is each.empty else f"={each.default!r}"
        yield f"{name}({'*' if each.kind == each.KEYWORD_ONLY else place}, {each.name}{default})"


def fields(path, schema, definitions):
    """The fields of a result, which are also those of its JSON, with the values that a closed one takes."""
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    for name, inner in schema.get("properties", {}).items():
        yield f"{path}.{name}"
        yield from fields(f"{path}.{name}", inner, definitions)
    for inner in [*schema.get("anyOf", ()), *filter(None, [schema.get("items")])]:
        yield from fields(path, inner, definitions)
    yield from (f"{path} = {value}" for value in schema.get("enum", ()))


def python_names():
    for name in fairness_card.__all__:
        item = getattr(fairness_card, name)
        yield name
        if inspect.isfunction(item):
            yield from arguments(name, item)
        elif name in BACK_END_MEMBERS:
            has = {*dir(item), *getattr(item, "__dataclass_fields__", ())}
            yield from (f"{name}.{member}" for member in BACK_END_MEMBERS[name].split() if member in has)
        elif issubclass(item, BaseModel):
            schema = item.model_json_schema(mode="serialization")
            yield from fields(name, schema, schema.get("$defs", {}))
            yield from arguments(f"{name}.to_frame", item.to_frame) if hasattr(item, "to_frame") else ()
        elif dataclasses.is_dataclass(item):
            yield from (f"{name}.{field.name}" for field in dataclasses.fields(item))


def surface():
    rules = (f"{rule.severity}[{rule.name}]" for rule in catalogue().values())
    # A run's report is a Report, whose fields are listed already.
    names = (line for line in python_names() if not re.match(r"RunResult\.report\.", line))
    lines = {*commands(), *names, *rules}
    return sorted(lines | {narrower for line, narrower in WIDENED.items() if line in lines})


if __name__ == "__main__":
    print("\n".join(surface()))
