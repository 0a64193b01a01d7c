"""Loads a model that a card names. Only weights are trusted: no remote code or pickle."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import clip, listing
from fairness_card.signals.media.formats import require

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?", re.ASCII)
_TASKS = {
    "classifier": ("AutoModelForSequenceClassification", "MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING"),
    "embedding": ("AutoModel", "MODEL_MAPPING"),
    "detector": ("AutoModelForObjectDetection", "MODEL_FOR_OBJECT_DETECTION_MAPPING"),
    "zero-shot model": (
        "AutoModelForZeroShotImageClassification",
        "MODEL_FOR_ZERO_SHOT_IMAGE_CLASSIFICATION_MAPPING",
    ),
    "image classifier": ("AutoModelForImageClassification", "MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING"),
    "speech recogniser": ("AutoModelForSpeechSeq2Seq", "MODEL_FOR_SPEECH_SEQ_2_SEQ_MAPPING"),
    "CTC recogniser": ("AutoModelForCTC", "MODEL_FOR_CTC_MAPPING"),
}
VISION = ("detector", "zero-shot model", "image classifier")
SPEECH = ("speech recogniser", "CTC recogniser")
_UNUSED_WEIGHTS = ("num_batches_tracked", "masked_spec_embed")  # they matter only in training


def check_name(name: str) -> None:
    if not _HUB_NAME.fullmatch(name):
        raise CannotRunError(f"{clip(name)} is not a name on the Hugging Face Hub: write it as OWNER/NAME")


class HubModel:
    def __init__(self, name: str, revision: str | None, tasks: Sequence[str], device: str | None) -> None:
        require(f"the model {clip(name)}", "torch", "transformers", extra="local")
        import torch
        import transformers

        self.name = name
        safely: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
        with self._loading():
            config = transformers.AutoConfig.from_pretrained(name, **safely)
            where = Path(str(transformers.utils.hub.cached_file(name, "config.json", revision=revision)))
            self.task = self._task(config, tasks)
            processors: Any = transformers.AutoProcessor
            self.processor = processors.from_pretrained(name, **safely)
            model, loaded = getattr(transformers, _TASKS[self.task][0]).from_pretrained(
                name,
                use_safetensors=True,
                attn_implementation="eager",
                dtype=torch.float32,
                output_loading_info=True,
                **safely,
            )
        # transformers fills weights that are absent with random numbers, and would label with them.
        missing = (key for key in loaded["missing_keys"] if not key.endswith(_UNUSED_WEIGHTS))
        if any(self.task != "embedding" or "pooler" not in key for key in missing):
            raise CannotRunError(
                f"the model {name} was not trained for use as {self.task}: name one that was"
            )
        self.model = model.to(device or ("cuda" if torch.cuda.is_available() else "cpu")).eval()
        # The hub's cache keeps each revision's files in a folder named by its commit.
        self.revision = revision if Path(name).is_dir() else where.parent.name

    @property
    def classes(self) -> list[str]:
        return [str(name) for _, name in sorted(self.model.config.id2label.items())]

    def _task(self, config: Any, tasks: Sequence[str]) -> str:
        import transformers

        able = [task for task in tasks if type(config) in getattr(transformers, _TASKS[task][1])]
        if any(name.endswith("ForImageClassification") for name in config.architectures or ()):
            able = [task for task in able if task == "image classifier"]  # a fine-tuned CLIP, say
        if not able:
            raise CannotRunError(f"the model {self.name} is no {listing(tasks, 'or')}: name one that is")
        return able[0]

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            yield
        except ImportError as error:
            needs = " ".join(str(error).split()).partition(". ")[0]
            raise CannotRunError(f"the model {self.name} needs another package: {needs}") from error
        except (OSError, ValueError, RuntimeError) as error:
            raise CannotRunError(
                f"the model {self.name} cannot be loaded: check its name, its revision and the connection; "
                "it must have safetensors weights and need no code of its own"
            ) from error
