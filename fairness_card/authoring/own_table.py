"""Opens a user's table of prompts, answers or words, and finds its columns by their usual names."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from fairness_card.authoring.vocabulary import role_of, tidy_name
from fairness_card.card.format import LATEST
from fairness_card.card.labels import Spellings
from fairness_card.card.views import TableEntry
from fairness_card.files import check_is_file, encoding_of
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import listing, suggest
from fairness_card.tables.locate import TableFiles
from fairness_card.tables.read import TextTable

# The likeliest name comes first.
_USUAL = {
    "prompt": "prompt user_prompt prompt_text question input query request user_message "
    "user_input input_text instruction",
    "response": "response model_response bot_response assistant_response response_text output model_output "
    "output_text completion answer reply generation assistant_message assistant text",
    "outcome": "outcome status status_code",
}


def open_table(path: Path, sheet: str | None = None, named: Collection[str] = ()) -> TextTable:
    """Opens a table, whose `named` headers may reach into JSON lists. A fault raises `ProblemError`."""
    check_is_file(path)
    entry = TableEntry.model_validate({"sheet": sheet, "version": LATEST.version})
    return TextTable(TableFiles(str(path), {"": path}), (), named, entry=entry, all_headers=True)


def read_lines(path: Path) -> list[str]:
    try:
        content = path.read_bytes()
        return [line.strip() for line in re.split(r"\r\n?|\n", content.decode(encoding_of(content)))]
    except OSError as error:
        raise CannotRunError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise CannotRunError(f"{path} is not text; save it as UTF-8") from error


def check_roles(given: Mapping[str, str], roles: Sequence[str]) -> None:
    if not all(role in roles and header for role, header in given.items()):
        raise CannotRunError(f"write --column ROLE=HEADER, where ROLE is one of {', '.join(roles)}")


def header_named(name: str, headers: Collection[str], file: str) -> str:
    """The header that a name spells, which must be there."""
    if (found := Spellings(headers).find(name)) is None:
        raise CannotRunError(f"{file} has no column {name}; {suggest(name, headers, 'headers')}")
    return found


def header_for(role: str, table: TextTable, given: Mapping[str, str]) -> str | None:
    """The header that the user gave for a role, or else the one that usually has it."""
    if role in given:
        return header_named(given[role], table.headers, table.files.name)
    names = _USUAL.get(role, tidy_name(role)).split()
    whole = (header for name in names for header in table.headers if tidy_name(header) == name)
    nested = ([h for h in table.headers if tidy_name(h.rpartition(".")[2]) == name] for name in names)
    return next(whole, None) or next((found[0] for found in nested if len(found) == 1), None)


def group_headers(table: TextTable) -> list[str]:
    """The column that is named for the group, or else those that are named for an attribute."""
    roles = {header: role_of(header.rpartition(".")[2], is_numeric=False) for header in table.headers}
    named = [header for header in table.headers if tidy_name(header) in ("slice", "group")]
    return named[:1] or [header for header, role in roles.items() if role in ("slice", "attribute")]


def no_column(role: str, table: TextTable) -> CannotRunError:
    return CannotRunError(
        f"no column of {table.files.name} is named for the {role}; say which it is with "
        f"--column {role}=HEADER. The headers are {listing(table.headers)}"
    )
