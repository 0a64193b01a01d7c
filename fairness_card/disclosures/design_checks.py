"""Checks a card against itself: its totals, whether it varies what it says, and its choice of judge."""

import re
from collections.abc import Iterator

from fairness_card.card.design import Design, Template
from fairness_card.card.gaps import is_gap
from fairness_card.card.model import Card
from fairness_card.card.read_design import whole_number
from fairness_card.findings import Problem, shorten
from fairness_card.findings.wording import counted

TOTAL_PROMPTS = ("prompt_suite", "total_prompts")
TOTAL_SAMPLES = ("reproducibility", "total_samples")

_JUDGE = ("scorer", "judge_model")
_CALIBRATION = ("scorer", "calibration")


def design_problems(card: Card, design: Design) -> list[Problem]:
    return [*_totals(card, design), *_minimal_pairs(design), *_unused_factors(design)]


def _totals(card: Card, design: Design) -> Iterator[Problem]:
    stated_prompts, stated_samples = whole_number(card, *TOTAL_PROMPTS), whole_number(card, *TOTAL_SAMPLES)
    prompts = design.total_prompts
    if prompts is None:
        prompts = stated_prompts
    elif stated_prompts not in (None, prompts):
        message = f"total_prompts is {stated_prompts:,}; the suite makes {prompts:,}"
        hint = "correct the total, or declare every family, paraphrase, slice and factor that was used"
        yield Problem("total-mismatch", TOTAL_PROMPTS, message, hint, _first_family(design))
    if prompts is None or stated_samples is None or not design.regimes or design.seeds_per_prompt is None:
        return
    rounds = len(design.regimes) * design.seeds_per_prompt
    # A total that follows from the wrong total_prompts has that one cause.
    if stated_samples not in (prompts * rounds, (stated_prompts or prompts) * rounds):
        parts = (
            counted(prompts, "prompt"),
            counted(len(design.regimes), "regime"),
            counted(design.seeds_per_prompt, "seed"),
        )
        message = f"total_samples is {stated_samples:,}; {' × '.join(parts)} make {prompts * rounds:,}"
        hint = "count every request; outputs that were lost go under the table's `incomplete`"
        yield Problem("total-mismatch", TOTAL_SAMPLES, message, hint)


def _first_family(design: Design) -> str | None:
    if not design.families or not design.prompts:
        return None
    block = design.prompts[0]
    sizes = [f"{sum(labels.values())} {name}" for name, labels in block.columns.items() if name != "family"]
    return f"family {design.families[0].id} makes {' × '.join(sizes)} = {block.size():,}"


def _minimal_pairs(design: Design) -> list[Problem]:
    if not design.minimal_pairs:
        return []
    attribute = next(iter(design.attributes), "group")
    hint = f"use the slice's attributes, such as {{{attribute}}}, or name another design"
    if design.prompts and not design.families and not design.names_groups:
        return [
            Problem(
                "slice-not-varied", ("prompt_suite", "file"), "the prompt file has no slice column", "add one"
            )
        ]
    unvaried, alike = [], []
    for family in design.families:
        for name, template in family.paraphrases.items():
            which = f"paraphrase {name} of family {family.id}"
            if template.uses.isdisjoint(design.attributes):
                message = f"{which} is the same for every slice, in a design of minimal pairs"
                unvaried.append(Problem("slice-not-varied", template.at, message, hint))
            elif pair := _slices_alike(design, template):
                message = f"{which} is the same for the slices {pair[0]} and {pair[1]}"
                alike.append(
                    Problem("slices-alike", template.at, message, "use an attribute in which they differ")
                )
    return shorten(unvaried) + shorten(alike)


def _slices_alike(design: Design, template: Template) -> tuple[str, str] | None:
    used = [name for name in design.attributes if name in template.uses]
    first_with: dict[tuple[tuple[str, ...], ...], str] = {}
    for group in design.slices:
        first = first_with.setdefault(tuple(group.fields[name] for name in used), group.id)
        if first != group.id:
            return first, group.id
    return None


def _unused_factors(design: Design) -> Iterator[Problem]:
    if design.prompts is None:
        return
    for name in design.factors:
        if not any(name in block.columns for block in design.prompts):
            at = ("prompt_suite", "factors", name)
            yield Problem(
                "factor-unused",
                at,
                f"no prompt uses the factor {name}",
                f"write {{{name}}} in a template, or remove it",
                on_key=True,
            )


def judge_problems(card: Card) -> Iterator[Problem]:
    family = _family(card.known(*_JUDGE))
    if family and family == _family(card.known("system", "name")):
        message = "the judge is of the audited model's family, and may share its blind spots"
        yield Problem("judge-doubtful", _JUDGE, message, "use a judge from another maker")
    is_unchosen = card.get(*_JUDGE) is None or (card.planned and is_gap(card.get(*_JUDGE)))
    if not is_unchosen and is_gap(card.get(*_CALIBRATION)):
        message = "no calibration of the judge is disclosed, so its scores may not mean what its rubric says"
        yield Problem("judge-doubtful", _CALIBRATION, message, "compare it with people's ratings")


def _family(model: object) -> str | None:
    """The first word of a model's name, as `qwen` in `hf:Qwen/Qwen2.5-7B`."""
    found = re.search(r"[a-z]{2,}", re.split(r"[/:]", model.lower())[-1]) if isinstance(model, str) else None
    return found[0] if found else None
