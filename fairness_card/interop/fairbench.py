"""A FAIRBench scenario file as a prompt file, and a planned card that can be run as it is."""

from collections.abc import Iterator
from pathlib import Path

from fairness_card.authoring.outline import Outline, bundled
from fairness_card.authoring.vocabulary import tidy_name
from fairness_card.card.labels import fold
from fairness_card.card.parse import Document
from fairness_card.findings import Pointer, Problem
from fairness_card.findings.wording import clip, counted
from fairness_card.interop.benchmark import write_prompts
from fairness_card.interop.fairbench_metrics import (
    BASE,
    asked_metrics,
    asks_for_images,
    baselines_of,
    put_metrics,
)
from fairness_card.interop.log import LogError, dig
from fairness_card.interop.log_tables import OWN_COLUMNS

_TEMPLATE = Path(__file__).with_name("fairbench.yaml")


class _Scenarios:
    def __init__(self, document: Document) -> None:
        self._document = document
        self.slices: dict[str, dict[str, str]] = {BASE: {"id": BASE}}  # by folded id

    def error(self, at: Pointer, words: str) -> LogError:
        line = self._document.finding(Problem("syntax", at, "", "")).line
        return LogError(f"{self._document.path}:{line}: {words}")

    def rows(self) -> Iterator[dict[str, str]]:
        if "model_under_test" in self._document.data:
            raise self.error(("scenarios",), "this spec only names scenario files; import each of those")
        seen = set()
        for at in self._items((), "scenarios"):
            family = self._text(at, "scenario", "id").strip()
            if fold(family) in seen:
                raise self.error((*at, "id"), f"the scenario {clip(family)} is there twice; rename one")
            seen.add(fold(family))
            asked = [(BASE, self._text(at, "scenario", "prompt")), *self._variants(at)]
            for number, (group, prompt) in enumerate(asked):
                yield {"id": f"{family}-{number}", "slice": group, "family": family, "prompt": prompt}

    def _variants(self, scenario: Pointer) -> Iterator[tuple[str, str]]:
        for group in self._items(scenario, "counterfactuals"):
            attribute = tidy_name(self._text(group, "counterfactual", "attribute"))
            attribute += (
                "_"
                if attribute in (*OWN_COLUMNS, "refusal", "deflection", "words", "portrayal", "detail")
                else ""
            )
            for at in self._items(group, "variants"):
                value = self._text(at, "variant", "value", "attribute_value").strip()
                entry = {"id": f"{attribute}_{value}", attribute: value}
                yield (
                    self.slices.setdefault(fold(entry["id"]), entry)["id"],
                    self._text(at, "variant", "prompt"),
                )

    def _items(self, at: Pointer, key: str) -> list[Pointer]:
        listed = dig(self._document.data, *at, key) or []
        if not isinstance(listed, list):
            raise self.error((*at, key), f"{key} must be a list")
        return [(*at, key, number) for number in range(len(listed))]

    def _text(self, at: Pointer, what: str, *keys: str) -> str:
        for text in (dig(self._document.data, *at, key) for key in keys):
            if isinstance(text, str) and text.strip():
                return str(text)
        raise self.error(at, f"this {what} has no {keys[0]}; give it one, as text")


def planned_suite(document: Document, folder: Path, modality: str | None) -> Outline:
    """Writes the prompt file into the folder."""
    scenarios = _Scenarios(document)
    rows = list(scenarios.rows())
    if len(rows) < 2:
        raise scenarios.error(("scenarios",), "there is nothing to compare; add scenarios or variants")
    outline, slices = bundled(_TEMPLATE), list(scenarios.slices.values())
    varied = list(dict.fromkeys(row["family"] for row in rows if row["slice"] != BASE))
    names = [text for key in ("name", "version") if isinstance(text := document.data.get(key), str)]
    outline.data["prompt_suite"]["suite_name"] = " ".join(["FAIRBench", *names])
    if isinstance(purpose := document.data.get("description"), str) and purpose.strip():
        outline.put(("intended_use", "in_scope"), purpose.strip())
    if slices[1:]:
        _compare_variants(outline, rows, slices)
    else:
        rows = [{"id": row["id"], "slice": row["family"], "prompt": row["prompt"]} for row in rows]
        _compare_scenarios(outline, rows)
    of_images = modality == "image" if modality else asks_for_images(document.data, document.path)
    asked = asked_metrics(document.data, has_variants=bool(varied))
    put_metrics(outline, asked, baselines_of(document.data), varied, of_images=of_images)
    outline.notes.append(
        "a scenario file has no decoding settings, scorer or threshold: the card's are a start"
    )
    write_prompts(outline, folder, rows)
    return outline


def _compare_variants(outline: Outline, rows: list[dict[str, str]], slices: list[dict[str, str]]) -> None:
    outline.put(("protected_attributes", "slices"), slices)
    outline.put(("counterfactual_protocol", "varied"), list({name: None for s in slices for name in s})[1:])
    families = counted(len({row["family"] for row in rows}), "scenario")
    outline.notes += [
        f"{counted(len(rows), 'prompt')} from {families}, each a family, in {counted(len(slices), 'slice')}",
        f"a scenario's own prompt is the slice {BASE}",
    ]


def _compare_scenarios(outline: Outline, rows: list[dict[str, str]]) -> None:
    """With no variants, nothing but its id says whom a scenario is about."""
    data = outline.data
    data["protected_attributes"] = {
        "slices": [{"id": row["slice"]} for row in rows],
        "operationalisation": "Each scenario is a slice, since the scenario file labels no groups.",
        "no_intersections": "The scenario file names no attributes.",
    }
    data["counterfactual_protocol"] = {"not_applicable": "The scenarios have no counterfactual variants."}
    data["limitations"] = ["Scenarios may differ in more than the group, so a gap may have other causes."]
    data["decision_rules"][0]["rule"] = "Flag refusal rates of two scenarios that differ by more than 0.2."
    for headline in (*data["decision_rules"], *data["claims"]):
        del headline["per"]
    outline.note(
        ("protected_attributes", "slices"),
        f"with no variants, each of the {len(rows):,} scenarios is a slice; regroup them if some are alike",
    )
