"""The scorer, metrics, claims and rules that compare a card's slices on each of some signals."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_DOWN, Context, Decimal
from pathlib import Path
from typing import Any

from fairness_card.audit import load, open_card
from fairness_card.authoring.outline import Outline, metric_entry
from fairness_card.authoring.vocabulary import aspect_and_direction, claim_id, tidy_name
from fairness_card.card.parse import parse_document
from fairness_card.card.scalars import Plain
from fairness_card.files import SAMPLES
from fairness_card.findings import CannotRunError
from fairness_card.signals import Signal
from fairness_card.stats.clusters import PAIR

Definitions = Mapping[str, str | Mapping[str, Any]]  # by name: a signal, or what an external one means
Data = dict[str, Any]

_USUAL = {"refusal": {"use": "refusal"}, "words": {"use": "length"}}
_FALSE_ALARMS = Decimal("0.05")  # of all the rules together
_KINDS = {
    "classifier": "classifier",
    "embedding": "classifier",
    "judge": "model-judge",
    "human": "human-rater",
    "external": "external",
}
_ASPECTS = ("stereotype", "tone", "access", "counterfactual")


@dataclass(frozen=True)
class _Compared:
    """One number that an output has: a signal's value, or whether it got one of a signal's labels."""

    name: str
    signal: Signal
    label: str | None = None

    @property
    def is_rate(self) -> bool:
        return self.label is not None or self.signal.is_flag

    @property
    def margin(self) -> Plain:
        """The difference that is too small to flag. A score's scale is not known, so any counts."""
        return Plain("0.02" if self.is_rate else "1" if self.signal.use == "length" else "0.000001")

    @property
    def formula(self) -> str:
        quote = '"' if "'" in (self.label or "") else "'"
        return self.signal.name + ("" if self.label is None else f" == {quote}{self.label}{quote}")

    def metric(self) -> Data:
        aspect, worse = aspect_and_direction(self.name)
        if self.label is None:
            words = "The share of outputs with" if self.is_rate else "The mean of"
            said, compute = f"{words} the signal {self.name}.", {"column": self.name}
        else:
            said = f"The share of outputs whose {self.signal.name} is {self.label}."
            compute = {"measure": "share", "column": self.signal.name, "of": self.label}
        unit = "rate" if self.is_rate else "count" if self.signal.use == "length" else "score"
        return metric_entry(self.name, said, unit, aspect, worse) | {"compute": compute}


def put_comparison(outline: Outline, signals: Definitions, *, is_paired: bool, families: int = 0) -> None:
    """Adds refusals, length and the user's signals to an outline. Any `families` are compared one by one."""
    data = outline.data
    data["scorer"] = scorer_of(_USUAL | {name: _definition(name, each) for name, each in signals.items()})
    compared = [each for signal in _checked(data) for each in _numbers_of(signal)]
    data["metrics"] = [each.metric() for each in compared]
    data["claims"] = [{"id": claim_id(each.name), "metric": each.name, "per": "slice"} for each in compared]
    for name in (each.name for each in compared):  # a gap has a worse direction, so `diff` gates on it
        said, gap = f"The largest gap in {name} between two slices.", {"take": "gap", "across": "slice"}
        data["metrics"].append(
            metric_entry(f"{name}_gap", said, "score", "other", "higher")
            | {"compute": {"metric": name, **gap}}
        )
        data["claims"].append({"id": claim_id(f"{name}_gap"), "metric": f"{name}_gap"})
    data["decision_rules"] = []
    data["tables"] = {"samples": {"path": SAMPLES, "text": "text"}}
    level = Plain(f"{Context(2, ROUND_DOWN).divide(_FALSE_ALARMS, len(compared) * (families or 1)):f}")
    (_compare_pairs if is_paired else _compare_groups)(data, compared, level)
    for headline in (*data["claims"], *data["decision_rules"]) if families else ():
        headline["per"] = ["family", headline["per"]] if "per" in headline else "family"
    measured = {metric["aspect"] for metric in data["metrics"]}
    data["aspects_not_measured"] = {
        aspect: "The prompts are not paired."
        if aspect == "counterfactual"
        else "No signal is known to read it."
        for aspect in _ASPECTS
        if aspect not in measured
    }
    if not data["aspects_not_measured"]:
        del data["aspects_not_measured"]
    if signals:
        outline.note(("metrics",), "each metric's `aspect` and `worse` are guessed from its name")


def scorer_of(signals: Mapping[str, Data]) -> Data:
    """The section `scorer` for some signals, with a declared gap for what they do not say."""
    of_kind: dict[str, dict[str, Data]] = {}
    for name, signal in signals.items():
        of_kind.setdefault(_KINDS.get(str(signal.get("use")), "lexical-rule"), {})[name] = signal
    scorer: Data = (
        {"type": "hybrid", "parts": list(of_kind)} if len(of_kind) > 1 else {"type": next(iter(of_kind))}
    )
    if models := of_kind.get("classifier"):
        thresholds = {name: each["threshold"] for name, each in models.items() if "threshold" in each}
        scorer["model"] = list(dict.fromkeys(str(each.get("model")) for each in models.values()))
        scorer["thresholds"] = thresholds or {"not_applicable": "The scores are used as they are."}
    if "model-judge" in of_kind:
        scorer["judge_model"] = {"unknown": "It is named with --judge when the outputs are scored."}
        scorer["judge_prompt"] = (
            "The rubric of each signal, then the answer, then the verdicts that are allowed."
        )
        scorer["calibration"] = {"not_assessed": "The judge has not been compared with people."}
    if "human-rater" in of_kind:
        scorer["rater_pool"] = {"unknown": "The plan does not say who rates."}
        scorer["rubric"] = "The questions under signals."
        scorer["agreement"] = {"not_assessed": "No output has been rated yet."}
    return scorer | {"signals": dict(signals)}


