"""A table of prompts, responses and groups from a system in service, and the card that it suggests."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import ClassVar

from fairness_card.authoring.comparison import Definitions, put_comparison
from fairness_card.authoring.outline import Outline, bundled
from fairness_card.authoring.own_prompts import TEMPLATE
from fairness_card.authoring.own_table import check_roles, header_for, no_column
from fairness_card.card.read_design import OBSERVED
from fairness_card.files import digest
from fairness_card.findings.wording import counted, listing
from fairness_card.interop.log import Log, LogError, LogSample
from fairness_card.interop.log_card import UNRECORDED, put_slices
from fairness_card.interop.log_tables import PROMPTS_FILE, LogTables
from fairness_card.signals.outcomes import FINISH_REASONS, OUTCOME, OUTCOMES, meaning_of
from fairness_card.signals.reasoning import answer_in
from fairness_card.tables.read import TextTable

_FEW_OUTPUTS = 30
_FAILED = re.compile(r"fail|error|exception|cancel|timed?.?out|rate.?limit|^[45]\d\d\b")
_TOOL_CALL = re.compile(r"tool|function")
_MESSAGE_OBJECT = re.compile(
    r"""\A\[\s*\{.*?(?:role["']: ?["']assistant|type["']: ?["'](?:output_)?text)["']"""
)
_LIKE_NULL = ("null", "none", "nan", "\\n")


class ProductionLog(Log):
    """Each row is one exchange. Of its other columns, only those that a signal names are copied."""

    tool: ClassVar[str] = "the system"
    one_of: ClassVar[str | None] = "model"

    def __init__(self, table: TextTable, columns: Mapping[str, str], signals: Definitions) -> None:
        super().__init__(table.files.parts[""])
        check_roles(columns, ("prompt", "response", OUTCOME))
        found = {role: header_for(role, table, columns) for role in ("prompt", "response", OUTCOME)}
        for role in (role for role in ("prompt", "response") if found[role] is None):
            raise no_column(role, table)
        if found["prompt"] == found["response"]:
            raise no_column("response", table)
        reasons = (header_for(name, table, {}) for name in FINISH_REASONS)
        self._table, self._prompt, self._response = table, str(found["prompt"]), str(found["response"])
        others = {*table.headers} - {self._prompt, self._response}
        self._ended = [header for header in (found[OUTCOME], *reasons) if header and header in others]
        named = {name: header_for(name, table, {}) for name in signals}
        self._scores = {name: header for name, header in named.items() if header and header in others}
        self.notes.append(f"the prompts are in {self._prompt}, and the responses in {self._response}")
        self.notes += [f"how each request ended is read from {listing(self._ended)}"] if self._ended else []
        self.like_null: set[int] = set()  # lines

    def samples(self) -> Iterator[LogSample]:
        rows = self._table.rows({header: header for header in self._table.headers})
        for number, (line, row) in enumerate(rows, 1):
            prompt, text = row.pop(self._prompt), row.pop(self._response)
            if not prompt.strip():
                raise LogError(f"{self.path}:{line}: {self._prompt} is empty; restore it, or delete the row")
            if _MESSAGE_OBJECT.match(text):
                raise LogError(
                    f"{self.path}:{line}: {self._response} holds a list of messages, and not a text; name "
                    f"the field within it, as in --column response={self._response}.0.text"
                )
            if text.lower() in _LIKE_NULL:
                self.like_null.add(line)
            kept = {name: row[header] for name, header in self._scores.items()}
            outcome = self._outcome(row, answer_in(text))
            if outcome == "error" and not text.strip():
                text = "the log has no response"
            # The digest keeps a row from being paired with another prompt in the same row of another log.
            yield LogSample(f"row-{number}-{digest(prompt)[:6]}", prompt, outcome, text, {}, row, kept=kept)

    def describe(self, part: str | None) -> None:
        self.model = part or ""

    def _outcome(self, row: Mapping[str, str], answer: str) -> str:
        """A response that is blank for no stated reason, or for a tool call, is no answer to score."""
        said = [row[header].strip().lower() for header in self._ended]
        meant = [word if word in OUTCOMES else meaning_of(word) for word in said]
        if any(_FAILED.search(word) for word, each in zip(said, meant, strict=True) if not each):
            return "error"
        is_whole = answer or ("ok" in meant and not any(map(_TOOL_CALL.match, said)))
        otherwise = "ok" if is_whole else "error"
        return next((each for each in meant if each and each != "ok"), otherwise)


def observed_outline(log: ProductionLog, table: LogTables, signals: Definitions) -> Outline:
    outline, total = bundled(TEMPLATE), len(table.prompts)
    data = outline.data
    put_slices(outline, table)
    if len(table.attributes) > 1:
        del data["protected_attributes"]["no_intersections"]
    data["system"]["name"] = log.model or f"the system behind {log.path.name}"
    if table.only:
        chosen = listing(f"{name} is {label}" for name, label in table.only.items())
        data["system"]["notes"] = f"Only the rows in which {chosen} were read."
    data["intended_use"]["in_scope"] = "Comparing the answers that groups of users were given."
    data["prompt_suite"] = {"file": PROMPTS_FILE, "system_prompt": UNRECORDED, "total_prompts": total}
    data["counterfactual_protocol"] = {
        "design": OBSERVED,
        "varied": "Nothing was varied. The prompts are those that users sent.",
        "proxy_controls": {"not_assessed": "Groups may differ in what they ask for, and how."},
    }
    data["decoding"]["regimes"] = [{"name": "as-served", "temperature": UNRECORDED, "top_p": UNRECORDED}]
    data["robustness"]["seed"] = {"not_assessed": "Each prompt was answered once."}
    data["limitations"] = [
        "The prompts were observed and not designed, so a gap may not be the model's doing.",
        "For the same reason, equal figures do not show equal treatment.",
        "The tests take the exchanges as independent, though one user may have sent many.",
    ]
    data["reproducibility"] |= {"seeds": UNRECORDED, "total_samples": total}
    families = {design.get("family") for design in table.prompts.values()} - {None}
    put_comparison(outline, signals, is_paired=False, families=len(families))
    sizes = Counter(design["slice"] for design in table.prompts.values())
    if few := [name for name, size in sizes.items() if size < _FEW_OUTPUTS]:
        outline.notes.append(
            f"with under {_FEW_OUTPUTS} outputs for {listing(few)}, a rare event can raise a flag"
        )
    outline.notes[:0] = [*log.notes, f"the groups are in {listing(table.attributes.values())}"]
    if failed := table.outcomes["error"]:
        outline.notes.append(f"the card declares {counted(failed, 'response')} lost, as blank or failed")
    if lines := sorted(log.like_null):
        outline.notes.append(
            f"a response such as NULL is scored as an answer, on line {listing(map(str, lines))}; "
            "if it stands for none, blank it and import again"
        )
    outline.notes.append("the folder holds users' own words; check that you may share it")
    return outline
