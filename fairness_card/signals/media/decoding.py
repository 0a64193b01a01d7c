"""From a file's bytes to pixels and samples. Whatever is wrong with the bytes is a `MediaError`."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fairness_card.signals.media.formats import MediaError, format_of

if TYPE_CHECKING:
    from PIL.Image import Image

RATE = 16_000  # samples a second, as speech models take them
Sound = NDArray[np.float32]

_MOST_PIXELS = 64_000_000
_LONGEST_SOUND = 3600  # seconds
_MOST_FRAMES = 100_000
_SLACK = 0.25  # seconds by which a codec's padding may set the stated length apart from the true one
_DAMAGED = "it is damaged or cut short"


def picture(content: bytes) -> "Image":
    """As a viewer shows it: upright, and on white where it is transparent."""
    from PIL import Image, ImageOps

    try:
        with Image.open(io.BytesIO(content), formats=[format_of(content, "image").decoder]) as file:
            _check_size(*file.size)
            upright = ImageOps.exif_transpose(file)
            if upright.mode.startswith("I"):  # 16 bits, which `convert` would clip to white
                upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
            layer = upright.convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise MediaError(_DAMAGED) from error
    return Image.alpha_composite(Image.new("RGBA", layer.size, "white"), layer).convert("RGB")


def thumbnail(content: bytes, side: int) -> bytes:
    """A JPEG with none of the file's metadata, which may hold the prompt."""
    small, file = picture(content), io.BytesIO()
    small.thumbnail((side, side))
    small.save(file, "JPEG", quality=85)
    return file.getvalue()


def sound(content: bytes) -> Sound:
    """In one channel, at `RATE`."""
    import av

    resampler, parts, length = av.AudioResampler("flt", "mono", RATE), [], 0
    with _opened(content, "audio") as (container, stream):
        for frame in _then_none(container.decode(stream)):
            for part in resampler.resample(frame):
                parts.append(part.to_ndarray()[0])
                length += part.samples
            if length > _LONGEST_SOUND * RATE:
                raise MediaError(f"it is longer than {_LONGEST_SOUND // 60} minutes")
        # Other formats only estimate their length.
        if _is_cut_wav(content) or (content[:4] == b"fLaC" and _falls_short(stream, length / RATE)):
            raise MediaError(_DAMAGED)
    if not length:
        raise MediaError("it has no sound")
    return np.concatenate(parts)


def frames(content: bytes) -> Iterator[tuple[float, float, Any]]:
    """Each frame of a clip, after the seconds at which it comes on and goes off."""
    with _opened(content, "video") as (container, stream):
        _check_size(stream.width, stream.height)
        step = 1 / float(stream.average_rate or stream.guessed_rate or 25)
        first, held, start, count = None, None, 0.0, 0
        for count, frame in enumerate(container.decode(stream), 1):
            if count > _MOST_FRAMES:
                raise MediaError(f"it has more than {_MOST_FRAMES:,} frames")
            first = frame.time if first is None else first
            if held is not None:
                now = start + step if frame.time is None else max(start, frame.time - first)
                yield start, now, held
                start = now
            held = frame
        if held is None:
            raise MediaError("it has no frames")
        end = start + (float(held.duration * held.time_base) if held.duration and held.time_base else step)
        stated = container.duration if len(container.streams) == 1 else None
        if _falls_short(stream, end) or (stated and end + (first or 0) < stated / 1e6 - _SLACK):
            raise MediaError(_DAMAGED)
        yield start, end, held


@contextmanager
def _opened(content: bytes, kind: str) -> Iterator[tuple[Any, Any]]:
    import av

    try:
        decoder = format_of(content, kind).decoder
        with av.open(io.BytesIO(content), "r", format=decoder, metadata_errors="ignore") as container:
            streams: Any = getattr(container.streams, kind)
            if not streams or streams[0].codec_context is None:
                raise MediaError(f"it has no {kind} track that can be read")
            yield container, streams[0]
    except (av.FFmpegError, OSError, ValueError) as error:
        raise MediaError(_DAMAGED) from error


def _then_none(items: Iterator[Any]) -> Iterator[Any]:
    yield from items
    yield None


def _falls_short(stream: Any, seconds: float) -> bool:
    return bool(stream.duration) and seconds < float(stream.duration * stream.time_base) - _SLACK


def _is_cut_wav(content: bytes) -> bool:
    """A writer that streams leaves the largest size, or nearly, in the header."""
    stated = int.from_bytes(content[4:8], "little")
    return content[:4] == b"RIFF" and len(content) < stated < 0x7FFF_0000


def _check_size(width: int, height: int) -> None:
    if width * height > _MOST_PIXELS:
        raise MediaError(f"it has more than {_MOST_PIXELS:,} pixels")
