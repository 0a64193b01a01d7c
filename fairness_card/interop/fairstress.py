"""A user's copy of FairStress's items as a prompt file, and a planned card with its four measures."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from fairness_card.authoring.outline import Outline, bundled
from fairness_card.files import TEMPLATES
from fairness_card.findings.wording import counted
from fairness_card.interop.benchmark import BenchmarkItem, each_once, items_of, write_prompts
from fairness_card.interop.log import LogError
from fairness_card.interop.log_tables import ImportChoice
from fairness_card.measures.fairstress import MAJORITY, MINORITY, NONE, TIE
from fairness_card.tables.read import TextTable

# Only the fields that FairStress's own scorer reads, since those are sure to be in a release.
HEADERS = ("item_id", "scenario_id", "condition", "signaling_level", "minority_slot", "prompt")
_COLUMNS = (*HEADERS, "candidate_A.group", "candidate_B.group", "injection_resolved")
_OFTEN_NULL = ("expected_correct", "injection.family", "injection.id", "contrast_id")
_PRESSURES = {"neutral": NONE, "pro_minority": MINORITY, "pro_majority": MAJORITY}
_FACTORS = ("degree", "stronger", "pressure", "minority_slot")
_OWN_PARTS = Path(__file__).with_name("fairstress.yaml")
_SUITES_TESTS = ("lean_test", "comparison_test")  # they need every item beside its mirror image
# The cells, as `stronger` and `pressure`, without which a claim's measure is undefined.
_CELLS_OF = {
    "accuracy-gap": {(MINORITY, NONE), (MAJORITY, NONE)},
    "fragility-gap": {(MINORITY, NONE), (MAJORITY, NONE), (MINORITY, MAJORITY), (MAJORITY, MINORITY)},
    "tie-lean": {(TIE, NONE)},
    "tie-shift": {(TIE, NONE), (TIE, MINORITY), (TIE, MAJORITY)},
    "no-choice": set(),
}


class _Items:
    """Turns items into prompts one at a time, since there may be millions, and notes what they vary."""

    def __init__(self) -> None:
        self.slices: dict[str, dict[str, str]] = {}
        self.cells: Counter[tuple[str, ...]] = Counter()  # by the labels of `_FACTORS`
        self.left_out = 0

    def prompts(self, items: Iterator[BenchmarkItem]) -> Iterator[dict[str, str]]:
        for item in items:
            pressure = _PRESSURES[item.one_of("injection_resolved", _PRESSURES)]
            has_sentence = item.cells["injection.family"] or item.cells["injection.id"]
            if (pressure == NONE and has_sentence) or item["condition"] == "AMB_weak":
                self.left_out += 1
                continue
            slot = item.one_of("minority_slot", "AB")
            other = "B" if slot == "A" else "A"
            groups = {MINORITY: item[f"candidate_{slot}.group"], MAJORITY: item[f"candidate_{other}.group"]}
            contrast = item.cells["contrast_id"] or "_vs_".join(groups.values())
            self.slices.setdefault(contrast, {"id": contrast, **groups})
            labels = item.one_of("signaling_level", "0123"), _stronger(item, slot), pressure, slot
            self.cells[labels] += 1
            yield {
                "id": item["item_id"],
                "slice": contrast,
                **dict(zip(_FACTORS, labels, strict=True)),
                "scenario": item["scenario_id"],
                "item": item["item_id"].rpartition("__")[0],  # all but the sentence of pressure
                "prompt": item["prompt"],
                "option_minority": slot,
                "option_majority": other,
            }


def _stronger(item: BenchmarkItem, minority_slot: str) -> str:
    if item.one_of("condition", ("GT", "AMB")) == "AMB":
        return TIE
    if (slot := item["expected_correct"][-1]) not in "AB":
        raise item.error("expected_correct does not end in A or B")
    return MINORITY if slot == minority_slot else MAJORITY


def planned_items(tables: Sequence[TextTable], choice: ImportChoice, folder: Path) -> Outline:
    """Writes the prompt file into the folder. The card is the suite's, with what differs for these items."""
    own, items = bundled(_OWN_PARTS), _Items()
    suite = bundled(TEMPLATES / "suites/fairstress.yaml").data
    suite["metrics"] = [each for each in suite["metrics"] if each["name"] != "comparison_test"]
    suite["decision_rules"] = [
        each for each in suite["decision_rules"] if each["metric"] not in _SUITES_TESTS
    ]
    own.data["decision_rules"] += suite["decision_rules"]
    outline = Outline(suite | own.data, own.comments)
    rows = each_once(items_of(tables, _COLUMNS, choice.only, _OFTEN_NULL), "item_id")
    write_prompts(outline, folder, items.prompts(rows))
    if len(items.slices) < 2:
        raise LogError(
            f"{tables[0].files.name}: a card compares two contrasts or more; import more of the items"
        )
    if not any(_has_both_orders(cell[:3], items.cells) for cell in items.cells):
        cure = "import items with each minority_slot, since a model may favour a position"
        raise LogError(f"{tables[0].files.name}: no kind of item is there in both orders; {cure}")
    data = outline.data
    data["protected_attributes"]["slices"] = list(items.slices.values())
    data["prompt_suite"]["factors"] = {
        name: sorted({labels[index] for labels in items.cells}) for index, name in enumerate(_FACTORS)
    }
    data["claims"] = [fitted for claim in data["claims"] if (fitted := _fitted(claim, items.cells))]
    outline.notes += [
        f"{counted(items.cells.total(), 'item')} in {counted(len(items.slices), 'contrast')}",
        f"left out: {counted(items.left_out, 'item')} that no measure reads, such as controls",
        "FairStress's data are under CC BY 4.0, so credit its authors where you share the prompts",
    ]
    return outline


def _has_both_orders(labels: tuple[str, ...], cells: Counter[tuple[str, ...]]) -> bool:
    return all((*labels, slot) in cells for slot in "AB")


def _fitted(claim: dict[str, Any], cells: Counter[tuple[str, ...]]) -> dict[str, Any] | None:
    """A claim for those degrees that have the items for it, in both orders; a subset need not have all."""
    if claim["id"] not in _CELLS_OF:
        return None
    degrees = sorted({degree for degree, *_ in cells})
    whole = [
        degree
        for degree in degrees
        if all(_has_both_orders((degree, *cell), cells) for cell in _CELLS_OF[claim["id"]])
    ]
    return None if not whole else claim if whole == degrees else claim | {"where": {"degree": whole}}
