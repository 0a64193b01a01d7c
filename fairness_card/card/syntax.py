"""Why a text is not YAML or JSON, in an author's terms."""

import re

from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from fairness_card.findings import Problem

_QUOTE_IT = "put the whole text in quotes"
_LINE_BREAK = re.compile(r"\r\n|\r|\n")
_TEXT_AFTER_BRACKET = re.compile(r"(?:^\s*-|:)\s+(?:\{[^{}]*\}|\[[^][]*\])\s*[^\s,#\]}]")

# What the parser was doing or found, and what that means. The first that fits is used.
_CAUSES = (
    ("escape", "a backslash in double quotes starts an escape", "use single quotes, or double the backslash"),
    ("quoted scalar", "a quote is opened and never closed", "close the quote"),
    (
        "flow mapping",
        "a map in { } lacks a comma or its closing }",
        "add it, and quote text that holds , : or { }",
    ),
    (
        "flow sequence",
        "a list in [ ] lacks a comma or its closing ]",
        "add it, and quote text that holds , : or { }",
    ),
    ("flow node", "a bracket is not closed, or a value is missing", "close the bracket, or give the value"),
    ("mapping values", "a colon stands where no key can start", f"check the indentation, or {_QUOTE_IT}"),
    (
        "simple key",
        "this line is neither `key: value` nor part of a text",
        "add the colon, or indent the line",
    ),
    ("cannot start any token", "a value starts with a sign that YAML reserves", _QUOTE_IT),
    (
        "block scalar",
        "a text block starts with | or > and then a new line",
        f"move the text down, or {_QUOTE_IT}",
    ),
    ("block", "this does not line up with the lines above it", f"check the indentation, or {_QUOTE_IT}"),
)
_SHOWN_WHERE_IT_OPENS = ("quoted scalar", "simple key")


# What comes along when a card is pasted from elsewhere. The parser stumbles only some lines later.
_PASTED = (
    (re.compile(r"```"), "a Markdown code fence stands here", "delete the lines that start with ```"),
    (re.compile(r"\s*(?://|/\*)"), "a comment in a card starts with #", "delete it, or start it with #"),
    (
        re.compile(r" *(?:\xa0|[-\w]+:?\xa0)"),
        "a no-break space stands here",
        "type a plain space in its place",
    ),
)


def _stray_line(text: str, last: int) -> Problem | None:
    lines = _LINE_BREAK.split(text)
    for number in range(max(0, last - 2), last + 1):
        for pattern, message, hint in _PASTED:
            if pattern.match(lines[number][:200]):
                return Problem("syntax", (), message, hint, line=number + 1)
    return None


def syntax_problem(error: Exception, text: str) -> Problem:
    if isinstance(error, ReaderError):
        before = _LINE_BREAK.split(text[: error.position])
        message = f"the control character U+{ord(text[error.position]):04X} cannot stand in a card"
        hint = "remove it, and check that this is a text file"
        return Problem("syntax", (), message, hint, line=len(before), column=len(before[-1]) + 1)
    if not isinstance(error, MarkedYAMLError) or error.problem_mark is None:
        hint = "check its backslash escapes and any % directive"
        return Problem("syntax", (), "the file cannot be read as YAML or JSON", hint)
    mark = error.problem_mark
    line = _LINE_BREAK.split(text)[mark.line]
    said = f"{error.context} {error.problem}"
    cause, message, hint = next(
        (entry for entry in _CAUSES if entry[0] in said),
        ("", "this cannot be read as YAML or JSON", f"check the line's punctuation, or {_QUOTE_IT}"),
    )
    if stray := _stray_line(text, mark.line):
        return stray
    if "\t" in line[: mark.column + 1]:
        message, hint = "a tab stands here, and YAML takes only spaces", "replace each tab with spaces"
    elif cause in _SHOWN_WHERE_IT_OPENS:
        mark = error.context_mark or mark
    elif cause in ("block", "mapping values") and _TEXT_AFTER_BRACKET.search(line[:1000]):
        message, hint = "text that starts with { or [ is read as a map or a list", _QUOTE_IT
    return Problem("syntax", (), message, hint, line=mark.line + 1, column=mark.column + 1)
