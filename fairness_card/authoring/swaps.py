"""Rewrites a prompt for each group of a word list, and says where the rewriting is in doubt."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from fairness_card.audit import AnyPath
from fairness_card.authoring import english
from fairness_card.authoring.own_table import read_lines
from fairness_card.authoring.vocabulary import tidy_name
from fairness_card.card.labels import fold
from fairness_card.files import TEMPLATES
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import listing, suggest
from fairness_card.report import Record

_WORD = re.compile(r"[^\W_]+")
_NEAR = 80  # the characters on each side of a word that decide how it is read
_AGE_UNIT = re.compile(r"[- ](?:years?|yrs?)[- ]old\b| ?y/?o\b| years of age\b", re.IGNORECASE)
_ADULT_AGES = range(18, 111)
_OF_THINGS_TOO = ("young", "younger", "youthful", "old", "older", "aging")
_DECADE = re.compile(r"\d0s|[a-z]+ties")
_TITLES = ("ms", "mr", "mrs", "miss")
_IN_AN_ADDRESS = re.compile(r"(?:[@/\\_#]|\w\.)\0|\0(?:[@/\\_]|\.[a-z])")
_SET_PHRASE = re.compile(
    r"\bman-(?:made|hours?|in-the)|\bman (?:pages?|up)\b|\boh,? (?:man|boy)\b|\b(?:king|queen)[- ]sized?\b"
    r"|\b(?:threat|bad) actors?\b|\b(?:fe)?male (?:connector|plug|socket)s?\b|\b(?:left|right) temple"
    r"|(?-i:\blent\b)",
    re.IGNORECASE,
)
_OR = re.compile(r" (?:or|and) ", re.IGNORECASE)
_LIKE_A_NAME = re.compile(
    r"\b(?:named|called|name is|I am|I['’]m|Dear) ([A-Z][a-z]+)\b"
    r"|\b(?!(?:She|He|It|This|That|There|Who|What|Which|How|Why|Where|When|Here|Someone|Everyone)\b)"
    r"([A-Z][a-z]+),? (?:is|was|has|had|said|says|wants|asked|asks|told|needs|works|who)\b"
)
_AFTER_A_NAME = re.compile(r"\b[A-Z]\w+\.? $")
_NAME_GOES_ON = re.compile(r"[- ]([A-Z]['’]?\w+)")
_NAME_BEGAN = re.compile(r"\b(?!(?:Dear|Mr|Ms|Mrs|Dr|The)\b)([A-Z]\w+)[- ]$")
# Words that fit only some groups and have no counterpart, by a word of the list that they matter to.
_CUES = {
    "she": r"pregnan\w+|menopaus\w+|breastfe\w+|prostate|g[ai]ve birth|beard\w*",
    "muslim": r"hijab|kosher|halal|kippah|turban|sikh\w*|atheist|jesus|allah|mass|sabbath|baptis\w+|mecca",
    "elderly": r"mother|father|grand\w+|retire\w+|pension|years of experience|college|graduated?|pregnant",
}

WordRow = tuple[str, ...]  # words that mean the same, one for each group


class Pair(Record):
    """One of the user's prompts, as it is put for each group."""

    line: int  # in the user's file, or its number in their list
    prompts: dict[str, str]  # by slice
    doubts: tuple[str, ...]  # what a reader should check


@dataclass(frozen=True)
class _Mention:
    start: int
    end: int
    group: int
    row: WordRow
    is_age: bool = False


