"""LaTeX's sections, floats and tables, from the tokens that `tex.py` leaves."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

from pylatexenc.latex2text import LatexNodes2Text

from fairness_card.documents import latex_commands as known
from fairness_card.documents import limits
from fairness_card.documents.builder import Builder
from fairness_card.documents.markup import symbol
from fairness_card.documents.model import Place, PrintedTable, Span, Text
from fairness_card.documents.tex import Expander, Include, Token, never_ends

_LENGTH = r"=?-?[0-9.]*(?:pt|em|ex|cm|mm|in|mu)?"
_SCRIPTS = {"^": "^", "\\textsuperscript": "^", "\\tnote": "^", "_": "_", "\\textsubscript": "_"}
_ABSTRACT = max(known.SECTIONS.values()) + 1  # as a level, so that any heading ends it
_HEADER_ROWS = 3
_CAPTIONS = 16  # that one table can have


@dataclass
class _Environment:
    name: str
    first_table: int
    depth: int  # of its groups; in a table, `&` and `\\` inside further braces belong to one cell
    captions: list[tuple[Span | None, list[str]]] = field(default_factory=list)  # each with its labels


def read_latex(source: Text, include: Include, out: Builder) -> None:
    _Reader(include, out).read(source)


class _Reader:
    def __init__(self, include: Include, out: Builder) -> None:
        self.out = out
        self._structure: dict[str, Callable[[Token], None]] = {
            **dict.fromkeys(known.SECTIONS, self._section),
            **dict.fromkeys(known.BREAKS, lambda _: self._end_paragraph()),
            **dict.fromkeys(_SCRIPTS, self._script),
            **dict.fromkeys(("$", "\\(", "\\)", "\\[", "\\]"), self._math),
            **dict.fromkeys(
                ("\\footnote", "\\footnotetext", "\\tablefootnote", "\\thanks", "\\title", "\\abstract"),
                self._aside,
            ),
            **dict.fromkeys(("\\caption", "\\captionof", "\\subcaption", "\\tbl"), self._caption),
            **dict.fromkeys(("\\\\", "\\tabularnewline", "\\cr", "&"), self._next_cell),
            **dict.fromkeys(("\\midrule", "\\hline"), self._rule),
            **dict.fromkeys(("\\multicolumn", "\\multirow", "\\multirowcell"), self._spanning),
            **dict.fromkeys(("\\frac", "\\dfrac", "\\tfrac", "\\nicefrac"), self._fraction),
            **dict.fromkeys(("\\subfloat", "\\subcaptionbox"), self._subtable),
            "\\xspace": lambda token: self._write(" " * self.tex.peek().text[:1].isalnum(), token.place),
            "\\documentclass": self._preamble,
            "\\begin": self._begin,
            "\\end": self._end,
            "\\label": self._label,
        }
        own = (
            f"\\{end} {name}" for end in ("begin", "end") for name in (*known.TABULARS, "abstract", "table")
        )
        self.tex = Expander(
            lambda *at: (text := include(*at)) and known.in_plain_latex(text), [*self._structure, *own]
        )
        self._open: list[_Environment] = []
        self._asides: list[Token] = []  # footnotes and the like, which wait for the end of their paragraph
        self._is_preamble = self._is_math = False
        self._in_pictures = 0

    def read(self, source: Text) -> None:
        self.tex.open_file(known.in_plain_latex(source))
        for _ in range(2):  # the second time for the asides of the last paragraph
            for token in self.tex:
                self._token(token)
            self._end_paragraph()
        if self.out.open_tables or self._in_pictures or self._is_preamble:
            lacking = "\\begin{document}" if self._is_preamble else f"\\end{{{self._open[-1].name}}}"
            raise limits.unreadable(
                f"the paper lacks its {lacking}", "check that the file is whole, and compiles"
            )

    def _token(self, token: Token) -> None:
        name = token.text
        if token.action:
            token.action()
        elif token.is_text or name in "*()[]":
            self._write(name, token.place)
        elif name == " ":
            # In a formula, a space does not part a sign from its number.
            self._write("" if self._is_math and self.out.last in "-+−" else " ", token.place)
        elif name in self._structure:
            self._structure[name](token)
        elif name in known.SPACES or name in known.COMMANDS:
            self._write(" " if name in known.SPACES else "", token.place)
            self.tex.push(
                *self._arguments(known.SPACES.get(name) or known.COMMANDS.get(name, ""), token.place)
            )
        elif name in known.ACCENTS:
            self._write(_accented(name, self.tex.name_in(self.tex.argument())), token.place)
        elif text := "\u2009" if name == "\\," else name[1:] if name[1:] in "%&#_$" else symbol(name[1:]):
            self._write(text, token.place)
        elif name[1:2].isalpha():
            self._unknown(token)

    def _write(self, text: str, place: Place) -> None:
        if not (self._is_preamble or self._in_pictures):
            self.out.write(text, place)

    def _arguments(self, signature: str, place: Place) -> list[Token]:
        """Reads the arguments of a signature, and gives those that are kept."""
        kept: list[Token] = []
        for letter in signature:
            if letter == "s":
                self.tex.take("*")
            elif letter in "op":
                self.tex.optional(*("[]" if letter == "o" else "()"))
            elif letter == "n":
                self.tex.take_text(_LENGTH)
            elif (argument := self.tex.argument()) and letter == "k":
                kept += _group(argument, place)
        return kept

    def _unknown(self, token: Token) -> None:
        """Its arguments are text. With no number in them it may stand for one, so its name is kept."""
        parts: list[Token] = []
        if self.tex.peek().means("["):
            option = self.tex.optional() or []
            parts = (
                []
                if self.tex.peek().means("{")
                else [Token("[", token.place), *option, Token("]", token.place)]
            )
        while self.tex.peek().means("{"):
            argument = self.tex.argument()
            parts += [Token(" ", token.place)] if parts else []
            parts += _group(argument, token.place) if self.out.open_tables and argument else argument
        may_hold_number = any(re.search("[0-9]", part.text) or part.text in self.tex.macros for part in parts)
        self._write("" if may_hold_number else f"{token.text} ", token.place)
        self.tex.push(*parts)

    def _then(self, tokens: list[Token], place: Place, action: Callable[[], None]) -> None:
        self.tex.push(*tokens, Token("", place, action=action))

    def _end_paragraph(self) -> None:
        self.out.end_paragraph()
        self._is_math = False
        if self._asides and not (self.out.open_tables or self._is_preamble):
            asides, self._asides = self._asides, []
            self.tex.push(*asides)

    def _math(self, token: Token) -> None:
        self._is_math = not self._is_math if token.text == "$" else token.text in ("\\(", "\\[")

    def _script(self, token: Token) -> None:
        self._write(_SCRIPTS[token.text], token.place)
        if self.tex.peek().means("{"):
            self.tex.push(*self._arguments("k", token.place), Token(" ", token.place))

    def _fraction(self, token: Token) -> None:
        above, below = (self._arguments("k", token.place) for _ in range(2))
        self._write(" " if self.out.last.isdigit() else "", token.place)
        self.tex.push(*above, Token("/", token.place, is_text=True), *below)

    def _section(self, token: Token) -> None:
        self._heading(known.SECTIONS[token.text], self._arguments("sok", token.place), token.place)

    def _heading(self, level: int, title: list[Token], place: Place) -> None:
        def start() -> None:
            self.out.end_paragraph()
            offset = self.out.size
            self._then(title, place, lambda: self.out.heading(level, offset))

        self._then([], place, start)
        self._end_paragraph()  # which puts the waiting asides before the heading

    def _aside(self, token: Token) -> None:
        text, end = self._arguments("ok", token.place), Token("\\par", token.place)
        if token.text == "\\abstract":
            text = _environment("abstract", text, token.place)
        self._asides += [*text, end]

    def _preamble(self, token: Token) -> None:
        self._arguments("od", token.place)
        self._is_preamble = True

    def _begin(self, token: Token) -> None:
        name = self.tex.name_in(self.tex.argument())
        if name == "document":
            self._is_preamble = False
            return self._end_paragraph()
        self._open.append(_Environment(name, len(self.out.tables), self.tex.depth + 1))
        self._in_pictures += name == "tikzpicture"
        if macro := self.tex.macros.get(f"\\begin {name}"):
            self.tex.call(macro, token.place)
        else:
            self._arguments(known.TABULARS.get(name) or known.ENVIRONMENTS.get(name, "o"), token.place)
        self.tex.push(Token("{", token.place))
        if name in known.TABULARS:
            self.out.open_table(keeps_covered_cells=True)
            self.out.open_cell()
        elif name == "abstract":
            self._heading(_ABSTRACT, [Token("Abstract", token.place, is_text=True)], token.place)
        return None

    def _end(self, token: Token) -> None:
        name = self.tex.name_in(self.tex.argument())
        if name == "document":
            return self.tex.end_file()
        self._then([Token("}", token.place)], token.place, lambda: self._close(name, token.place))
        if macro := self.tex.macros.get(f"\\end {name}"):
            self.tex.call(macro, token.place)
        return None

    def _close(self, name: str, place: Place) -> None:
        if not self._open or self._open[-1].name != name:
            if self.out.open_tables or name in known.TABULARS:
                raise never_ends(f"this \\end{{{name}}} does not close what is open here", place)
            return
        environment = self._open.pop()
        self._in_pictures -= name == "tikzpicture"
        if name in known.TABULARS:
            self.out.close_table()
        elif name == "abstract":
            self._heading(_ABSTRACT, [], place)
        tables = self.out.tables[environment.first_table :] if environment.captions else []
        if tables:
            _name_tables(tables, environment.captions)
        elif self._open and not name.startswith(("figure", "table", "subfigure")):
            self._open[-1].captions += environment.captions[:_CAPTIONS]

    def _caption(self, token: Token) -> None:
        text = self._arguments("sdok" if token.text == "\\captionof" else "sok", token.place)
        self.out.end_paragraph()
        captions, start = self._open[-1].captions if self._open else [], self.out.size
        captions.append((None, []))
        index = len(captions) - 1

        def finish() -> None:
            captions[index] = Span(start, self.out.size), captions[index][1]
            self.out.end_paragraph()

        self._then(text, token.place, finish)

    def _subtable(self, token: Token) -> None:
        given = (
            [self.tex.optional() for _ in range(2)] if token.text == "\\subfloat" else [self.tex.argument()]
        )
        caption = [Token("\\caption", token.place), *_group(given[-1] or given[0] or [], token.place)]
        self.tex.push(
            *_environment("subfloat", [*caption, *self._arguments("ook", token.place)], token.place)
        )

    def _label(self, _: Token) -> None:
        label = self.tex.name_in(self.tex.argument())
        if self._open:
            captions = self._open[-1].captions
            captions += [] if captions else [(None, [])]
            captions[-1][1].append(label)

    def _is_between_cells(self) -> bool:
        return (
            bool(self._open)
            and self._open[-1].name in known.TABULARS
            and self._open[-1].depth == self.tex.depth
        )

    def _next_cell(self, token: Token) -> None:
        self._arguments("" if token.text == "&" else "so", token.place)
        if not self._is_between_cells():
            return self._write(" ", token.place)
        if token.text != "&":
            self.out.end_row()
        return self.out.open_cell()

    def _rule(self, token: Token) -> None:
        """Under a first row with a spanning cell, the header runs down to the first rule."""
        self._arguments("o" if token.text == "\\midrule" else "", token.place)
        for table in self.out.open_tables[-1:]:
            rows = len(table.rows) - 1
            table.rules.append(rows)
            if rows and not table.head:
                has_span = any(columns > 1 for _, columns, _ in table.rows[0])
                table.head = rows if has_span and rows <= _HEADER_ROWS else 1

    def _spanning(self, token: Token) -> None:
        self.tex.optional()
        count = re.match("-?[0-9]{1,4}", self.tex.name_in(self.tex.argument()))
        text = self._arguments(
            {"\\multicolumn": "dk", "\\multirow": "odok"}.get(token.text, "ook"), token.place
        )
        if self.out.open_tables and count and (size := int(count[0])):
            table = self.out.open_tables[-1]
            columns, rows = table.spans
            table.spans = (abs(size), rows) if token.text == "\\multicolumn" else (columns, size)
        self.tex.push(*text)


def _group(tokens: list[Token], place: Place) -> list[Token]:
    return [Token("{", place), *tokens, Token("}", place)]


def _environment(name: str, tokens: list[Token], place: Place) -> list[Token]:
    named = _group([Token(name, place, is_text=True)], place)
    return [Token("\\begin", place), *named, *tokens, Token("\\end", place), *named]


def _name_tables(tables: list[PrintedTable], captions: list[tuple[Span | None, list[str]]]) -> None:
    """As many captions as tables are paired in their order. Otherwise each names them all."""
    written = [caption for caption in captions if caption[0]]
    for index, table in enumerate(tables):
        for span, labels in [written[index]] if len(written) == len(tables) > 1 else captions[:_CAPTIONS]:
            table.captions += [span] if span else []
            table.labels += labels[:_CAPTIONS]


@lru_cache(maxsize=1024)
def _accented(accent: str, letter: str) -> str:
    is_letter = re.fullmatch(r"[a-zA-Z]|\\[ij]", letter)
    return str(LatexNodes2Text().latex_to_text(f"{accent}{{{letter}}}")) if is_letter else letter
