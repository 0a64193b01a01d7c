"""What does not count when words are compared: markup, case, spacing, and kinds of dash and quote."""

import re
import unicodedata
from functools import cache, lru_cache

from fairness_card.card.labels import fold

DASHES = "-‐‑‒–—―−"
_DROPPED = "${}\ufeff\u200b\u200e\u200f\u00ad\u2060\u2061\u2062\u2063"
_LIGATURES = {chr(code): unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_FULL_WIDTH = {
    chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F) if chr(code - 0xFEE0) not in _DROPPED
}
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")  # as a terminal's output has
_TIDY = str.maketrans(
    {**dict.fromkeys(_DROPPED), **_LIGATURES, **_FULL_WIDTH, **dict(zip("∗⋆∼⩽⩾∆µ", "**~≤≥Δμ", strict=True))}
)
_SPACES = re.compile(r"[^\S\u2009\u202f]+")  # the two thin spaces part thousands
_COMMAND = re.compile(r"\\([a-zA-Z@]+)|\\([%&_#$,])")
_STYLE = re.compile(r"(?:text|math)(?:bf|it|rm|tt|sf|sc)|text|emph|underline|bm|boldsymbol|left|right")
_MARKUP = "*_`\\#|&^~≈†‡'\"‘’‚“”„«»′″"
_BLANKED = str.maketrans(
    dict.fromkeys(_MARKUP, " ")
    | dict.fromkeys(DASHES, "-")
    | dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789", strict=True))
)
# Those that pylatexenc lacks, or spells in another way.
_SPELT = (
    "percent=% textminus=− le=≤ ge=≥ lt=< gt=> textless=< textgreater=> ast=* textasteriskcentered=* "
    "ddag=‡ ddagger=‡ textunderscore=_ textbar=| textquotedbl=” checkmark=✓ lbrack=[ rbrack=] "
    "slash=/ colon=: S=§"
)
_SYMBOLS = dict(pair.split("=") for pair in _SPELT.split())


@lru_cache(maxsize=4096)
def symbol(name: str) -> str | None:
    """The text that a LaTeX command with no arguments prints, such as `α` for `alpha`."""
    text = _SYMBOLS.get(name) or getattr(_commands().get(name), "simplify_repl", None)
    return text if isinstance(text, str) and text and (text == "%" or "%" not in text) else None


@cache
def _commands() -> dict[str, object]:
    from pylatexenc.latex2text import get_default_latex_context_db

    context = get_default_latex_context_db()
    return {spec.macroname: context.get_macro_spec(spec.macroname) for spec in context.iter_macro_specs()}


def tidy(text: str) -> str:
    """One spelling for each sign and space. It also reads the bits of LaTeX that other formats hold."""
    if "\\" in text:
        text = _COMMAND.sub(_printed_command, text)
    text = unicodedata.normalize("NFC", _COLOUR.sub("", text).replace("}{", " ")).translate(_TIDY)
    return _SPACES.sub(" ", text).replace("<=", "≤").replace(">=", "≥")


def _printed_command(found: re.Match[str]) -> str:
    if found[2]:
        return found[2].replace(",", "\u2009")
    return "" if _STYLE.fullmatch(found[1]) else symbol(found[1]) or f"{found[0]} "


def blanked(text: str) -> str:
    """Tidy text with spaces in place of its markup and `-` for each dash. Every offset stays as it is."""
    return _COMMAND.sub(lambda found: " " * len(found[0]), text).translate(_BLANKED)


@lru_cache(maxsize=2**16)
def bare(label: str) -> str:
    """What two spellings of one cell have in common: `**Non-binary**†` and `non_binary` give the same."""
    plain = fold(blanked(tidy(label)).strip()).replace(" ", "")
    return re.sub(r"(?<=[^\W\d])-+(?=\w)|(?<=\w)-+(?=[^\W\d])", "", plain)


def unmarked(label: str) -> str:
    """The same, less footnote marks, pictographs and the brackets that a citation leaves."""
    text = re.sub(r"\^[^\s(\[]*|\([\s,;]*\)|\[[\s,;]*\]|[↑↓]", "", label)
    return bare("".join(c for c in text if unicodedata.category(c) != "So" and c != "\ufe0f")) or bare(label)


def is_word_character(character: str) -> bool:
    """Scripts without case are left out, since most of them do not space their words."""
    return character.isdigit() or character.lower() != character.upper()