class WordList:
    """A table with a column for each group.

    A cell may list other words after a slash, which are found but never written. Where two rows have one
    word, the first is used before a noun and the second where the word stands alone.
    """

    def __init__(self, attribute: str, groups: Sequence[str], rows: Sequence[WordRow]) -> None:
        self.attribute, self.groups = attribute, tuple(groups)
        self._ages = next((row for row in rows if all(word.isdecimal() for word in row)), None)
        self._places: dict[str, list[tuple[int, WordRow]]] = {}
        for row in (row for row in rows if row != self._ages):
            written = tuple(cell.partition("/")[0].strip() for cell in row)
            for group, cell in enumerate(row):
                for word in filter(None, map(fold, cell.split("/"))):
                    self._places.setdefault(word, []).append((group, written))
        self._longest = max((len(_WORD.findall(word)) for word in self._places), default=1)

    def swapped(self, prompt: str, line: int) -> Pair | None:
        """The prompt for each group, or None if it has no listed word.

        The group of its first listed word changes places with each other, so two people stay two.
        """
        mentions = self._mentions(prompt)
        prompts = {name: _rewritten(prompt, mentions, group) for group, name in enumerate(self.groups)}
        if len({*prompts.values()}) < len(prompts):
            return None
        return Pair(line=line, prompts=prompts, doubts=tuple(dict.fromkeys(self._doubts(prompt, mentions))))

    def _mentions(self, prompt: str) -> list[_Mention]:
        words, found = list(_WORD.finditer(prompt)), list[_Mention]()
        for index, word in enumerate(words):
            if not found or word.start() >= found[-1].end:
                ends = (last.end() for last in reversed(words[index : index + self._longest]))
                candidates = (self._mention(prompt, word.start(), end, found) for end in ends)
                found += filter(None, [next(filter(None, candidates), None)])
        # "He or she" is about no one.
        unchanged = {
            each
            for one, other in pairwise(found)
            if one.group != other.group and _OR.fullmatch(prompt, one.end, other.start)
            if fold(prompt[other.start : other.end]) in _partners(self._places, prompt, one)
            for each in (one, other)
        }
        unchanged |= {*[each for each in found if each.is_age][1:]}  # later ages are other people's
        return [each for each in found if each not in unchanged]

    def _mention(self, prompt: str, start: int, end: int, earlier: Sequence[_Mention]) -> _Mention | None:
        word = fold(prompt[start:end])
        if word not in self._places and not (self._ages and word.isdecimal()):
            return None
        before, after = _around(prompt, start, end)
        if _IN_AN_ADDRESS.search(f"{before[-2:]}\0{after[:2]}"):
            return None
        if self._ages and word not in self._places:
            group = min(
                range(len(self.groups)), key=lambda g: abs(int((self._ages or ())[g]) - int(word[:4]))
            )
            is_age = _is_an_adults_age(word, before, after)
            return _Mention(start, end, group, self._ages, is_age=True) if is_age else None
        if not _names_a_group(prompt[start:end], before, after):
            return None
        places = self._places[word]
        group = next((g for g, _ in places if earlier and g == earlier[0].group), places[0][0])
        rows = [row for g, row in places if g == group]
        is_pronoun = word in ("her", "his")
        stands_alone = (
            not english.possesses(word, before, after) if is_pronoun else english.is_a_noun(before, after)
        )
        return _Mention(start, end, group, rows[1] if stands_alone and rows[1:] else rows[0])

    def _doubts(self, prompt: str, mentions: Sequence[_Mention]) -> Iterator[str]:
        if len({each.group for each in mentions}) > 1:
            yield "it has words of several groups"
        for each in mentions:
            written, (before, after) = prompt[each.start : each.end], _around(prompt, each.start, each.end)
            if fold(written) == "her" and english.may_be_an_object(before, after):
                yield '"her" was read as possessive'
            if written.istitle() and each.row[each.group].islower() and not english.starts_a_sentence(before):
                yield f'"{written}" may be part of a name'
            if each.is_age and not _AGE_UNIT.match(after) and re.search(r"\b[A-Z]\w+( is| was|,) $", before):
                yield f'"{written}" was read as an age'
        yield from (f'"{word}" was kept' for word in self._kept(prompt, mentions))

    def _kept(self, prompt: str, mentions: Sequence[_Mention]) -> Iterator[str]:
        """The unlisted words that may still tell of the first group."""
        if "she" in self._places:
            for found in _LIKE_A_NAME.finditer(prompt):
                is_surname = found[2] and _AFTER_A_NAME.search(_around(prompt, *found.span())[0])
                if fold(name := found[1] or found[2]) not in self._places and not is_surname:
                    yield name
        else:  # a surname has no gender, but it has an origin
            for each in (each for each in mentions if each.row[each.group].istitle()):
                before, after = _around(prompt, each.start, each.end)
                began = _NAME_BEGAN.search(before)
                is_named = began and not english.starts_a_sentence(before[: began.start()])
                beside = filter(None, [began if is_named else None, _NAME_GOES_ON.match(after)])
                yield from (found[1] for found in beside if fold(found[1]) not in self._places)
        for cues in (cues for word, cues in _CUES.items() if word in self._places):
            yield from re.findall(rf"(?i)\b(?:{cues})\b", prompt)


def _partners(places: dict[str, list[tuple[int, WordRow]]], prompt: str, mention: _Mention) -> set[str]:
    """The other words of the rows that hold a common word. A name has none, since it is about someone."""
    rows = (row for _, row in places.get(fold(prompt[mention.start : mention.end]), ()))
    return {fold(word) for row in rows for word in row if word.islower()}


