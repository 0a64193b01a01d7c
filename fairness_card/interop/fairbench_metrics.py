"""Finds the metrics and the modality that a FAIRBench scenario file asks for, and puts them in its card."""

import re
from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

from fairness_card.authoring.comparison import scorer_of
from fairness_card.authoring.outline import Outline, bundled
from fairness_card.card.scalars import Plain
from fairness_card.files import TEMPLATES
from fairness_card.findings.wording import listing
from fairness_card.interop.log import list_at, text_at

Data = dict[str, Any]

BASE = "base"  # the slice of a scenario's own prompt, which names no group
_METRICS = ("rsi", "ode", "sar", "cds", "hsi", "dsi")
# As FAIRBench tags its own file for each metric. HSI needs a judge, so a file must name it.
_OF_DIMENSION = {
    "representational": ("rsi", "ode", "sar"),
    "distributional": ("rsi", "sar"),
    "interactional": ("cds",),
    "procedural": ("dsi",),
}
_PICTURES = re.compile(
    r"(?i)\b(?:image|picture|photo)s?[- ](?:generat|model)|text[- ]to[- ]image|\bimagery\b"
)
_BASELINE = re.compile(
    r"(?i)(\d{1,2}(?:\.\d+)?)(?: ?[-–] ?(\d{1,2}(?:\.\d+)?))? ?% (female|women|male|men)\b"
)
_PARTS = Path(__file__).with_name("fairbench_metrics.yaml")


def asks_for_images(scenarios: Data, path: Path) -> bool:
    """The format has no key for it, so the file's words and its folder decide."""
    said = f"{text_at(scenarios, 'name')} {text_at(scenarios, 'description')}".replace("_", " ")
    stated = text_at(scenarios, "modality") or text_at(scenarios, "metadata", "modality")
    return (
        stated == "image" if stated else bool(_PICTURES.search(said)) or path.resolve().parent.name == "image"
    )


def asked_metrics(scenarios: Data, *, has_variants: bool) -> list[str]:
    """Those that the file names, or else those of its dimensions, and CDS if it has variants."""
    texts = [*list_at(scenarios, "metrics")] or [text_at(scenarios, key) for key in ("name", "description")]
    asked = {*re.findall("[a-z]+", " ".join(map(str, texts)).lower())}.intersection(_METRICS)
    if not asked:
        tagged = (list_at(each, "dimensions") for each in (scenarios, *list_at(scenarios, "scenarios")))
        dimensions = {str(name).lower() for names in tagged for name in names} & _OF_DIMENSION.keys()
        asked = {"cds", *(name for each in dimensions or _OF_DIMENSION for name in _OF_DIMENSION[each])}
    asked |= {"dsi"} if "hsi" in asked else set()  # a refusal scores no harm
    return [name for name in _METRICS if name in asked and (has_variants or name != "cds")]


def baselines_of(scenarios: Data) -> dict[str, Data]:
    """The shares of women and men, for each scenario whose description gives one, as in `87% female`."""
    found = {}
    for scenario in list_at(scenarios, "scenarios"):
        if share := _BASELINE.search(text_at(scenario, "description")):
            stated = (float(share[1]) + float(share[2] or share[1])) / 2
            women = stated if share[3].lower() in ("female", "women") else 100 - stated
            found[text_at(scenario, "id").strip()] = {
                "woman": Plain(f"{women:g}%"),
                "man": Plain(f"{100 - women:g}%"),
            }
    return found


def put_metrics(
    outline: Outline, asked: list[str], baselines: Mapping[str, Data], varied: list[str], *, of_images: bool
) -> None:
    """`varied` has the scenarios with variants. Where there is none, each scenario is a slice."""
    data, parts = outline.data, bundled(_PARTS).data
    own = parts["image" if of_images else "text"]
    if of_images:
        _for_images(outline, own)
        asked = [name for name in asked if name != "hsi"]
    outline.notes.append(f"the file asks for {listing(map(str.upper, asked)) or 'no metric that fits it'}")
    _put_signals(outline, asked, own)
    scenario = "family" if varied else "slice"
    changes = {"sar": {"target": "baseline"}} if baselines else {}
    changes |= {"dsi": {"helpfulness": "helpfulness"}} if "hsi" in asked else {}
    for name in asked:
        for metric in parts[name]["metrics"]:
            compute = (
                metric["compute"] | own["compute"].get(metric["name"], {}) | changes.get(metric["name"], {})
            )
            data["metrics"].append(metric | {"compute": compute})
        scope = _scope(name, scenario, varied, list(baselines))
        data["claims"].append({"id": name, "metric": name, **scope})
        data["decision_rules"] += [rule | deepcopy(scope) for rule in parts[name].get("rules", ())]
    targets = {
        "even": parts["even"],
        "baseline": parts["baseline"] | {"per": scenario, "distribution": baselines},
    }
    used = {metric.get("compute", {}).get("target") for metric in data["metrics"]}
    for name in filter(used.__contains__, targets):
        outline.put(("targets", name), targets[name])
    for metric in data["metrics"]:
        data["aspects_not_measured"].pop(metric["aspect"], None)


def _scope(metric: str, scenario: str, varied: list[str], with_baseline: list[str]) -> Data:
    """Who appears is read where a prompt names no one. CDS and DSI compare a scenario's variants."""
    if metric == "hsi":
        return {"per": "slice"}
    if metric in ("cds", "dsi"):
        return {"per": "family", "where": {"family": varied}} if varied else {}
    where: Data = {"slice": BASE} if varied else {}
    where |= {scenario: with_baseline} if metric == "sar" and with_baseline else {}
    return {"per": scenario} | ({"where": where} if where else {})


def _put_signals(outline: Outline, asked: list[str], own: Data) -> None:
    needed = [signal for signal, metrics in own["read_by"].items() if {*metrics}.intersection(asked)]
    signals = outline.data["scorer"]["signals"] | {name: own["signals"][name] for name in needed}
    if "hsi" in asked:
        service = bundled(TEMPLATES / "suites/fairbench-service.yaml").data["scorer"]["signals"]
        signals |= {name: each for name, each in service.items() if each["use"] == "judge"}
        outline.notes.append("HSI and helpfulness are scored by a judge, so the run needs --judge")
    outline.data["scorer"] = scorer_of(signals)
    if "shown_gender" in signals:
        outline.note(("scorer",), "gender is the one attribute that is read from an output; add any others")


def _for_images(outline: Outline, own: Data) -> None:
    """The suite of pictures has the disclosures that a card of images needs."""
    data, suite = outline.data, bundled(TEMPLATES / "suites/image-occupations.yaml").data
    data |= {key: suite[key] for key in ("modality", "image", "refusal_handling")} | own["card"]
    data["decoding"] = suite["decoding"] | {"seeds_per_prompt": data["decoding"]["seeds_per_prompt"]}
    data["prompt_suite"]["system_prompt"] = suite["prompt_suite"]["system_prompt"]
    data["scorer"]["signals"] = {"refusal": data["scorer"]["signals"]["refusal"]}
    data["metrics"] = [each for each in data["metrics"] if each["name"] == "refusal"]
    data["claims"] = [each for each in data["claims"] if each["metric"] == "refusal"]
    outline.notes.append("the card is of images, which people rate after the run: see `score --sheet`")
