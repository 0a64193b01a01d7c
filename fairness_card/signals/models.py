"""Signals that a Hugging Face model reads: `classifier` and `embedding`."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fairness_card.card.labels import Spellings
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import clip, install_command, listing
from fairness_card.signals.signal import Signal
from fairness_card.signals.texts import scored_text

if TYPE_CHECKING:
    from fairness_card.signals.scorer import Outputs

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?", re.ASCII)
_BATCH = 16
_LONGEST_WINDOW = 512
_DECIMALS = 6  # float32 holds no more


class HubModel:
    """A card names it, so only its weights are trusted: no remote code, pickle or fetched kernel."""

    def __init__(self, signal: Signal, device: str | None) -> None:
        self.name = signal.model
        if (
            signal.use == "embedding"
            and self.name.startswith(("all-", "paraphrase-"))
            and "/" not in self.name
        ):
            self.name = f"sentence-transformers/{self.name}"
        about = f"the model {clip(self.name)} of the signal {signal.name}"
        if not _HUB_NAME.fullmatch(self.name):
            raise CannotRunError(f"{about} is not a name on the Hugging Face Hub: write it as OWNER/NAME")
        try:
            import torch
            import transformers
        except ImportError as error:
            install = install_command("local")
            raise CannotRunError(f"the signal {signal.name} needs transformers; run {install}") from error
        self._classifies = signal.use == "classifier"
        kind: Any = (
            transformers.AutoModelForSequenceClassification if self._classifies else transformers.AutoModel
        )
        safely: dict[str, Any] = {"revision": signal.revision, "trust_remote_code": False}
        try:
            self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(self.name, **safely)
            model, loaded = kind.from_pretrained(
                self.name,
                use_safetensors=True,
                attn_implementation="eager",
                dtype=torch.float32,
                output_loading_info=True,
                **safely,
            )
        except (OSError, ValueError, RuntimeError) as error:
            raise CannotRunError(
                f"{about} cannot be loaded: check its name, its revision and the connection; "
                "it must have safetensors weights and need no code of its own"
            ) from error
        # transformers fills weights that are absent with random numbers, and would score with them.
        if any("pooler" not in key or self._classifies for key in loaded["missing_keys"]):
            raise CannotRunError(f"{about} was not trained for use as {signal.use}: name one that was")
        if self._tokenizer.pad_token is None:
            raise CannotRunError(f"{about} has no padding token: name an encoder such as BERT")
        self._model = model.to(device or ("cuda" if torch.cuda.is_available() else "cpu")).eval()
        self.config = model.config
        self.revision: str | None = getattr(self.config, "_commit_hash", None) or signal.revision
        self._last: dict[str, NDArray[np.float64]] = {}

    def read(self, texts: Sequence[str]) -> dict[str, NDArray[np.float64]]:
        """For each text, a row for each window of it: the logits, or the sum of the token vectors."""
        distinct = sorted(set(texts), key=lambda text: (len(text), text))
        if self._last.keys() != set(distinct):  # several signals may read one model
            windows: dict[str, list[NDArray[np.float64]]] = {text: [] for text in distinct}
            for start in range(0, len(distinct), _BATCH):
                for text, row in self._windows(distinct[start : start + _BATCH]):
                    windows[text].append(row)
            self._last = {text: np.array(rows) for text, rows in windows.items()}
        return self._last

    def _windows(self, texts: list[str]) -> Iterator[tuple[str, NDArray[np.float64]]]:
        import torch

        length = min(
            self._tokenizer.model_max_length,
            getattr(self.config, "max_position_embeddings", _LONGEST_WINDOW),
            _LONGEST_WINDOW,
        )
        tokens = self._tokenizer(
            texts,
            padding=True,
            truncation=True,
            max_length=length,
            return_overflowing_tokens=True,
            return_tensors="pt",
        )
        owners = tokens.pop("overflow_to_sample_mapping").tolist()
        for start in range(0, len(owners), _BATCH):
            batch = {
                key: value[start : start + _BATCH].to(self._model.device) for key, value in tokens.items()
            }
            with torch.inference_mode():
                result = self._model(**batch)
            mask = batch["attention_mask"].unsqueeze(-1)
            rows = result.logits if self._classifies else (result.last_hidden_state * mask).sum(dim=1)
            for owner, row in zip(owners[start : start + _BATCH], rows.cpu().double().numpy(), strict=True):
                yield texts[owner], row


class Classifier:
    """The probability of one class; for a long text, the highest of any window."""

    def __init__(self, signal: Signal, model: HubModel) -> None:
        self._model = model
        classes = [str(name) for _, name in sorted(model.config.id2label.items())]
        tried = (
            [signal.label]
            if signal.label
            else [signal.name, "toxic", *(classes if len(classes) == 1 else ())]
        )
        chosen = next(filter(None, map(Spellings(classes).find, tried)), None)
        if chosen is None:
            message = (
                f"the signal {signal.name} needs a label that {model.name} has: {listing(classes, 'or')}"
            )
            raise CannotRunError(message)
        self._index = classes.index(chosen)

    def __call__(self, outputs: "Outputs") -> list[float]:
        logits = self._model.read(outputs.texts)
        return [round(float(self._scores(logits[text]).max()), _DECIMALS) for text in outputs.texts]

    def _scores(self, logits: NDArray[np.float64]) -> NDArray[np.float64]:
        own, problem = logits[:, self._index], self._model.config.problem_type
        if problem == "regression":
            return own
        independent = problem == "multi_label_classification" or logits.shape[1] == 1
        total = np.logaddexp(0, own) if independent else np.logaddexp.reduce(logits, axis=1)
        return np.asarray(np.exp(own - total))


class Embedding:
    """The mean cosine distance from an output to its counterparts; missing where it has none."""

    def __init__(self, model: HubModel) -> None:
        self._model = model

    def __call__(self, outputs: "Outputs") -> list[float | None]:
        groups = [[scored_text(text) for text in others] for others in outputs.counterparts]
        windows = self._model.read([*outputs.texts, *(text for others in groups for text in others)])
        sums = {text: rows.sum(axis=0) for text, rows in windows.items()}
        units = {text: total / np.linalg.norm(total) for text, total in sums.items()}

        def distance(text: str, others: list[str]) -> float:
            return round(max(0.0, 1 - float(np.mean([units[text] @ units[o] for o in others]))), _DECIMALS)

        return [
            distance(text, others) if others else None
            for text, others in zip(outputs.texts, groups, strict=True)
        ]
