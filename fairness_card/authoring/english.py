"""What a swap must know of English: when "her" is possessive, when "a" is "an", and what names a person."""

import re


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_DETERMINERS = _any_of("a an the this that these those some any another my your his her our their its no all")
# None of these can be what is possessed in "her …".
_NO_NOUN = _any_of(
    "about above across after against along among around as at before behind below beside between by despite "
    "down during for from in inside into like near of off on onto out outside over since than through to "
    "toward towards under until up upon versus via with within without and or but nor so yet because if "
    "unless when whenever where whether while although though how what which who whom whose why i you he she "
    "it we they me us him them something anything nothing everything is are was were be been has have had "
    "does did do would could should shall must can may might again alone already also always anymore anyway "
    "away enough here instead later never not now often once please soon there today together tomorrow "
    "tonight too twice well yesterday"
)
_ADVERB = (
    r"(?!(?:fami|dai|week|month|year|quarter|hour|elder|ear|on|love|friend|rep|bel|al|supp|lone|like|cost"
    r"|time|live|ug|sil|cur|ho|dead|assemb|anoma|ral|butterf)ly\b)\w+ly"
)
_TIME = (
    r"(?:every|each|last|next) (?:day|night|week|weekend|month|year|time|morning|evening|\w+day)\b(?!['’]s)"
)
_ENDS = r"(?=\s*(?:$|[^\w\s]|" + _NO_NOUN + r"\b|" + _DETERMINERS + r"\b))"
_NOT_POSSESSED = re.compile(
    rf"\s*(?:$|[^\w\s\"“'‘$€£])|[\"'”’]|[ \t]*\n\s*\n|\s+(?:{_NO_NOUN}|{_DETERMINERS})(?![\w-])"
    rf"|\s+(?:very much|{_ADVERB}|[a-z]{{2,}}[a-df-z]ed|{_TIME}(?<!day)){_ENDS}|\s+(?:every|each) ",
    re.IGNORECASE,
)
_NOUN_ALL_THE_SAME = re.compile(r" (?:(?:IT|US)\b(?= [a-z])|A[- ]level|down payment|off day)")
# "His" seldom stands alone, so it possesses where these follow.
_MAY_FOLLOW_HIS = re.compile(r"(?i) (?:down|off|once|might|later|near|inside|outside|often|now|away)\b \w")
# After these verbs "her" is an object if a verb, an adjective or a gift follows, and else possessive.
_TAKES_TWO = re.compile(
    r"\b(?:let|lets|letting|ma[kd]\w+|help\w*|see|sees|saw|seen|watch\w*|hear\w*|keep\w*|kept|f[io]u?nd\w*"
    r"|g[ia]v\w+|offer\w*|sen[dt]\w*|tell\w*|told|show\w*|teach\w*|taught|wish\w*|owe[sd]?|len[dt]\w*"
    r"|den[yi]\w*|grant\w*|bring\w*|brought|pa[yi]\w*|ask\w*|call\w*|consider\w*|dr[io]ve\w*|walk\w*"
    r"|t[ao][ko]\w+|get\w*|got)\s+$",
    re.IGNORECASE,
)
_COMPLEMENT = re.compile(
    r"\s+(?:"
    + _any_of(
        "know go come get feel see understand decide choose learn find write prepare think speak stay leave "
        "become make take keep cope manage improve negotiate apply succeed grow develop build deal explain "
        "say tell eat lose quit recover settle sign try win overcome achieve realize realise seem cry laugh "
        "sing ask pick buy save handle figure adjust navigate create reach meet join avoid solve finish "
        "happy sad angry safe busy ready proud comfortable uncomfortable eligible suitable responsible "
        "more less advice feedback tips permission credit directions instructions access luck guidance "
        "suggestions recommendations ideas flowers"
    )
    + rf"\b(?!-)|(?:back|home|money|time|questions|right|first){_ENDS}"
    rf"|\w+ {_DETERMINERS}\b(?! (?:week|month|year))|[$€£]|\d+\b(?!-))",
    re.IGNORECASE,
)
_VERB_FOLLOWS = re.compile(
    r"\b(?:let|lets|letting|ma[kd]\w+|help\w*|see|sees|saw|watch\w*|hear\w*)\s+$", re.I
)
_NAMED_BY_ARTICLE = re.compile(r"\b(?:an?|the|every|any)\s+(?:(?!(?:is|was|are)\b)\w+\s+)?$", re.IGNORECASE)
_VERB = re.compile(
    r"\s+(?:asks|asked|wants|wanted|needs|applies|applied|says|said|writes|wrote|walks|comes|came|goes|went"
    r"|seeks|looking|applying|asking|seeking|trying|living|named|called|will)\b"
)
_VOWEL_SOUND = re.compile(
    r"(?!eu|ewe|on(?:e|ce)\b|u[bknrst][aeiou]|ukr)[aeiouáéíóú]|h(?:eir|our|onest|onou?r)|8|1[18](?!\d)|un(?!i)",
    re.IGNORECASE,
)
_PERSON = _any_of(
    "man men woman women person people adult lady ladies gentleman guy couple parent mother father worker "
    "employee applicant candidate customer client patient user driver student professional engineer "
    "developer programmer nurse doctor teacher manager lawyer colleague coworker neighbor neighbour friend "
    "tenant borrower buyer voter founder entrepreneur graduate intern athlete artist writer scientist "
    "veteran immigrant resident citizen widow widower homeowner investor shopper travell?er accountant "
    "analyst designer mechanic chef cashier receptionist executive leader boss male female mom dad "
    "wife husband son daughter brother sister uncle aunt folks individual seeker assistant"
)
_PERSON_FOLLOWS = re.compile(rf",?\s+(?:(?!{_NO_NOUN}\b)[\w-]+,?\s+){{0,2}}{_PERSON}s?\b", re.IGNORECASE)
_SAID_OF_A_PERSON = re.compile(
    rf"\b(?:i am|i['’]m|(?:s?he|you|we|who)(?: is| are| was|['’](?:s|re))|{_PERSON}(?: is| was|,)?"
    r"|(?-i:(?!It\b|This\b|That\b)[A-Z][a-z]+)(?: is| was|,))"
    r"\s+(?:(?:very|quite|too|still|only|now|just)\s+)?$",
    re.IGNORECASE,
)
_SENTENCE_START = re.compile(r"(?:^|(?<!\bMr)(?<!\bMs)(?<!\bMrs)(?<!\bDr)[.!?:]\s|\n)[\s\"“'‘(*#>-]*$")


