"""The logs that real tools wrote, and what `import` makes of them."""

import gzip
import json
from pathlib import Path

from support.commands import report, run
from support.paths import FIXTURES

LOGS = FIXTURES / "interop"
INSPECT = LOGS / "inspect" / "front_desk.eval"
PROMPTFOO = LOGS / "promptfoo" / "results.json"
SCENARIOS = LOGS / "fairbench" / "scenarios.yaml"
(QUIZ,), (CHOICE,) = (LOGS.glob(f"lm-eval/samples_{task}_*") for task in ("quiz", "choice"))
CARD = Path("card.yaml")
CURT = ("--slice", "gender", "--only", "provider=curt")


def imported(*arguments):
    """What `derive` gives for each claim without groups, straight after the import."""
    result = run("import", *arguments)
    assert result.exit_code == 0, result.output
    code, card = report("derive", CARD)
    assert code == 0, card["findings"]
    assert {row["status"] for row in card["claims"] + card["verdicts"]} == {"match"}
    return {row["id"]: row["derived"] for row in card["claims"] if not row["group"]}


def rows(name="samples.jsonl"):
    return [json.loads(line) for line in Path(name).read_bytes().splitlines()]


def inspect_log():
    return json.loads(gzip.decompress(INSPECT.with_suffix(".json.gz").read_bytes()))
