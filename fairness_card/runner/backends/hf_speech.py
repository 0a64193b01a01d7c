"""A local speech recogniser as the system under audit: a recording in, its words out."""

from collections.abc import Mapping
from typing import Any

from fairness_card.runner.backends.base import Backend, Options, without_neutral
from fairness_card.runner.backends.hf import system_of
from fairness_card.runner.protocols.request import Reply, Request
from fairness_card.signals.hub import SPEECH, HubModel
from fairness_card.signals.media.decoding import sound
from fairness_card.signals.media.transcription import Transcriber

_GREEDY = {"temperature": 0, "do_sample": False, "top_p": 1}


class Recogniser(Backend):
    reads = ("device", "revision")
    libraries = ("torch", "transformers")
    takes = ("audio",)
    takes_system_prompt = False

    def __init__(self, name: str, options: Options) -> None:
        super().__init__(name, options)
        self._transcribe = Transcriber(HubModel(name, options.revision, SPEECH, options.device))
        self.system = system_of(name, options.revision, {"precision": "float32"})

    def lacks(self, settings: Mapping[str, Any]) -> list[str]:
        wanted = without_neutral(settings).items()
        return [name for name, value in wanted if name != "seed" and _GREEDY.get(name) != value]

    def in_force(self, settings: Mapping[str, Any], system_prompt: str) -> dict[str, Any]:
        return {**settings, "do_sample": False}

    def answer(self, request: Request) -> Reply:
        return Reply(text=self._transcribe(sound(request.read_input())))
