"""Markdown that reads the same on GitHub, on a model hub and in MkDocs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import assert_never
from urllib.parse import quote

from fairness_card.rendering import blocks as b
from fairness_card.rendering.blocks import LAST_WORDS, visible

# Entities where a backslash is not understood everywhere. `$` opens maths, `@` and `:` a mention or emoji.
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "|": "&#124;", "~": "&#126;", "$": "&#36;"}
_ENTITIES |= {"@": "&#64;", ":": "&#58;", ".": "&#46;", "{": "&#123;", "=": "&#61;", "\n": "<br>", "\t": " "}
_SPECIAL = re.compile(
    r"[\\`*\[\]#&<>|~$@\n\t]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|\{(?=[{%#:.\s])|\{(?=[^}]*=)"
)
_OPENS_A_BLOCK = re.compile(r"^(?:[-+=!?:]|[0-9]+[.)](?=\s|$))")
_SAFE_IN_CODE = re.compile(r"[\w./+=,:-]+( [\w./+=,:-]+)*")
_BADGES = {"good": "✓ {}", "bad": "**✗ {}**", "flag": "**▲ {}**", "unsure": "**{}**", "gap": "({})"}


def write(page: b.Page) -> str:
    parts = [
        f"<!-- {page.first_words} -->",
        f"# {escaped(page.title)}",
        _opening(page.byline),
        *_blocks(page.blocks, 2),
        f"<!-- {LAST_WORDS} -->",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _blocks(blocks: Iterable[b.Block], level: int) -> Iterator[str]:  # noqa: C901 (a case for each block)
    for block in blocks:
        match block:
            case b.Paragraph():
                yield _opening(block.line)
            case b.Items():
                yield "\n".join(_entry(_opening(item.line), item.blocks) for item in block.items)
            case b.Fields():
                yield _fields(block)
            case b.TableBlock():
                yield _table(block)
            case b.Section():
                yield f"{'#' * level} {_line(block.title)}"
                yield from _blocks(block.blocks, level + 1)
            case b.Box() if block.kind == "notice":
                yield "\n>\n".join(f"> {text}" for text in _blocks(block.blocks, level))
            case b.Box() | b.Fold():
                yield from _blocks(block.blocks, level)
            case b.Curve() | b.Timeline():
                pass  # its sentence or its table stands beside it
            case b.Gallery():
                yield b.Gallery.ELSEWHERE
            case b.Counters():
                yield "\n".join(f"- **{_inline(n)}** ({escaped(words)})" for n, words in block.counts)
            case _:
                assert_never(block)


def _fields(block: b.Fields) -> str:
    if block.run_in:
        return _entry(" · ".join(_labelled(label, item) for label, item in block.fields), ())
    return "\n".join(_entry(_labelled(label, item), item.blocks) for label, item in block.fields)


def _labelled(label: b.Line, item: b.Item) -> str:
    return f"**{_line(label)}**: {_line(item.line)}".rstrip()


def _entry(first: str, blocks: Sequence[b.Block]) -> str:
    lines = [f"- {first or 'Entry'}"]
    for block in blocks:
        # Not every Markdown has tables inside lists.
        inner = _as_items(block) if isinstance(block, b.TableBlock) else block
        lines += [f"    {line}" for text in _blocks([inner], 6) for line in text.split("\n")]
    return "\n".join(lines)


def _as_items(table: b.TableBlock) -> b.Items:
    def item(row: Sequence[b.Line]) -> b.Item:
        pairs = [(*head, ": ", *cell) for head, cell in zip(table.head, row, strict=True) if any(cell)]
        return b.Item([part for pair in pairs for part in (", ", *pair)][1:])

    return b.Items([item(row) for row in table.rows])


def _table(table: b.TableBlock) -> str:
    rows = [[_line(cell) for cell in row] for row in (table.head, *table.rows, *table.foot)]
    for index, row in enumerate(rows):
        row.append(_line(table.remarks.get(index - 1, ())) if index else "Note")
    kept = [i for i in range(len(rows[0])) if any(row[i] for row in rows[1:])]  # bars are not drawn
    lines = ["| " + " | ".join(row[i] for i in kept) + " |" for row in rows]
    return "\n".join([lines[0], "|" + "---|" * len(kept), *lines[1:]])


def _opening(line: b.Line) -> str:
    """Text at the start of a line, where it could open a list, a rule or an admonition."""
    return _OPENS_A_BLOCK.sub(lambda found: f"{found[0][:-1]}&#{ord(found[0][-1])};", _line(line))


def _line(line: b.Line) -> str:
    return "".join(map(_inline, line)).strip().removeprefix("<br>")


def _inline(part: b.Inline) -> str:
    match part:
        case str():
            return escaped(part)
        case b.Code():
            return f"`{part.text}`" if _SAFE_IN_CODE.fullmatch(part.text) else escaped(part.text.strip())
        case b.Strong() | b.Marked():
            return f"**{escaped(part.text)}**"
        case b.Note():
            return f"<br>{escaped(part.text)}"
        case b.Badge():
            return _BADGES.get(part.tone, "{}").format(escaped(part.text))
        case b.Link():
            return f"[{escaped(part.text)}]({quote(visible(part.url), safe='/:?#@!&+,;=%~')})"
        case b.Jump() | b.Reveal():
            return escaped(part.text)
        case b.Bar() | b.Legend():
            return ""
        case _:
            assert_never(part)


def escaped(text: str) -> str:
    return _SPECIAL.sub(lambda found: _ENTITIES.get(found[0], f"\\{found[0]}"), visible(text))
