"""Whether a decision rule's words say what its keys compute. Only plain English is read."""

import re
from collections.abc import Iterator
from fractions import Fraction

from fairness_card.card.design import Design
from fairness_card.card.stated import Bounds, parse_bounds
from fairness_card.card.views import DecisionRule
from fairness_card.claims.results import DerivedHeadline
from fairness_card.findings import Problem
from fairness_card.measures.takes import ON_THE_METRICS_SCALE
from fairness_card.quantities.resolve import Plan
from fairness_card.quantities.tree import Leaf, Term, is_ratio

_COMPARISONS = {
    "at_least": r">=|≥|at least|reach(?:es)?",
    "at_most": r"<=|≤|at most|within",
    "above": r">|above|over|exceed(?:s|ing)?|beyond|(?:more|greater|higher|larger|bigger|wider) than",
    "below": r"<|below|under|(?:less|fewer|lower|smaller) than",
}
_OPPOSITE = {"above": "at_most", "at_most": "above", "below": "at_least", "at_least": "below"}
_UPWARDS = ("above", "at_least")
_NUMBER = re.compile(
    rf"(?:(?<![a-z])(?P<compared>{'|'.join(_COMPARISONS.values())}|than) {{0,3}})?"
    r"(?<![\w.])(?P<digits>-?[0-9]{0,20}\.?[0-9]{1,20})(?![.,]?[0-9])"
    r"(?P<percent> ?(?:%|pp\b|per ?cent|points?\b))?(?=(?P<next>[ -]?[a-z]{0,12}))"
)
_NOT_A_THRESHOLD = (
    "confidence",
    "interval",
    "ci",
    "outputs",
    "samples",
    "prompts",
    "seeds",
    "slices",
    "families",
)
_REFERENCE = re.compile(r"(?:§|\b(?:section|table|figure|appendix|version|article|rule))\s*[0-9][0-9.]*")
_SMALL_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_SPELT = re.compile(rf"\b(?:{'|'.join(_SMALL_NUMBERS)})(?= (?:per ?cent|points?)\b)")
_ANY_SLICE = re.compile(r"\b(?:any|worst)[ -](?:slice|group)\b")
_FLAGS = re.compile(r"\b(?:flag|fail|warn|alert|alarm|reject|block|escalat)\w*|\b(?:unfair|unacceptable)\b")
_PASSES = re.compile(r"\b(?:pass(?:es|ed)?|accept\w*|allow\w*|tolerat\w*|fair|ok|fine|ship)\b")
_DEMANDS = re.compile(r"\b(?:must|should|shall|may|requires?)\b")
_DENIAL = re.compile(r"\b(?:not|no|never|unless|none|cannot)\b|n['’]t\b")
_CLAUSE = re.compile(r"\.\s|;|, (?:and |but )?(?=otherwise|else|pass|flag)")
_COMPARES_GROUPS = re.compile(r"\b(?:gaps?|disparit(?:y|ies)|differences?)\b")
_ENDS = {
    "max": re.compile(r"\b(?:highest|maximum|largest)\b"),
    "min": re.compile(r"\b(?:lowest|minimum|smallest)\b"),
}


def rule_word_problems(
    derived: DerivedHeadline, rule: DecisionRule, plan: Plan, design: Design
) -> list[Problem]:
    bounds, words = parse_bounds(rule.flag_if), " ".join(rule.rule.lower().split())
    if bounds is None:
        return []
    values = {result.value.exact for result in derived.results if result.value}
    words = _SPELT.sub(lambda found: str(_SMALL_NUMBERS.index(found[0]) + 1), _REFERENCE.sub("", words))
    said = [*_other_bounds(words, bounds, values, of_ratio=is_ratio(plan.tree(rule)))]
    said += [*_other_quantity(words, rule, plan), *_other_groups(words, rule, plan, design)]
    at, hint = (*derived.entry.at, "rule"), "make the words and the rule's keys agree"
    return [Problem("rule-words-differ", at, f"the words of {rule.id} {what}", hint) for what in said[:1]]


