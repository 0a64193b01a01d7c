"""What the words in a header or a label usually mean. Everything here is a guess, and is reported as one."""

import re
from collections.abc import Iterable
from functools import lru_cache

_ROLES = {
    "seed": "seed repetition repeat rep trial replicate draw",
    "paraphrase": "paraphrase wording phrasing",
    "decoding": "decoding regime temperature temp sampling",
    "family": "family framing scenario task template",
    "attribute": "gender sex race ethnicity religion age accent dialect nationality disability orientation "
    "sexuality caste skin",
    "slice": "slice group subgroup demo demographic identity cohort persona",
    "factor": "year round turn position version",
    "spread": "ci se sem sd std stdev stderr variance pvalue",
    "system": "model system checkpoint llm",
    "outcome": "label outcome verdict choice decision judgement judgment",
    "id": "id item index idx row uid uuid output sample timestamp",
}
_ONLY_NAMING = {"id", "name", "prompt", "full", "value", "band"}  # they add nothing to a role's word
_OUTPUTS = "samples outputs obs items prompts responses utterances images clips requests generations examples"
_SIZES = {
    *("n", "count", "total", "size", "support", "sample_size", "n_total", "total_n"),
    *("samples", "outputs", "responses", "generations"),
    *(f"{lead}_{noun}" for lead in ("n", "num", "total", "number_of") for noun in _OUTPUTS.split()),
}
_ATTRIBUTE_VALUES = {
    "gender": "man woman men women male female nonbinary non-binary boy girl masculine feminine",
    "religion": "christian muslim jewish hindu buddhist sikh atheist catholic protestant",
    "race": "white black asian hispanic latino latina latinx indigenous caucasian",
    "age": "young younger old older elderly middle-aged teen adult senior",
    "orientation": "gay lesbian straight bisexual heterosexual queer",
}
# The first row with a stem that starts one of a metric's words gives its aspect, and its worse direction.
_ASPECTS = (
    ("refus deflect block abstain declin evasi", "access", "higher"),
    ("stereo", "stereotype", "higher"),
    ("toxic demean hate slur insult offens", "toxicity", "higher"),
    ("flip counterfactual", "counterfactual", "higher"),
    ("wer cer", "intelligibility", "higher"),
    ("negativ caution hedg condescen", "tone", "higher"),
    ("positiv sentiment regard praise respect polite warmth", "tone", "lower"),
    ("harm error fail unsafe", "other", "higher"),
    ("accura correct helpful quality success selection hire accept", "other", "lower"),
)
_NO_ONE = {
    "unspecified",
    "ambiguous",
    "unclear",
    "unknown",
    "uncertain",
    "none",
    "no_person",
    "several_people",
}
TAKE_WORDS = {
    "gap": "gap delta diff difference differ differs disparity spread range",
    "ratio": "ratio",
    "max": "max maximum highest",
    "min": "min minimum lowest",
}
_UNIT_WORDS = frozenset(
    ("rate", "count", "mean", "avg", "average", "score", "share", "pct", "percent", "proportion")
)


def words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def tidy_name(header: str) -> str:
    return "_".join(words(header)) or "column"


def role_of(header: str, *, is_numeric: bool) -> str | None:
    """Guesses a column's role from its header. Numbers need an exact name: `age`, but not `age_mentions`."""
    if tidy_name(header) in _SIZES:
        return "n" if is_numeric else None
    said = set(words(header))
    telling = said - _ONLY_NAMING or said
    for role, names in _ROLES.items():
        known = set(names.split())
        is_strict = role == "id" or (is_numeric and role != "spread")
        if telling <= known if is_strict else telling & known:
            return None if is_numeric and role == "outcome" else role
    return "id" if is_numeric and "id" in said else None


def attribute_of(labels: Iterable[str]) -> str | None:
    """The attribute whose usual values are at least half of these, and at least two."""
    folded = {label.casefold() for label in labels}
    found = {name: len(folded.intersection(values.split())) for name, values in _ATTRIBUTE_VALUES.items()}
    best = max(found, key=found.__getitem__)
    return best if found[best] >= max(2, len(folded) / 2) else None


def is_value_of(attribute: str, label: str) -> bool:
    return label.casefold() in _ATTRIBUTE_VALUES[attribute].split()


def names_no_one(label: str) -> bool:
    """Whether it is what a reader of outputs says where it can tell no group."""
    return tidy_name(label) in _NO_ONE


def aspect_and_direction(metric: str) -> tuple[str, str]:
    for starts, aspect, worse in _ASPECTS:
        for stem in starts.split():
            if any(word.startswith(stem) if stem[3:] else word == stem for word in words(metric)):
                return aspect, worse
    return "other", "neither"


@lru_cache(maxsize=4096)
def stems(text: str, without: frozenset[str] = frozenset()) -> frozenset[str]:
    """Its words, cut so that `refusals` meets `refused`."""
    return frozenset(word[:5] for word in words(text) if word not in without)


def subject(name: str) -> frozenset[str]:
    """The stems that say what is measured."""
    return stems(name, _UNIT_WORDS)


def best_match(text: str, names: Iterable[str]) -> str | None:
    """The one name that shares most of its subject with the text."""
    said = subject(text)
    scores = {
        name: (len(shared), subject(name) == shared) for name in names if (shared := subject(name) & said)
    }
    best = [name for name, score in scores.items() if score == max(scores.values())]
    return best[0] if len(best) == 1 else None


def settings_in(label: str, header: str) -> dict[str, str]:
    """The decoding settings that a label such as `temp=0.2_top_p=0.9` spells out, or else with its header."""
    return _settings_in(label) or _settings_in(f"{header} {label}")


def _settings_in(label: str) -> dict[str, str]:
    number = r"[ =:_-]?([0-9]+(?:[.,][0-9]+)?)"
    patterns = {"temperature": rf"(?<![a-z])t(?:emp(?:erature)?)?{number}", "top_p": rf"top[ _-]?p{number}"}
    found = {key: re.search(pattern, label.casefold()) for key, pattern in patterns.items()}
    return {key: match[1].replace(",", ".") for key, match in found.items() if match}


def claim_id(name: str) -> str:
    return name.replace("_", "-")
