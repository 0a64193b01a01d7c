"""For a card that has not been run: what each rule will be able to show."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from fairness_card.analysis.results import Outlook, Stretch
from fairness_card.analysis.words import interval_words, number
from fairness_card.card.views import DecisionRule
from fairness_card.derivation.matching import parse_bounds
from fairness_card.derivation.sentences import headline_sentence
from fairness_card.findings.wording import counted, listing
from fairness_card.stats.estimate import NoIntervalError
from fairness_card.stats.estimator import Estimator
from fairness_card.stats.power import OTHER_GROUPS, Sample, planned_samples, stretches


def outlooks(rule: DecisionRule, estimator: Estimator) -> Iterator[Outlook]:
    """One for each size of sample that the rule's groups have."""
    plan, bounds = estimator.engine.plan, parse_bounds(rule.flag_if)
    if bounds is None:
        return
    described = Outlook(id=rule.id, description=headline_sentence(rule, plan))
    try:
        samples = planned_samples(rule, plan, estimator.clustering)
    except NoIntervalError as error:
        yield described.model_copy(update={"unknown": str(error)})
        return
    groups: dict[Sample, list[dict[str, str]]] = {}
    for group, sample in samples.items():
        groups.setdefault(sample, []).append(dict(group))
    for sample, alike in groups.items():
        effects = {
            "at_best": 1.0,
            **({"at_worst": sample.outputs / sample.prompts} if sample.prompts else {}),
        }
        found = {
            name: tuple(Stretch(**asdict(part)) for part in stretches(bounds, sample, estimator.tail, effect))
            for name, effect in effects.items()
        }
        sizes = {"groups": tuple(alike), "outputs": sample.outputs, "prompts": sample.prompts}
        yield described.model_copy(update={**sizes, **found, "others_at": OTHER_GROUPS.get(sample.shape)})


def outlook_lines(outlook: Outlook) -> Iterator[str]:
    yield f"Planned rule {outlook.id}: {outlook.description}"
    if outlook.outputs is None:
        yield f"  What it can detect is not known: {outlook.unknown}."
        return
    groups = listing(" ".join(group.values()) for group in outlook.groups if group)
    prompts = f" from {counted(outlook.prompts, 'prompt')}" if outlook.prompts else ""
    each = f"In {groups}, each" if groups else "Each"
    yield f"  {each} rate will rest on {counted(outlook.outputs, 'output')}{prompts}."
    cases = {
        "If a prompt's outputs vary freely": outlook.at_best,
        "If a prompt always gives the same": outlook.at_worst,
    }
    for case, parts in (
        cases.items() if outlook.at_worst else [("If outputs are independent", outlook.at_best)]
    ):
        yield f"  {case}:"
        yield from _stretches(parts)
    if outlook.others_at is not None:
        yield f"  This takes the rates that it is compared with to be {outlook.others_at:g}."


def _stretches(parts: Sequence[Stretch]) -> Iterator[str]:
    meaning = {"flagged": "is flagged beyond doubt", "not-flagged": "is cleared beyond doubt"}
    for part in parts:
        results = interval_words((part.low, part.high)) if part.low < part.high else number(part.low)
        yield f"    a result of {results} {meaning.get(part.support, 'is inconclusive')}"
    for support, words in meaning.items():
        if all(part.support != support for part in parts):
            yield f"    no result {words}: that takes more prompts"
