"""Has the runner score answers that came with an imported file, so that they make a run like any other."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fairness_card.card.design import PROMPT_ID
from fairness_card.card.edit import dump
from fairness_card.files import CARD
from fairness_card.findings import CannotRunError
from fairness_card.interop.log_tables import ImportChoice
from fairness_card.report import Report
from fairness_card.runner.backends import Options, System
from fairness_card.runner.backends.files import Files
from fairness_card.runner.folder import write_text
from fairness_card.runner.generate import GENERATING, Progress
from fairness_card.runner.run import run


class _Recorded(Files):
    key = PROMPT_ID  # each prompt has one answer


def run_on_recorded(
    plan: dict[str, Any], answers: Path, sources: Sequence[str], choice: ImportChoice, progress: Progress
) -> Report:
    """Replaces the folder of the prompt file and the answers with that of their run."""
    draft = answers.parent
    inputs = draft.rename(draft.with_name("inputs"))
    backend = _Recorded(str(inputs / answers.name), Options())
    plan["system"]["name"] = choice.system_name or plan["system"]["name"]
    plan["system"]["version"] = choice.system_version or "not recorded"
    backend.system = System(plan["system"]["name"], plan["system"]["version"])
    backend.models = [f"files:{name}" for name in sources]
    write_text(inputs / CARD, dump(plan))

    def tell(stage: str, done: int, total: int) -> None:
        if stage != GENERATING:
            progress(stage, done, total)

    result = run(inputs / CARD, model=backend, out=draft, progress=tell, **choice.scoring)
    if result.folder is None:
        error = next(each for each in result.report.findings if each.severity == "error")
        raise CannotRunError(f"no card can be made of this: {error.message}; {error.hint}")
    return result.report
