"""Cards in the draft format that came before 1.0: its required keys, and its totals."""

from collections.abc import Iterator
from typing import Any

from fairness_card.card.format import DRAFT, FIRST
from fairness_card.card.scalars import native
from fairness_card.disclosures.schema_errors import problems_under
from fairness_card.findings import Problem
from fairness_card.findings.wording import counted

_UNCHECKED = Problem(
    "draft-format",
    (),
    "the card is in the draft format, so none of its numbers was checked",
    "run `fairness-card migrate` to move it to the current format, where each number is a claim over a table",
)


def draft_problems(data: Any) -> list[Problem]:
    problems = problems_under(DRAFT.validator("card"), data, FIRST)
    faulty = {problem.at for problem in problems}
    totals = [problem for problem in _totals(native(data)) if problem.at not in faulty]
    return [*problems, *totals, _UNCHECKED]


def _totals(card: Any) -> Iterator[Problem]:
    """A total is checked wherever the card gives all that it follows from."""
    stated_prompts = _whole(card, "prompt_suite", "total_prompts")
    prompts, product = _prompts(card) or (stated_prompts, "")
    if stated_prompts is not None and prompts is not None and prompts != stated_prompts:
        yield _mismatch(("prompt_suite", "total_prompts"), stated_prompts, prompts, product)

    per_prompt = _whole(card, "decoding", "seeds_per_prompt")
    listed = _length(card, "reproducibility", "seeds")
    if per_prompt is not None and listed and per_prompt != listed:
        message = f"seeds lists {counted(listed, 'seed')}, but seeds_per_prompt is {per_prompt}"
        yield Problem("seeds-mismatch", ("reproducibility", "seeds"), message, "correct one or the other")

    stated = _whole(card, "reproducibility", "total_samples")
    regimes = _length(card, "decoding", "regimes")
    seeds = per_prompt or listed
    if stated is None or not (prompts and regimes and seeds):
        return
    # A total that follows from either side of a disagreement above is not a second error.
    if all(stated != p * regimes * s for p in (prompts, stated_prompts) for s in (seeds, listed) if p and s):
        product = f"{counted(prompts, 'prompt')} × {counted(regimes, 'regime')} × {counted(seeds, 'seed')}"
        yield _mismatch(("reproducibility", "total_samples"), stated, prompts * regimes * seeds, product)


def _prompts(card: Any) -> tuple[int, str] | None:
    slices = _length(card, "protected_attributes", "slices")
    families = _find(card, "prompt_suite", "families")
    if not slices or not isinstance(families, list):
        return None
    counts = [_length(family, "paraphrases") or int(bool(_find(family, "template"))) for family in families]
    if not counts or not all(counts):
        return None
    occupations = _length(card, "prompt_suite", "occupations")
    terms = [(slices, "slice"), (occupations, "occupation"), (sum(counts), "paraphrase")]
    return slices * (occupations or 1) * sum(counts), " × ".join(counted(*term) for term in terms if term[0])


def _mismatch(at: tuple[str, str], stated: int, derived: int, product: str) -> Problem:
    message = f"{at[-1]} is {stated:,}, but the design gives {derived:,}"
    return Problem("total-mismatch", at, message, f"write {derived}, or correct the design", detail=product)


def _find(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _whole(value: Any, *keys: str) -> int | None:
    found = _find(value, *keys)
    return int(found) if type(found) is int or (isinstance(found, float) and found.is_integer()) else None


def _length(value: Any, *keys: str) -> int:
    found = _find(value, *keys)
    return len(found) if isinstance(found, list) else 0
