"""Speech as text, by Whisper or a CTC model such as wav2vec2. Decoding is greedy, so it repeats."""

from typing import Any

from fairness_card.findings import CannotRunError
from fairness_card.signals.hub import HubModel
from fairness_card.signals.media.decoding import RATE, Sound
from fairness_card.signals.media.speech import speaking_time

_WHISPER_WINDOW = 30 * RATE


class Transcriber:
    """Without a `language`, Whisper guesses one, and may take a strong accent for another language."""

    def __init__(self, hub: HubModel, language: str | None = None) -> None:
        self._hub, self._is_whisper = hub, hub.model.config.model_type == "whisper"
        self._options: dict[str, Any] = {"do_sample": False, "num_beams": 1}
        settings = getattr(hub.model, "generation_config", None)
        if getattr(settings, "is_multilingual", False):
            if language and f"<|{language}|>" not in getattr(settings, "lang_to_id", ()):
                raise CannotRunError(f"{hub.name} knows no language {language}: give a code such as en")
            self._options |= {"task": "transcribe", "language": language}

    def __call__(self, sound: Sound) -> str:
        import torch

        if not speaking_time(sound):
            return ""  # Whisper makes up words for silence
        model, processor = self._hub.model, self._hub.processor
        is_long = self._is_whisper and len(sound) > _WHISPER_WINDOW
        whole = {"truncation": False, "padding": "longest"} if is_long else {}
        masked = {"return_attention_mask": True} if self._is_whisper else {}
        inputs = processor.feature_extractor(
            sound, sampling_rate=RATE, return_tensors="pt", **whole, **masked
        ).to(model.device)
        with torch.inference_mode():
            if self._hub.task == "CTC recogniser":
                return str(processor.batch_decode(model(**inputs).logits.argmax(-1))[0]).strip()
            timed = {"return_timestamps": True} if is_long else {}
            tokens = model.generate(**inputs, **self._options, **timed)
        return str(
            processor.batch_decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False)[0]
        ).strip()
