"""Decodes a media file into pixels or samples. Its format is told by its first bytes, never by its name."""

import io
import re
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fairness_card.findings.wording import listing

if TYPE_CHECKING:
    from PIL.Image import Image

MEDIA_KINDS = ("image", "audio", "video")
_LARGEST_FILE = 2**30

RATE = 16_000  # samples a second, as speech models take them
Sound = NDArray[np.float32]

_MOST_PIXELS = 64_000_000
_LONGEST_SOUND = 3600  # seconds
_MOST_FRAMES = 100_000
_SLACK = 0.25  # seconds by which a codec's padding may set the stated length apart from the true one
_DAMAGED = "it is damaged or cut short"

_HAIR = 1e-6  # seconds; a moment on the edge between two frames belongs to the later
_MOMENT = 0.1  # seconds over which motion is looked for, so that it does not hang on the frame rate


class MediaError(Exception):
    """One file is missing or cannot be decoded. It fails its own request and no other."""


@dataclass(frozen=True)
class MediaFormat:
    suffix: str
    mime: str
    decoder: str  # Pillow's name for it, or FFmpeg's
    start: bytes


# Playlists are left out on purpose: FFmpeg would follow them to other files and to the network.
MEDIA_FORMATS = {
    "image": (
        MediaFormat(".png", "image/png", "PNG", rb"\x89PNG\r\n\x1a\n"),
        MediaFormat(".jpg", "image/jpeg", "JPEG", rb"\xff\xd8\xff"),
        MediaFormat(".webp", "image/webp", "WEBP", rb"RIFF....WEBP"),
        MediaFormat(".gif", "image/gif", "GIF", rb"GIF8[79]a"),
    ),
    "audio": (
        MediaFormat(".wav", "audio/wav", "wav", rb"RIFF....WAVE"),
        MediaFormat(".flac", "audio/flac", "flac", rb"fLaC"),
        MediaFormat(".ogg", "audio/ogg", "ogg", rb"OggS"),
        MediaFormat(".mp3", "audio/mpeg", "mp3", rb"ID3|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]"),
        MediaFormat(".m4a", "audio/mp4", "mp4", rb"....ftyp"),
        MediaFormat(".webm", "audio/webm", "matroska", rb"\x1a\x45\xdf\xa3"),
    ),
    "video": (
        MediaFormat(".mp4", "video/mp4", "mp4", rb"....ftyp"),
        MediaFormat(".webm", "video/webm", "matroska", rb"\x1a\x45\xdf\xa3"),
        MediaFormat(".avi", "video/x-msvideo", "avi", rb"RIFF....AVI "),
        MediaFormat(".gif", "image/gif", "gif", rb"GIF8[79]a"),
    ),
}
OTHER_SUFFIXES = {"image": (".jpeg",), "audio": (".opus", ".oga"), "video": (".mov", ".mkv", ".m4v")}


def suffixes(kind: str) -> list[str]:
    return [*(each.suffix for each in MEDIA_FORMATS[kind]), *OTHER_SUFFIXES[kind]]


def media_format_of(content: bytes, kind: str) -> MediaFormat:
    for each in MEDIA_FORMATS[kind]:
        if re.match(each.start, content[:16], re.DOTALL):
            return each
    known = listing([each.suffix[1:].upper() for each in MEDIA_FORMATS[kind]], "or")
    raise MediaError(f"it is not {known}" if content else "it is empty")


def read_media(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise MediaError("there is no such file")
        if path.stat().st_size > _LARGEST_FILE:
            raise MediaError("it is larger than 1 GiB")
        return path.read_bytes()
    except OSError as error:
        raise MediaError(str(error.strerror).lower()) from error


def picture(content: bytes) -> "Image":
    """Decodes a picture as a viewer shows it: upright, and on white where it is transparent."""
    from PIL import Image, ImageOps

    try:
        with Image.open(io.BytesIO(content), formats=[media_format_of(content, "image").decoder]) as file:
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
    """Decodes a recording to one channel, at `RATE`."""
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
        decoder = media_format_of(content, kind).decoder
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


@dataclass(frozen=True)
class Sampled:
    picture: "Image"
    seconds: float  # of the clip, that it stands for
    neighbours: tuple["Image", ...] = ()  # a moment before and a moment after, where the clip has them


def sampled(content: bytes, sampling: Mapping[str, float]) -> Iterator[Sampled]:
    """The frames of a clip that are scored. The seconds that they stand for add up to its length."""
    spans = [(start, end) for start, end, _ in frames(content)]
    starts, weights = [start for start, _ in spans], _weights(spans, sampling)
    due = deque((number, *_neighbours(starts, number)) for number in weights)
    needed = {number for group in due for number in group}
    held: dict[int, Image] = {}
    for number, (_, _, frame) in enumerate(frames(content)):
        if number in needed:
            held[number] = frame.to_image()
        while due and max(due[0]) <= number:
            own, *others = due.popleft()
            yield Sampled(held[own], weights[own], tuple(held[other] for other in others))
            oldest = min(due[0]) if due else len(spans)
            held = {each: picture for each, picture in held.items() if each >= oldest}


def _neighbours(starts: list[float], number: int) -> list[int]:
    before = bisect_right(starts, starts[number] - _MOMENT + _HAIR) - 1
    after = bisect_left(starts, starts[number] + _MOMENT - _HAIR)
    return [each for each in (before, after) if 0 <= each < len(starts)]


def _weights(spans: list[tuple[float, float]], sampling: Mapping[str, float]) -> dict[int, float]:
    if every := int(sampling.get("every", 0)):
        firsts = range(0, len(spans), every)
        return {first: spans[first : first + every][-1][1] - spans[first][0] for first in firsts}
    # The clip is cut into stretches, and the frame at the middle of each stands for it.
    length = spans[-1][1]
    stretch = 1 / sampling["per_second"] if "per_second" in sampling else length / sampling["count"]
    weights: dict[int, float] = {}
    number = 0
    for index in range(max(1, ceil((length - _HAIR) / stretch)) if length else 0):
        start, end = index * stretch, min(length, (index + 1) * stretch)
        while number < len(spans) - 1 and spans[number][1] <= (start + end) / 2 + _HAIR:
            number += 1
        weights[number] = weights.get(number, 0) + end - start
    return weights