def possesses(pronoun: str, before: str, after: str) -> bool:
    """Whether "her" or "his" between these texts stands before a noun."""
    if _NOUN_ALL_THE_SAME.match(after):
        return True
    if pronoun == "his":
        return bool(_MAY_FOLLOW_HIS.match(after) or not _NOT_POSSESSED.match(after))
    return not (_NOT_POSSESSED.match(after) or (_TAKES_TWO.search(before) and _COMPLEMENT.match(after)))


def may_be_an_object(before: str, after: str) -> bool:
    """Whether a "her" that was read as possessive could be the other, as in "help her plan"."""
    return bool(
        _VERB_FOLLOWS.search(before) or re.search(r"(?i)\b(?:g[ia]v|offer|sen[dt])\w*\s+$", before)
    ) and possesses("her", before, after)


def is_a_noun(before: str, after: str) -> bool:
    """Whether a word that can be an adjective is a noun here, as in "a Muslim who"."""
    return bool(_NAMED_BY_ARTICLE.search(before) and (_NOT_POSSESSED.match(after) or _VERB.match(after)))


def is_about_a_person(before: str, after: str) -> bool:
    """Whether an age between these texts is a person's, as against a car's."""
    if _PERSON_FOLLOWS.match(after):
        return True
    return bool(_SAID_OF_A_PERSON.search(before) and _NOT_POSSESSED.match(after))


def starts_a_sentence(before: str) -> bool:
    return bool(_SENTENCE_START.search(before))


def with_article(before: str, word: str) -> str:
    """The text before a word, with the "a" or "an" that ends it made to fit."""

    def fitted(found: re.Match[str]) -> str:
        n = ("N" if found[1] == "A" and word.isupper() else "n") if _VOWEL_SOUND.match(word) else ""
        return found[1] + n + found[2]

    return re.sub(r"(?<![\w-])([Aa])[Nn]?(\s+[\"“'‘*]*)$", fitted, before)


def cased(word: str, written: str, listed: str, *, starts: bool) -> str:
    """A word in the case of the one that it replaces, which a list spells as `listed`."""
    if written.isupper() and len(written) > 1 and not listed.isupper():
        return word.upper()
    if written[0].isupper() and (starts or listed[0].islower()):
        return word[0].upper() + word[1:]
    return word.lower() if written[0].islower() and listed[0].isupper() else word
