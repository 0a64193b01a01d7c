"""Markdown as GitHub shows it: rendered to HTML that keeps its lines, so that HTML in it is read too."""

from collections.abc import Iterator
from functools import cache
from html import escape

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from fairness_card.documents import limits
from fairness_card.documents.builder import Builder
from fairness_card.documents.html import read_html
from fairness_card.documents.model import Place, Text

_NESTING = 40


def read_markdown(source: Text, out: Builder) -> None:
    if source.text.count("|") > 2 * limits.CELLS:
        raise limits.too_many_cells()
    places = [place for _, place in source.lines()]
    pieces = _rendered(_parser().parse(source.text), places)
    read_html(Text((text, places[min(line, len(places) - 1)]) for text, line in pieces), out)


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": _NESTING}).enable(["table", "strikethrough"])
    parser.inline.ruler.before("text", "line", _mark_line)
    return parser


def _mark_line(state: StateInline, silent: bool) -> bool:
    """Notes each line that begins inside a paragraph. Code spans and links would swallow its line feed."""
    done, lines = vars(state).get("counted", (0, 0))
    if not silent and state.pos > done:
        if more := state.src.count("\n", done, state.pos):
            state.push("line", "", 0).meta = {"line": lines + more}
        vars(state)["counted"] = state.pos, lines + more
    return False


def _rendered(tokens: list[Token], places: list[Place]) -> Iterator[tuple[str, int]]:
    """Pieces of HTML, each with the index of the line that it came from."""
    line = 0
    for block in tokens:
        line = block.map[0] if block.map else line
        if block.level >= _NESTING - 1:  # the parser drops what lies deeper
            raise limits.unreadable(
                "lists or quotes are nested too deeply here", "flatten them", places[line].line
            )
        if block.type == "inline":
            own = line
            for token in block.children or ():
                own = line + token.meta["line"] if token.type == "line" else own
                yield "<!---->" if token.type == "line" else _html(token), own
        else:
            for lines_on, text in enumerate(_html(block).split("\n"), block.type == "fence"):
                yield text + "\n", line + lines_on


def _html(token: Token) -> str:
    if token.type in ("text", "softbreak"):
        return escape(token.content) or " " * (token.type == "softbreak")
    if token.type in ("s_open", "s_close"):
        return "<del>" if token.type == "s_open" else "</del>"
    return str(_parser().renderer.render([token], _parser().options, {}))
