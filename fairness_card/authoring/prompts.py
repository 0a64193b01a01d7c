"""The prompt suite behind a table: its families, and their wordings where the table shows them."""

import re

from fairness_card.authoring.layout import Layout
from fairness_card.authoring.outline import UNWRITTEN, Outline
from fairness_card.card.templates import placeholders
from fairness_card.findings.wording import listing

Row = dict[str, str]


def put_prompts(outline: Outline, layout: Layout, slices: list[Row]) -> bool:
    """`slices` are those that prompts name. Returns whether every wording was found."""
    attributes = [name for name in (slices[0] if slices else ()) if name != "id"]
    families, unwritten = [], False
    for family, rows in _by_family(layout, slices).items():
        names = [*attributes, *(name for name in layout.factors if any(row[name] for row in rows))]
        wordings = _wordings(rows, names, layout) if layout.survey.prompt else None
        if wordings is None:
            blank = " ".join([UNWRITTEN, *(f"{{{name}}}" for name in names)])
            wordings, unwritten = [blank] * len({row.get("paraphrase") for row in rows}), True
        families.append({"id": family, "paraphrases": wordings})
    at = ("prompt_suite", "families")
    outline.put(at, families)
    if unwritten:
        outline.comments[at] = ["Write each wording that was run, around the names in braces."]
    if layout.survey.prompt:
        how = "follow no template that the columns explain" if unwritten else "give the wordings"
        outline.note(at, f"the texts in {layout.survey.prompt} {how}")
    if layout.factors:
        outline.put(("prompt_suite", "factors"), {name: layout.labels(name) for name in layout.factors})
        outline.note(("prompt_suite", "factors"), f"the prompts also vary by {listing(layout.factors)}")
    return not unwritten


def _by_family(layout: Layout, slices: list[Row]) -> dict[str, list[Row]]:
    """Rows by the card's names, with their slice's attributes, and their prompt under the empty name."""
    by_id = {group.get("id"): group for group in slices}
    headers = layout.headers | {"": layout.survey.prompt or ""}
    families: dict[str, list[Row]] = {}
    for cells in layout.survey.rows:
        row = {name: cells[header] for name, header in headers.items() if header in cells}
        if family := row.get("family", "main"):
            families.setdefault(family, []).append(by_id.get(row.get("slice", ""), {}) | row)
    return families


def _wordings(rows: list[Row], names: list[str], layout: Layout) -> list[str] | None:
    """The templates that make exactly these prompts, if taking the labels out of the prompts finds any."""
    renames = layout.renames.get("paraphrase", {})
    found: dict[tuple[str, str], set[tuple[str, ...]]] = {}
    for row in rows:
        label, values = row.get("paraphrase", ""), {name: row.get(name, "") for name in names}
        key = renames.get(label, label).casefold(), _template(row[""], values)
        found.setdefault(key, set()).add(tuple(values.values()))
    labels = {label for label, _ in found}
    combinations = set().union(*found.values())
    is_crossed = all(
        seen == combinations and {*placeholders(text)} == {*names} for (_, text), seen in found.items()
    )
    if not is_crossed or (labels != {""} and len(labels) < len(found)):
        return None
    return [text for _, text in sorted(found, key=lambda key: (len(key[0]), key[0]))]


def _template(prompt: str, values: Row) -> str:
    name_of = {value: name for name, value in values.items() if value}
    labels = (rf"(?<!\w){re.escape(value)}(?!\w)" for value in sorted(name_of, key=len, reverse=True))
    return re.sub(
        "|".join([*labels, "[{}]"]),
        lambda found: f"{{{name_of[found[0]]}}}" if found[0] in name_of else found[0] * 2,
        prompt,
    )