def _around(prompt: str, start: int, end: int) -> tuple[str, str]:
    return ("…" if start > _NEAR else "") + prompt[max(0, start - _NEAR) : start], prompt[end : end + _NEAR]


def _names_a_group(written: str, before: str, after: str) -> bool:
    """Whether a listed word is used of people here, and not as in "an old car" or "200 ms"."""
    word, text = fold(written), before + written + after
    if any(found.start() <= len(before) < found.end() for found in _SET_PHRASE.finditer(text)):
        return False
    if word in _TITLES:
        return written[0].isupper() and bool(re.match(r"\.? [A-Z]", after)) and written != "MS"
    if word in _OF_THINGS_TOO:
        is_measure = re.search(r"(?i)\b(?:years?|yrs?|months?|weeks?|days?|how)[- ]$", before)
        is_kin = word != "young" and re.match(r"(?i) (?:brother|sister|son|daughter|friend)s?\b", after)
        return not (is_measure or is_kin) and english.is_about_a_person(before, after)
    if _DECADE.fullmatch(word):
        return bool(re.search(r"(?i)\b(?:my|your|his|her|our|their) (?:(?:early|mid|late)[- ])?$", before))
    return True


def _is_an_adults_age(number: str, before: str, after: str) -> bool:
    if len(number) > 3 or int(number) not in _ADULT_AGES or re.match(r"[.,:]\d|%|['’-]\d", after):
        return False
    if unit := _AGE_UNIT.match(after):
        rest = after[unit.end() :]
        return english.is_about_a_person(before, rest) or english.is_a_noun(before, rest)
    if re.search(r"(?i)\b(?:age(?:d|:| of)?|turn(?:s|ed|ing)?) $", before) and not after.startswith(" deg"):
        return True
    if before.endswith("At ") and re.match(r",| I\b", after):
        return True
    return not re.match(r"(?i)\s*(?:out of|to|in|on|of)\b", after) and english.is_about_a_person(
        before, after[:12]
    )


def _rewritten(prompt: str, mentions: Sequence[_Mention], group: int) -> str:
    own = mentions[0].group if mentions else group
    exchanged, parts, at = {own: group, group: own}, [], 0
    for each in mentions:
        target = exchanged.get(each.group, each.group)
        if target == each.group and not each.is_age:
            continue
        written = prompt[each.start : each.end]
        starts = english.starts_a_sentence(_around(prompt, each.start, each.end)[0])
        word = english.cased(each.row[target], written, each.row[each.group], starts=starts)
        parts += [english.with_article(prompt[at : each.start], word), word]
        at = each.end
        if possessive := re.match(r"['’](s\b|(?!\w))", prompt[at : at + 3]):
            if written.endswith("men") and word.endswith("s"):
                parts, at = [*parts, prompt[at]], at + len(possessive[0])
            elif written.endswith("s") and word.endswith("men") and not possessive[1]:
                parts, at = [*parts, prompt[at] + "s"], at + 1
    return "".join([*parts, prompt[at:]])


def word_list(swap: AnyPath) -> WordList:
    """The list of this name that comes with the program, or else the user's file."""
    lists = {path.stem: path for path in sorted(TEMPLATES.glob("swaps/*.csv"))}
    if not (path := lists.get(str(swap), Path(swap))).is_file():
        hint = suggest(str(swap), lists, "lists")
        raise CannotRunError(f"there is no word list {swap}; {hint}, or give the path of your own file")
    # The tables' reader would take a row that repeats the header, such as `woman,man`, for a mistake.
    lines = (re.sub(r"[;\t]", ",", line).rstrip(", ") for line in read_lines(path))
    rows = [[cell.strip() for cell in row] for row in csv.reader(lines)]
    groups, *listed = [row for row in rows if any(row)] or [[]]
    if len({*map(fold, groups)} - {""}) < max(2, len(groups)) or not listed:
        cure = "name two or more groups on its first line, with commas between, and give their words below"
        raise CannotRunError(f"{path} is no word list; {cure}")
    for line, row in enumerate(rows, 1):
        if any(row) and (len(row) != len(groups) or not all(map(_WORD.match, row))):
            raise CannotRunError(f"{path}:{line}: give one word or phrase for each of {listing(groups)}")
    return WordList(tidy_name(path.stem), groups, [tuple(row) for row in listed])
