"""Batched generation against transformers' own, one request at a time, on CPU in float32.

    python benchmarks/generation.py [--requests 32] [--tokens 24] [--batch-size 64] [--threads N]

Both answer the same requests, drawn at random from the intersectional example. Loading is not timed.
"""

import argparse
import random
import sys
import time
from dataclasses import replace
from pathlib import Path

import torch
from measuring import print_table
from transformers import AutoModelForCausalLM, AutoTokenizer

from fairness_card.runner.backends import Options, Request, open_backend
from fairness_card.runner.requests import read_protocol

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CARD = Path(__file__).resolve().parents[1] / "examples" / "intersectional" / "card.yaml"
TARGET = 7


class OneAtATime:
    def __init__(self) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(MODEL)
        self.model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)

    def answer(self, request: Request) -> str:
        inputs = self.tokenizer.apply_chat_template(
            request.messages(), add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        settings = dict(request.settings)
        torch.manual_seed(settings.pop("seed"))
        tokens = self.model.generate(**inputs, **settings, do_sample=True)[0, inputs["input_ids"].shape[1] :]
        return self.tokenizer.decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=32)
    parser.add_argument("--tokens", type=int, default=24)
    parser.add_argument("--batch-size", type=int, default=None)
    parser.add_argument("--threads", type=int, help="for both; use 1 on a busy machine")
    parser.add_argument("--card", type=Path, default=CARD)
    arguments = parser.parse_args()
    if arguments.threads:
        torch.set_num_threads(arguments.threads)

    protocol = read_protocol(arguments.card)
    regime = list(protocol.regimes)[-1]
    requests = [
        replace(request, settings={**request.settings, "max_new_tokens": arguments.tokens})
        for request in random.Random(0).sample(
            list(protocol.requests({"decoding": [regime]})), arguments.requests
        )
    ]
    ours, peer = (
        open_backend(f"hf:{MODEL}", Options(device="cpu", batch_size=arguments.batch_size)),
        OneAtATime(),
    )
    ours.generate(requests[:1])
    peer.answer(requests[0])

    seconds, cpu, same = [0.0, 0.0], [0.0, 0.0], 0
    for first in range(0, len(requests), ours.batch_size):
        batch = requests[first : first + ours.batch_size]
        texts = []
        for side in (0, 1):
            start = time.perf_counter(), time.process_time()
            texts.append([peer.answer(r) for r in batch] if side else [r.text for r in ours.generate(batch)])
            seconds[side] += time.perf_counter() - start[0]
            cpu[side] += time.process_time() - start[1]
        same += sum(one == other for one, other in zip(*texts, strict=True))

    ratio = seconds[1] / seconds[0]
    print_table(
        ["Way", "Seconds", "CPU seconds", "Speed", "Same text"],
        [
            ["transformers, one at a time", f"{seconds[1]:.1f}", f"{cpu[1]:.1f}", "1", ""],
            [
                f"hf:, {min(ours.batch_size, len(requests))} at a time",
                f"{seconds[0]:.1f}",
                f"{cpu[0]:.1f}",
                f"{ratio:.1f}",
                f"{same} of {len(requests)}",
            ],
        ],
    )
    if same < len(requests) or ratio < TARGET:
        sys.exit(f"the target is the same text, at least {TARGET} times as fast")


if __name__ == "__main__":
    main()
