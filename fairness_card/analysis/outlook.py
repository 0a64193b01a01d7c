"""For a card that has not been run: what each rule will be able to show."""

from collections.abc import Iterator
from dataclasses import asdict

from fairness_card.analysis.results import Outlook, Stretch
from fairness_card.card.views import DecisionRule
from fairness_card.derivation.matching import parse_bounds
from fairness_card.derivation.sentences import headline_sentence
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
        yield described.model_copy(update={"no_interval": str(error)})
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
