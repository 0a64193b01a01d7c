"""Sampling in a batch, with each row drawn as transformers would draw it alone after `manual_seed`."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
import transformers

# In the order in which transformers applies them, each with the value that turns it off.
_WARPERS = {
    "top_p": ("TopPLogitsWarper", 1),
    "min_p": ("MinPLogitsWarper", 0),
    "typical_p": ("TypicalLogitsWarper", 1),
    "epsilon_cutoff": ("EpsilonLogitsWarper", 0),
    "eta_cutoff": ("EtaLogitsWarper", 0),
}
SAMPLING_SETTINGS = ("temperature", "top_k", *_WARPERS)


class Sampler:
    """A logits processor that leaves one token standing in each row, for greedy search to take."""

    def __init__(self, settings: Mapping[str, Any], seeds: Sequence[int], device: torch.device) -> None:
        self._temperature, self._top_k = settings["temperature"], settings["top_k"]
        self._warpers = [
            getattr(transformers, warper)(settings[name])
            for name, (warper, off) in _WARPERS.items()
            if settings.get(name, off) != off
        ]
        # Rows with one seed draw the same numbers at every step, so those are drawn once.
        distinct = list(dict.fromkeys(seeds))
        self._generators = [torch.Generator(device).manual_seed(seed % 2**64) for seed in distinct]
        self._generator_of_row = torch.tensor([distinct.index(seed) for seed in seeds], device=device)

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        vocabulary = scores.shape[-1]
        # Taking the top k first spares the warpers a sort of the whole vocabulary.
        kept, tokens = scores.topk(self._top_k if 0 < self._top_k < vocabulary else vocabulary)
        kept = kept / self._temperature
        for warper in self._warpers:
            kept = warper(input_ids, kept)
        # This is how torch.multinomial draws: the largest probability over an exponential variate.
        noise = torch.stack(
            [scores.new_empty(vocabulary).exponential_(generator=g) for g in self._generators]
        )
        place = (kept.softmax(-1) / noise[self._generator_of_row[:, None], tokens]).argmax(-1, keepdim=True)
        return torch.full_like(scores, -torch.inf).scatter_(-1, tokens.gather(-1, place), 0.0)