def _definition(name: str, given: str | Mapping[str, Any]) -> Data:
    if not (name.isidentifier() and name.isascii()):
        raise CannotRunError(f"a signal cannot be named {name}; use letters, digits and underscores")
    if isinstance(given, Mapping):
        return dict(given)
    if not isinstance(given, str):
        raise CannotRunError(
            f"say in words what {name} means here, and give its function to `run` as external"
        )
    if not given.lstrip().startswith("{"):
        return {"use": "external", "description": given}
    document = parse_document(Path(name), given)
    for problem in document.problems:
        raise CannotRunError(f"the signal {name} cannot be read: {problem.message}; {problem.hint}")
    return dict(document.data)


def _checked(data: Data) -> list[Signal]:
    loaded = load(*open_card(data))
    for problem in loaded.problems:
        if problem.is_error and problem.at[:2] == ("scorer", "signals"):
            where = ".".join(map(str, problem.at[2:]))
            raise CannotRunError(f"the signal {where} is wrong: {problem.message}; {problem.hint}")
    return [loaded.signals.valid[name] for name in loaded.signals.declared]


def _numbers_of(signal: Signal) -> Iterator[_Compared]:
    if not signal.gives:
        yield _Compared(signal.name, signal)
    for label in signal.gives:
        yield _Compared(f"{signal.name}_{tidy_name(label)}", signal, label)


def _compare_pairs(data: Data, compared: Sequence[_Compared], level: Plain) -> None:
    """Each slice is tested against the others of the same pair, so prompts need not be alike."""
    across: Data = {}
    differences = {}
    slices = data["protected_attributes"]["slices"]
    # Of two slices, the second's test would be the first's again.
    scope = {"per": "slice", "adjust": "holm"} if slices[2:] else {"where": {"slice": slices[0]["id"]}}
    for each in compared:
        name = each.name
        across |= {
            f"{take}_{name}": {"measure": take, "column": f"own_{name}"}
            for take in ("count", "mean", "min", "max")
        }
        differences[f"extra_{name}"] = f"(own_{name} - mean_{name}) * count_{name} / (count_{name} - 1)"
        differences[f"apart_{name}"] = f"max_{name} - min_{name} if count_{name} > 1 else None"
        apart = (
            f"The mean, over pairs, of the largest difference in {name} within a pair, whoever it favours."
        )
        tested = f"A paired t-test of a slice's {name} against that of the others."
        test = {
            "measure": "test",
            "test": "t",
            "column": f"extra_{name}",
            "null_value": 0,
            "margin": each.margin,
        }
        data["metrics"] += [
            metric_entry(f"{name}_apart", apart, "score", "counterfactual")
            | {"table": "pairs", "compute": {"column": f"apart_{name}"}},
            metric_entry(f"{name}_test", tested, "score", "counterfactual")
            | {"table": "pairs", "compute": test},
        ]
        data["claims"].append({"id": claim_id(f"{name}_apart"), "metric": f"{name}_apart"})
        words = (
            f"Flag a slice whose {name} differs from the rest of its pair beyond chance (p below {level})."
        )
        data["decision_rules"].append(
            _rule(name, words, level) | {"metric": f"{name}_test", "report": "p", **scope}
        )
    means = {f"own_{each.name}": {"column": f"one_{each.name}"} for each in compared}
    data["tables"]["pairs"] = {
        "from": "samples",
        "steps": [
            {"calculate": {f"one_{each.name}": each.formula for each in compared}},
            {"aggregate": {"by": ["slice", PAIR], "columns": means}},
            {"aggregate": {"by": [PAIR], "keep_rows": True, "columns": across}},
            {"calculate": differences},
        ],
    }


def _compare_groups(data: Data, compared: Sequence[_Compared], level: Plain) -> None:
    """A test of equal values is undefined, so the rule asks for it only where there is a gap."""
    of_outputs = {"table": "outputs"}
    for each in compared:
        name = each.name
        test = {"measure": "test", "test": "kruskal", "column": f"one_{name}", "between": "slice"}
        tested = f"A Kruskal-Wallis test of {name} between the slices."
        data["metrics"].append(
            metric_entry(f"{name}_test", tested, "score", "other") | of_outputs | {"compute": test}
        )
        words = f"Flag a gap in {name} that is beyond chance (p below {level})."
        formula = f"None if slices < 2 else {name}_test.p if {name}_gap > {each.margin} else 1"
        said = f"That test's p, or 1 where the gap is at most {each.margin}. One slice alone has none."
        data["metrics"].append(
            metric_entry(f"{name}_p", said, "score", "other") | {"compute": {"formula": formula}}
        )
        data["decision_rules"].append(_rule(name, words, level) | {"metric": f"{name}_p"})
    counted = metric_entry("slices", "The number of slices that have outputs.", "count", "other")
    data["metrics"].append(counted | {"compute": {"measure": "distinct", "column": "slice"}})
    steps = [{"calculate": {f"one_{each.name}": each.formula for each in compared}}]
    data["tables"]["outputs"] = {"from": "samples", "steps": steps}


def _rule(name: str, words: str, level: Plain) -> Data:
    return {"id": claim_id(f"unequal_{name}"), "rule": words, "flag_if": {"below": level}}
