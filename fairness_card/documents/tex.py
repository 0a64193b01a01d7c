"""TeX's own part of reading LaTeX: tokens, simple macros, conditions and included files. Nothing is run."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

from fairness_card.documents import limits
from fairness_card.documents.model import Place, Text
from fairness_card.findings import ProblemError

_TOKEN = re.compile(
    r"""\\begin\s*\{(?P<block>verbatim|Verbatim|lstlisting|minted|comment|filecontents)\*?\}
            (?P<content>.*?)(?:\\end\s*\{(?P=block)\*?\}|\Z)
      | \\(?:verb\*?|lstinline)(?P<mark>[^\sa-zA-Z{\[])(?P<verbatim>[^\n]{0,500}?)(?P=mark)
      | (?P<link>\\(?:url|href))\s*\{(?P<address>[^{}\n]{0,2000})\}
      | (?P<command>\\[a-zA-Z@]{1,200})[ \t]*(?:\n[ \t]*+(?!\n))?
      | (?P<comment>%[^\n]*(?:\n[ \t]*+(?!\n))?)
      | (?P<paragraph>\n(?:[ \t]*+\n)++)
      | (?P<space>[ \t]++|\n)
      | \\.? | \#[1-9#]? | [{}$&~^_*()\[\]] | (?P<text>[^\\%\s{}$&~^_*()\[\]\#]{1,1000}+|.)""",
    re.VERBOSE | re.DOTALL,
)
_NEW_COMMAND = {
    "\\newcommand",
    "\\renewcommand",
    "\\providecommand",
    "\\DeclareRobustCommand",
    "\\newrobustcmd",
}
_DEF = {"\\def", "\\edef", "\\gdef", "\\xdef"}
_OPENS, _CLOSES = ("{", "\\begingroup", "\\bgroup"), ("}", "\\endgroup", "\\egroup")
_END_OF_FILE = "\\end of file"

Include = Callable[[str, Place, list[str]], Text | None]


class Token(NamedTuple):
    text: str  # a command has its backslash
    place: Place
    is_text: bool = False  # so it prints as it stands
    action: Callable[[], None] | None = None  # what the reader does when it comes to this token

    def means(self, *texts: str) -> bool:
        return not self.is_text and self.text in texts


class Macro(NamedTuple):
    body: list[Token]
    arguments: int = 0
    default: list[Token] | None = None  # of the first argument, which is then optional


def _tokens_of(source: Text) -> Iterator[Token]:
    for found in _TOKEN.finditer(source.text):
        place = source.place(found.start())
        if found["block"]:
            shown = "" if found["block"] in ("comment", "filecontents") else found["content"]
            for line in re.finditer(r"[^\n]+\n?", shown):
                yield Token(line[0], source.place(found.start("content") + line.start()), is_text=True)
        elif found["link"] or found["mark"]:
            shown = "" if found["link"] == "\\href" else found["verbatim"] or found["address"] or ""
            yield Token(shown, place, is_text=True)
        elif found["text"]:
            yield Token(_with_ligatures(found[0]), place, is_text=True)
        elif not found["comment"]:
            yield Token(
                "\\par" if found["paragraph"] else " " if found["space"] else found["command"] or found[0],
                place,
            )


def _with_ligatures(text: str) -> str:
    return text.replace("---", "—").replace("--", "–")


class Expander:
    """Gives the tokens that are left once macros are expanded, each at the place of its macro's use."""

    def __init__(self, include: Include, reserved: Collection[str]) -> None:
        """`include` opens a file, given those that are open. `reserved` commands cannot be redefined."""
        self.macros: dict[str, Macro | None] = {}
        self.reserved = {*reserved}
        self._include = include
        self._stack: list[Token] = []  # the next token is the last
        self._groups: list[dict[str, Macro | None]] = []  # for each, the definitions that its end restores
        self._flags: dict[str, bool] = {"\\iftrue": True, "\\iffalse": False}
        self._conditions: list[bool | None] = []  # None for one that cannot be decided, of which all is read
        self._files: list[str] = []
        self._made, self._is_global = 0, False
        self._place = Place("")
        self._primitives: dict[str, Callable[[Token], None]] = {
            **dict.fromkeys(_NEW_COMMAND, self._new_command),
            **dict.fromkeys(_DEF, self._def),
            **dict.fromkeys(("\\newenvironment", "\\renewenvironment"), self._new_environment),
            **dict.fromkeys(("\\@namedef", "\\csdef", "\\csgdef"), self._name_def),
            **dict.fromkeys(("\\@nameuse", "\\csuse", "\\csname"), self._name_use),
            **dict.fromkeys(("\\input", "\\include", "\\subfile", "\\import", "\\subimport"), self._input),
            "\\let": self._let,
            "\\newif": self._new_if,
            **dict.fromkeys(("\\global", "\\else", "\\fi", "\\endinput", _END_OF_FILE), self._switch),
        }

    @property
    def depth(self) -> int:
        return len(self._groups)

    def open_file(self, source: Text) -> None:
        if source.text:
            self._files.append(source.place(0).file)
            self._stack += [Token(_END_OF_FILE, source.place(0)), *reversed(list(_tokens_of(source)))]

    def end_file(self) -> None:
        while self._stack and not self._stack[-1].means(_END_OF_FILE):
            self._stack.pop()

    def __iter__(self) -> Iterator[Token]:
        while self._stack:
            token = self._stack.pop()
            self._place = token.place
            if token.is_text or not self._expand(token):
                yield token

    def _expand(self, token: Token) -> bool:
        """Does what TeX itself does with a token, and says whether that is all."""
        name = token.text
        if macro := self.macros.get(name):
            self.call(macro, token.place)
        elif name in self._primitives:
            self._primitives[name](token)
        elif name in _OPENS:
            self._groups.append({})
        elif name in _CLOSES:
            self.macros |= self._groups.pop() if self._groups else {}
        elif self._is_condition(token, self.peek()):
            self._condition(token)
        elif (flag := re.fullmatch(r"\\(.+)(true|false)", name)) and f"\\if{flag[1]}" in self._flags:
            self._flags[f"\\if{flag[1]}"] = flag[2] == "true"
        else:
            return False
        return True

    def _switch(self, token: Token) -> None:
        if token.text == "\\global":
            self._is_global = True
        elif token.text == "\\else" and self._conditions[-1:] == [True]:
            self._skip_branch(may_resume=False)
        elif token.text == "\\fi":
            del self._conditions[-1:]
        elif token.text == "\\endinput":
            self.end_file()
        elif token.text == _END_OF_FILE:
            self._files.pop()

    def push(self, *tokens: Token) -> None:
        """Puts tokens in front of those still to be read."""
        self._spend(len(tokens) + 1)
        self._stack += reversed(tokens)

    def _spend(self, tokens: int) -> None:
        self._made += tokens
        if self._made > limits.EXPANDED_TOKENS:
            what = f"has macros that expand to more than {limits.EXPANDED_TOKENS:,} tokens, at {self._place}"
            raise limits.too_large(what, "look for a macro that calls itself")

    def peek(self) -> Token:
        return self._stack[-1] if self._stack else Token(_END_OF_FILE, self._place)

    def take(self, text: str) -> bool:
        """Reads the next token that is no space if it is `text`, and otherwise nothing."""
        index = len(self._stack) - 1
        while index > max(len(self._stack) - 9, 0) and self._stack[index].means(" "):
            index -= 1
        if is_there := index >= 0 and self._stack[index].means(text):
            del self._stack[index:]
        return is_there

    def take_text(self, pattern: str) -> str:
        """Reads the start of the next word, as far as it matches."""
        word = self.peek()
        if not (found := re.match(pattern, word.text) if word.is_text else None):
            return ""
        self._spend(len(word.text) // 64)
        self._stack[-1:] = [word._replace(text=word.text[found.end() :])] if word.text[found.end() :] else []
        return found[0]

    def argument(self) -> list[Token]:
        """A group without its braces, or else one command or character."""
        while self.peek().means(" "):
            self._stack.pop()
        if self.take("{"):
            return self._until("}")
        token = self.peek()
        if token.is_text and token.text:
            return [token._replace(text=self.take_text("(?s)."))]
        return [] if token.means(_END_OF_FILE, "}") or token.action else [self._stack.pop()]

    def optional(self, opening: str = "[", closing: str = "]") -> list[Token] | None:
        return self._until(closing) if self.take(opening) else None

    def _until(self, closing: str) -> list[Token]:
        found: list[Token] = []
        depth, start = 0, self._place
        while not self.peek().means(_END_OF_FILE):
            token = self._stack.pop()
            if depth == 0 and token.means(closing):
                return found
            depth += token.means("{") - token.means("}")
            found.append(token)
        raise never_ends(f"an argument here lacks its closing {closing}", start)

    def name_in(self, tokens: list[Token]) -> str:
        """The text of a label or of a file's name, with the macros in it that take no arguments."""
        parts = [part for token in tokens for part in self._plain_body(token)]
        self._spend(len(parts) + sum(len(part.text) for part in parts) // 64)
        return (
            "".join(part.text for part in parts if not part.means("{", "}", "\\detokenize"))
            .strip()
            .replace("–", "--")
        )

    def _plain_body(self, token: Token) -> list[Token]:
        macro = None if token.is_text else self.macros.get(token.text)
        if macro is None or macro.arguments:
            return [token]
        self._spend(len(macro.body))
        return macro.body

    def call(self, macro: Macro, place: Place) -> None:
        first = [] if macro.default is None else [self.optional()]
        given = [
            [token._replace(place=place) for token in macro.default or ()] if each is None else each
            for each in [*first, *(self.argument() for _ in range(macro.arguments - len(first)))]
        ]
        made: list[Token] = []
        for token in macro.body:
            if not token.is_text and token.text[:1] == "#" and token.text[1:].isdigit():
                # One beyond its arguments belongs to a definition inside it, and was written as `##1`.
                made += given[int(token.text[1]) - 1] if int(token.text[1]) <= len(given) else [token]
            elif not token.means("##"):
                made.append(Token(token.text, place, token.is_text))
            if len(made) > limits.EXPANDED_TOKENS:
                break
        self.push(*made)

    def _define(self, name: str, macro: Macro | None) -> None:
        """A macro with a condition on its arguments, as those that shade a cell have, stays unknown."""
        decides = macro and any(
            not t.is_text
            and t.text.lower().startswith("\\if")
            and t.text not in (*self._flags, "\\iff", "\\ifmmode")
            for t in macro.body
        )
        if name not in self.reserved and name.startswith("\\") and name not in self._primitives:
            if self._groups and not self._is_global:
                self._groups[-1].setdefault(name, self.macros.get(name))
            self.macros[name] = None if decides else macro
        self._is_global = False

    def _defined_name(self) -> str:
        name = "".join(token.text for token in self.argument()).strip()
        return "\\" + self.name_in(self._until("\\endcsname")) if name == "\\csname" else name

    def _signature(self) -> tuple[int, list[Token] | None]:
        count = self.name_in(self.optional() or [])
        return int(count) if re.fullmatch("[0-9]", count) else 0, self.optional()

    def _new_command(self, token: Token) -> None:
        self.take("*")
        name, signature = self._defined_name(), self._signature()
        macro = Macro(self.argument(), *signature)
        if token.text != "\\providecommand" or not self.macros.get(name):
            self._define(name, macro)

    def _new_environment(self, _: Token) -> None:
        self.take("*")
        name, signature = self.name_in(self.argument()), self._signature()
        self._define(f"\\begin {name}", Macro(self.argument(), *signature))
        self._define(f"\\end {name}", Macro(self.argument()))

    def _def(self, token: Token) -> None:
        name, parameters = self._defined_name(), [each.text for each in self._until("{") if each.text != " "]
        body, is_simple = self._until("}"), all(re.fullmatch("#[1-9]", each) for each in parameters)
        if token.text in ("\\edef", "\\xdef"):
            body = [part for each in body for part in self._plain_body(each)]
        self._is_global |= token.text in ("\\gdef", "\\xdef")
        self._define(name, Macro(body, len(parameters)) if is_simple else None)

    def _name_def(self, _: Token) -> None:
        self._define("\\" + self.name_in(self.argument()), Macro(self.argument()))

    def _name_use(self, token: Token) -> None:
        name = self.name_in(self._until("\\endcsname") if token.text == "\\csname" else self.argument())
        self.push(
            Token(f"\\{name}", token.place)
            if self.macros.get(f"\\{name}")
            else Token("??", token.place, True)
        )

    def _let(self, _: Token) -> None:
        name = self._defined_name()
        self.take_text("=")
        meaning = self.argument()[:1]
        if meaning and meaning[0].text in self._flags:
            self._flags[name] = self._flags[meaning[0].text]
        elif meaning and not meaning[0].means(name):
            known = self.macros.get(meaning[0].text)
            # Were the other command then redefined by way of this one, the two would call each other.
            self.reserved.update([] if known or meaning[0].is_text else [meaning[0].text])
            self._define(name, known or Macro(meaning))

    def _new_if(self, _: Token) -> None:
        self._flags[self._defined_name()] = False

    def _is_condition(self, token: Token, following: Token) -> bool:
        """Commands such as `\\ifthenelse` take their branches as arguments, and have no `\\fi`."""
        is_named_so = token.text.startswith("\\if") and token.text != "\\iff" and not token.is_text
        return is_named_so and (token.text in (*self._flags, "\\ifmmode") or not following.means("{"))

    def _condition(self, token: Token) -> None:
        holds = self._flags.get(token.text, False if token.text == "\\ifmmode" else None)
        if token.text == "\\ifdefined":
            holds = bool(self.macros.get(self._defined_name()))
        elif token.text == "\\ifx":
            self.argument()
            self.argument()
        elif token.text == "\\if" and self.take_text("0$"):  # a usual way to comment text out
            holds = False
        self._conditions.append(holds)
        if holds is False:
            self._skip_branch(may_resume=True)

    def _skip_branch(self, *, may_resume: bool) -> None:
        depth, start = 0, self._place
        while not self.peek().means(_END_OF_FILE):
            token = self._stack.pop()
            if depth == 0 and token.means("\\fi"):
                self._conditions.pop()
                return
            if depth == 0 and may_resume and token.means("\\else"):
                return
            if token.means("\\newif"):
                self.argument()
            depth += self._is_condition(token, self.peek()) - token.means("\\fi")
        raise never_ends("a condition here lacks its \\fi", start)

    def _input(self, token: Token) -> None:
        folder = self.name_in(self.argument()).rstrip("/") + "/" if token.text.endswith("import") else ""
        is_braced = self.take("{")
        words = self._until("}") if is_braced else []
        while not is_braced and (self.peek().is_text or self.peek().means("_")):  # as in `\input name`
            words.append(self._stack.pop())
        if source := self._include(folder + self.name_in(words).strip('"'), token.place, self._files):
            self.open_file(source)


def never_ends(message: str, place: Place) -> ProblemError:
    error = limits.unreadable(message, "check that the paper compiles", place.line)
    error.problem = replace(error.problem, file=place.file)
    return error
