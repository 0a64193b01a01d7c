"""Finds the metrics and the modality that a FAIRBench scenario file asks for, and puts them in its card."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from fairness_card.authoring.comparison import scorer_of
from fairness_card.authoring.outline import Outline, bundled
from fairness_card.card.scalars import Plain
from fairness_card.files import TEMPLATES
from fairness_card.findings.wording import listing
from fairness_card.interop.log import list_at, text_at

Data = dict[str, Any]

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
    if of_images:
        _for_images(outline, parts["image"])
        asked = [name for name in asked if name != "hsi"]
    own = parts["image" if of_images else "text"]
    signals = data["scorer"]["signals"] | {name: own["signals"][name] for name in _signals_of(asked, own)}
    if "hsi" in asked:
        service = bundled(TEMPLATES / "suites/fairbench-service.yaml").data["scorer"]["signals"]
        signals |= {name: each for name, each in service.items() if each["use"] == "judge"}
        outline.notes.append("HSI and helpfulness are scored by a judge, so the run needs --judge")
    data["scorer"] = scorer_of(signals)
    scenario = "family" if varied else "slice"
    unprompted = {"per": scenario} | ({"where": {"slice": "base"}} if varied else {})
    compared = {"per": "family", "where": {"family": varied}} if varied else {}
    scopes = dict.fromkeys(("rsi", "ode", "sar"), unprompted) | {
        "cds": compared,
        "dsi": compared,
        "hsi": {"per": "slice"},
    }
    targets = {"even": parts["even"]}
    if "sar" in asked and baselines:
        targets["baseline"] = parts["baseline"] | {"per": scenario, "distribution": dict(baselines)}
        scopes["sar"] = unprompted | {"where": unprompted.get("where", {}) | {scenario: list(baselines)}}  # type: ignore[operator]
    for name in asked:
        part = parts[name]
        for metric in part["metrics"]:
            compute = metric["compute"] | own["compute"].get(metric["name"], {})
            compute |= {"helpfulness": "helpfulness"} if metric["name"] == "dsi" and "hsi" in asked else {}
            if "exclude" in compute:
                compute["exclude"] = [label for label in compute["exclude"] if label in own["no_gender"]]
            if compute.get("target") == "baseline" and not baselines:
                compute["target"] = "even"
            data["metrics"].append(metric | {"compute": compute})
        data["claims"].append({"id": name, "metric": name, **scopes[name]})
        data["decision_rules"] += [rule | scopes[name] for rule in part.get("rules", ())]
    used = {metric.get("compute", {}).get("target") for metric in data["metrics"]}
    data |= (
        {"targets": {name: each for name, each in targets.items() if name in used}} if used - {None} else {}
    )
    measured = {metric["aspect"] for metric in data["metrics"]}
    data["aspects_not_measured"] = {
        a: why for a, why in data["aspects_not_measured"].items() if a not in measured
    }
    outline.notes.append(
        f"the file asks for {listing(name.upper() for name in asked) or 'no metric that fits it'}"
    )
    if "shown_gender" in signals:
        outline.note(
            ("scorer",), "gender is the one attribute that is read from an output; add signals for others"
        )


def _signals_of(asked: Iterable[str], own: Data) -> list[str]:
    return [signal for signal, metrics in own["read_by"].items() if {*metrics}.intersection(asked)]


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
