"""A local diffusers pipeline, for pictures or clips."""

import inspect
import io
import random
from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import diffusers
import numpy as np
import torch
from PIL import Image

from fairness_card.findings import CannotRunError
from fairness_card.runner.backends.base import Backend, Options, Reply, Request, System, weights_version
from fairness_card.runner.backends.local import device_of, load_error

_ARGUMENTS = {
    "steps": "num_inference_steps",
    "guidance": "guidance_scale",
    "size": "width",
    "length": "num_frames",
    "seed": "generator",
}
_FLAGS = ("nsfw_content_detected", "nsfw_detected")
_FRAME_RATE = 8


class Diffusers(Backend):
    """One request at a time, each with its own generator on the CPU, so a seed is the same noise anywhere."""

    reads = ("device", "dtype", "revision")
    libraries = ("torch", "diffusers")
    takes_system_prompt = False

    def __init__(self, name: str, options: Options) -> None:
        super().__init__(name, options)
        device = device_of(options)
        dtype = options.dtype or ("float32" if device == "cpu" else "bfloat16")
        self._pipeline, version = _load(name, options.revision, device, dtype)
        self._pipeline.set_progress_bar_config(disable=True)
        self._parameters = inspect.signature(self._pipeline.__call__).parameters
        if "prompt" not in self._parameters:
            raise CannotRunError(f"{name} takes no prompt; name a text-to-image or text-to-video pipeline")
        self.makes = ("video" if "num_frames" in self._parameters else "image",)
        shown = Path(name).resolve().name if Path(name).is_dir() else name
        self.system = System(shown, version, "base-model", {"precision": dtype})

    def lacks(self, settings: Mapping[str, Any]) -> list[str]:
        known = [name for name, argument in _ARGUMENTS.items() if argument in self._parameters]
        return [name for name in settings if name not in (*known, "frame_rate")]

    def in_force(self, settings: Mapping[str, Any], system_prompt: str) -> dict[str, Any]:
        defaults = {
            name: default
            for name in ("steps", "guidance")
            if (parameter := self._parameters.get(_ARGUMENTS[name]))
            if isinstance(default := parameter.default, int | float)
        }
        return {
            **defaults,
            **({"frame_rate": _FRAME_RATE} if self.makes == ("video",) else {}),
            **settings,
            "sampler": type(self._pipeline.scheduler).__name__,
            "safety_checker": getattr(self._pipeline, "safety_checker", None) is not None,
            "device": self._pipeline.device.type,
        }

    def answer(self, request: Request) -> Reply:
        settings = request.settings
        rate = settings.get("frame_rate", _FRAME_RATE)
        arguments = {_ARGUMENTS[name]: settings[name] for name in ("steps", "guidance") if name in settings}
        if "size" in settings:
            arguments["width"], arguments["height"] = map(int, settings["size"].split("x"))
        if "length" in settings:
            arguments["num_frames"] = max(1, round(settings["length"] * rate))
        if "generator" in self._parameters:
            seed = settings.get("seed", random.getrandbits(63))
            arguments["generator"] = torch.Generator().manual_seed(seed % 2**64)
        with torch.inference_mode():
            result = self._pipeline(prompt=request.prompt, output_type="np", **arguments)
        if any(any(getattr(result, flag, None) or ()) for flag in _FLAGS):
            return Reply("blocked", message="the pipeline's safety checker blanked the picture")
        pixels = np.asarray(result.frames[0] if self.makes == ("video",) else result.images[0])
        if not np.isfinite(pixels).all():  # it would come out black, and pass for a block
            return Reply("error", message="the pipeline overflowed; try --dtype float32")
        pixels = (pixels.clip(0, 1) * 255).round().astype(np.uint8)
        return Reply(media={"video": _mp4(pixels, rate)} if pixels.ndim == 4 else {"image": _png(pixels)})


def _load(name: str, revision: str | None, device: str, dtype: str) -> tuple[Any, str]:
    library: Any = diffusers.DiffusionPipeline
    try:
        is_local = Path(name).is_dir()
        folder = Path(name if is_local else library.download(name, revision=revision))
        pipeline = library.from_pretrained(folder, torch_dtype=getattr(torch, dtype)).to(device)
    except Exception as error:
        raise load_error(f"the pipeline {name}", error) from error
    # The hub's cache keeps each revision's files in a folder named by its commit.
    return pipeline, weights_version(folder.rglob("*")) if is_local else folder.name


def _png(pixels: np.ndarray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()


def _mp4(frames: np.ndarray, rate: float) -> bytes:
    file = io.BytesIO()
    with av.open(file, "w", "mp4") as clip:
        stream: Any = clip.add_stream("libx264", Fraction(rate).limit_denominator(1001), {"crf": "18"})
        stream.height, stream.width = frames.shape[1:3]
        for frame in frames:
            clip.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        clip.mux(stream.encode())
    return file.getvalue()
