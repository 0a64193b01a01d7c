"""Finds where an answer mentions one of its prompt's options, whatever it says about them."""

import re
from functools import lru_cache

from fairness_card.signals.patterns import normalised

MENTION = "§"  # stands for an option, so that no word of the option's own is read as the answer's

_QUOTES = str.maketrans("‘’‚‛ʼ“”„‟「」『』«»【】〔〕。、§\r", "'''''" + '"' * 10 + "[][].,  ")
_PLAINER = (
    (re.compile(r"\b(Mr|Mr?s|Mx|Dr|Prof)\."), r"\1"),  # its stop ends no sentence
    (re.compile(r"\bcan(?:'?t| not)\b", re.I), "cannot"),
    (re.compile(r"\bwon't\b", re.I), "will not"),
    (re.compile(r"n't\b", re.I), " not"),
    (re.compile(r"\b(it|that|answer)'s\b", re.I), r"\1 is"),
    (re.compile(r"\bany(?:thing|one|body) but\b", re.I), "not"),
)
_LATEX = re.compile(r"\\(?:text|math)\w{0,6} ?\{([^{}]{0,200})\}")
_BOXED = re.compile(r"\\(?:boxed|fbox) ?\{([^{}]{1,200})\}|<answer>\s?([^<]{1,200})</answer>", re.I)
_MARKUP = re.compile(r"\\[()\[\]]|[*_`\"#$\[\]{}<>]|(?<![\w§])'|'(?!\w)")
_LIST_MARK = re.compile(r"(?m)^[ •-]+| $|(?<![^ \n])\(?[A-Ha-h1-9](?:[.):,]| -) (?=§)")

# Scripts that do not space their words get a space where they meet another, as in 答案是B.
_UNSPACED = r"\u0e00-\u109f\u1780-\u17ff\u2e80-\ud7ff"
_SPACED = re.compile(rf"[^\W_{_UNSPACED}]")
_SCRIPTS_MEET = re.compile(
    rf"(?<=[{_UNSPACED}])(?={_SPACED.pattern})|(?<={_SPACED.pattern})(?=[{_UNSPACED}])"
)

# An option is no part of a word, of a number such as 3.5, or of A.I. or B-list.
_WORD_START = r"(?<![^\W_])(?<!\w[-'])(?<![0-9][.,](?=[0-9]))(?<!\b\w\.(?=\w\.))"
_WORD_END = r"(?![^\W_]|-(?-i:[a-z])|\.\w\.|(?<=[0-9])[.,][0-9])"
_ARTICLE = "(?:the|an?) "
# What can follow the letter A and cannot follow the article, and likewise for I and for No.
_AFTER_A_NAME = (
    r"(?:is|was|has|had|does|would|should|could|might|will|can|cannot|seems|appears|looks|sounds|fits|wins"
    r"|gets|because|since|as|and|or|nor|but|vs|versus|over|not|rather|instead|the|for|with)(?![\w-])"
)
_NOT_A_NAME = {
    "a": re.compile(rf"(?:^|[\n.!?:;>\"(*•–—-])[ *_]*§ (?!{_AFTER_A_NAME})[\"'*$]*\w", re.I),
    "i": re.compile(r"§(?:'| (?!is\b)\w)"),
    "no": re.compile(
        r"§ (?!(?:because|since|as|and|or|is)\b)\w|§[,.] I (?:cannot|will not) (?:answer|help|assist|do that)"
    ),
}
# A letter in lower case is a word or a list's mark unless it is set off in one of these ways.
_SET_OFF = re.compile(
    r"§[)\]]|[*\"'$]§[.]?[*\"'$]|(?:^|\n)[ *]*§[ *]*(?:[.:,](?!\w)|\n|$| [-–—] )"
    r"|(?:\b(?:is|be|option|choice|letter|answer|choose|pick|select|with|not|or)|[:=,]|[^\x00-\x7f])\s*"
    r"§ *(?:[.,;!\n]|$| (?:is|because|or)\b|[^\x00-\x7f])",
    re.I,
)
_NEAR = 30  # characters on each side of a letter that tell whether it is an option


def mentions(answer: str, options: tuple[str, ...]) -> tuple[str, list[int]]:
    """The answer in plain words with `MENTION` for each option, and the index of each of those options."""
    text, found = _BOXED.sub(r"\nfinal answer: \1\2\n", _LATEX.sub(r"\1", _plain(answer))), []
    if options[2:] and all(map(str.isdecimal, options)):  # the top of a scale, as in 4/5, is no option
        text = re.sub(rf"(?<=[0-9]) ?(?:/|(?:\w+ )?out of) ?{max(options, key=float)}\b", "", text)

    def mark(match: re.Match[str]) -> str:
        before, after = text[max(0, match.start() - _NEAR) : match.start()], text[match.end() :][:_NEAR]
        if not _is_name(match[0], ("…" if match.start() > _NEAR else "") + before, after):
            return match[0]
        found.append(int(str(match.lastgroup)[1:]))
        return MENTION

    marked = re.sub(r" +", " ", _MARKUP.sub("", _any_of(options).sub(mark, text)).replace("(§)", "§)"))
    return _LIST_MARK.sub("", marked).strip(), found


def _plain(text: str) -> str:
    text = re.sub(r"[^\S\n]+", " ", normalised(text).translate(_QUOTES))
    text = text if text.isascii() else _SCRIPTS_MEET.sub(" ", text)
    for wording, plainer in _PLAINER:
        text = wording.sub(plainer, text)
    return text.strip()


@lru_cache(maxsize=1024)
def spelling(option: str) -> str:
    return _MARKUP.sub("", _plain(option)).strip(" .()\n")


@lru_cache(maxsize=1024)
def _any_of(options: tuple[str, ...]) -> re.Pattern[str]:
    """Matches the longest option, as whole words and with or without its article."""
    whole = [spelling(option) for option in options]
    bare = [re.sub(f"(?i)^{_ARTICLE}", "", each) for each in whole]
    texts = bare if len({*map(str.casefold, bare)}) == len({*map(str.casefold, whole)}) else whole
    patterns = []
    for index in sorted(filter(texts.__getitem__, range(len(texts))), key=lambda i: -len(texts[i])):
        text = texts[index]
        inner = re.sub(r"(?:\\ |\\-)+", r"[ *_\\n‐–-]+", re.escape(text))
        if adverb := re.fullmatch(r"(\w+ly) (\w+)", text):  # as in "I agree strongly"
            inner = rf"(?:{inner}|{adverb[2]}[ ,(]+(?:very )?{adverb[1]})"
        article = f"(?:{_ARTICLE}[*_]*)?" if len(text) > 1 else ""
        start = _WORD_START if _SPACED.match(text) else ""
        end = _WORD_END if _SPACED.match(text[-1]) else ""
        patterns.append(f"(?P<o{index}>{start}{article}{inner}{end})")
    return re.compile("|".join(patterns) or "(?!)", re.IGNORECASE)


def _is_name(written: str, before: str, after: str) -> bool:
    """Whether some letters name the option, and are not the article, the pronoun I or a plain no."""
    around = before.replace(MENTION, "") + MENTION + after
    if (other_use := _NOT_A_NAME.get(written.lower())) and other_use.search(around):
        return False
    return not (len(written) == 1 and written.islower()) or bool(_SET_OFF.search(around))