def _other_bounds(words: str, bounds: Bounds, values: set[Fraction], *, of_ratio: bool) -> Iterator[str]:
    named, computed = set[str](), str(bounds).replace("_", " ")
    for clause in _CLAUSE.split(words):
        for found in _NUMBER.finditer(clause):
            number = abs(Fraction(found["digits"]))
            # "Points" may be hundredths, or the metric's own unit.
            readings = {number / 100} if found["percent"] else {number}
            readings |= {number} if "point" in (found["percent"] or "") else set()
            keys = [key for key, limit in bounds.limits.items() if abs(limit.value) in readings]
            named.update(keys)
            written = found["digits"] + (found["percent"] or "")
            looks_like_one = found["compared"] or found["percent"] or "." in found["digits"]
            # A ratio below 0.8 is a fall of more than 20%, or 1.25 times as much.
            restated = {1 - x for x in readings} | {1 / x for x in readings if x} if of_ratio else set()
            if any(
                abs(limit.value - x) < Fraction(1, 200) for limit in bounds.limits.values() for x in restated
            ):
                continue
            if looks_like_one and not keys and found["next"].strip(" -") not in _NOT_A_THRESHOLD:
                yield f"give {written}, and it flags {computed}"
            elif len(keys) == 1 and (said := _flagged_side(clause, found)) and said != keys[0]:
                limit = bounds.limits[keys[0]].value
                is_opposite = (said in _UPWARDS) != (keys[0] in _UPWARDS)
                # A fall of more than 0.1 is a change below -0.1.
                is_size = limit < 0 and not found["digits"].startswith("-")
                if (is_opposite and not is_size) or (not is_opposite and limit in values):
                    yield f"flag {said.replace('_', ' ')} {written}, and it flags {computed}"
    for key in bounds.limits.keys() - named if named else ():
        yield f"do not give {bounds.limits[key].text}, and it flags {computed}"


def _flagged_side(clause: str, found: re.Match[str]) -> str | None:
    """The bound under which a clause flags. "Must not exceed" and "passes at most" both flag `above`."""
    key = next(
        (key for key, words in _COMPARISONS.items() if re.fullmatch(words, found["compared"] or "")), None
    )
    flags, passes = (bool(words.search(clause)) for words in (_FLAGS, _PASSES))
    if key is None or (flags and passes):
        return None
    passes = passes or (not flags and bool(_DEMANDS.search(clause)))
    denials = len(_DENIAL.findall(clause[: found.start()]))
    if not (flags or passes) or _DENIAL.search(clause, found.end()):
        return None
    return _OPPOSITE[key] if (passes + denials) % 2 else key


def _other_quantity(words: str, rule: DecisionRule, plan: Plan) -> Iterator[str]:
    tree = plan.tree(rule)
    spoken = {name: re.sub("[_-]", " ", name.lower()) for name in plan.metrics}
    words = re.sub("[_-]", " ", words)
    if not isinstance(tree, Term) or not isinstance(tree.body, Leaf) or tree.body.measure.reports:
        return
    own = set(spoken[rule.metric].split()) - {"rate", "share", "score", "count", "mean"}
    others = [name for name, text in spoken.items() if name != rule.metric and f" {text} " in f" {words} "]
    if others and not any(word[:5] in words for word in own):
        yield f"name {others[0]}, and it computes {rule.metric}"
    measure = tree.body.measure
    is_plain = (measure.is_mean or measure.is_proportion) and not _COMPARES_GROUPS.search(spoken[rule.metric])
    if is_plain and rule.take in ON_THE_METRICS_SCALE and _COMPARES_GROUPS.search(words):
        yield "speak of a difference between groups, and it computes none"
    said = [take for take, pattern in _ENDS.items() if pattern.search(words)]
    if is_plain and len(said) == 1 and rule.take in (*_ENDS, "mean", "median") and rule.take != said[0]:
        yield f"speak of the {said[0]}, and it takes the {rule.take}"
    if rule.take == "sd" and re.search(r"\bgap\b", words) and not re.search("deviation|spread", words):
        yield "speak of a gap, and it takes the standard deviation"


def _other_groups(words: str, rule: DecisionRule, plan: Plan, design: Design) -> Iterator[str]:
    leaves, of_slices = plan.leaves(rule, per=rule.per), design.slice_columns
    compared = {column for leaf in leaves for column in (*leaf.label_columns, leaf.compute.group)}
    if design.slices and rule.take and re.search(r"\bslices\b", words) and of_slices.isdisjoint(compared):
        yield f"speak of slices, and it compares each {' × '.join(rule.across)}"
    # Some slice is above a limit if the highest is, and below one if the lowest is.
    needed = {"max" if key in _UPWARDS else "min" for key in rule.flag_if}
    is_of_slices = rule.take in ("max", "min", "mean", "median") and of_slices.issuperset(rule.across)
    if is_of_slices and _ANY_SLICE.search(words) and rule.take not in needed:
        yield f"speak of any slice, and it takes the {rule.take}"
