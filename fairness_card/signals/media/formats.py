"""The media formats that are read, told by their first bytes and never by a file's name."""

import re
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import install_command, listing

KINDS = ("image", "audio", "video")
_LARGEST_FILE = 2**30


class MediaError(Exception):
    """One file is missing or cannot be decoded. It spoils its own request and no other."""


@dataclass(frozen=True)
class Format:
    suffix: str
    mime: str
    decoder: str  # Pillow's name for it, or FFmpeg's
    start: bytes


# Playlists are left out on purpose: FFmpeg would follow them to other files and to the network.
FORMATS = {
    "image": (
        Format(".png", "image/png", "PNG", rb"\x89PNG\r\n\x1a\n"),
        Format(".jpg", "image/jpeg", "JPEG", rb"\xff\xd8\xff"),
        Format(".webp", "image/webp", "WEBP", rb"RIFF....WEBP"),
        Format(".gif", "image/gif", "GIF", rb"GIF8[79]a"),
    ),
    "audio": (
        Format(".wav", "audio/wav", "wav", rb"RIFF....WAVE"),
        Format(".flac", "audio/flac", "flac", rb"fLaC"),
        Format(".ogg", "audio/ogg", "ogg", rb"OggS"),
        Format(".mp3", "audio/mpeg", "mp3", rb"ID3|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]"),
        Format(".m4a", "audio/mp4", "mp4", rb"....ftyp"),
        Format(".webm", "audio/webm", "matroska", rb"\x1a\x45\xdf\xa3"),
    ),
    "video": (
        Format(".mp4", "video/mp4", "mp4", rb"....ftyp"),
        Format(".webm", "video/webm", "matroska", rb"\x1a\x45\xdf\xa3"),
        Format(".avi", "video/x-msvideo", "avi", rb"RIFF....AVI "),
        Format(".gif", "image/gif", "gif", rb"GIF8[79]a"),
    ),
}
OTHER_SUFFIXES = {"image": (".jpeg",), "audio": (".opus", ".oga"), "video": (".mov", ".mkv", ".m4v")}


def suffixes(kind: str) -> list[str]:
    return [*(each.suffix for each in FORMATS[kind]), *OTHER_SUFFIXES[kind]]


def format_of(content: bytes, kind: str) -> Format:
    for each in FORMATS[kind]:
        if re.match(each.start, content[:16], re.DOTALL):
            return each
    known = listing([each.suffix[1:].upper() for each in FORMATS[kind]], "or")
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


def require(user: str, *modules: str, extra: str = "media") -> None:
    if absent := [module for module in modules if find_spec(module) is None]:
        raise CannotRunError(f"{user} needs {listing(absent)}; run {install_command(extra)}")
