"""Downloading a table into the cache, where it is named by its hash."""

import os
import re
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from http.client import HTTPException
from pathlib import Path
from typing import IO
from urllib.parse import quote

from fairness_card.files import hash_files, replacing
from fairness_card.findings import CannotRunError, Pointer, Problem, ProblemError
from fairness_card.findings.wording import clip
from fairness_card.tables import limits

DownloadProgress = Callable[[str, int, int], None]

_BY_HAND = "download it yourself, and save it at the table's path"


class _RefusedError(Exception):
    """A reason, and a hint."""


def fetch(url: str, sha256: str | None, at: Pointer, progress: DownloadProgress | None = None) -> Path:
    """The cached file with this hash, downloaded if need be. Raises `ProblemError`."""
    try:
        if not re.match(r"https?://", url, re.IGNORECASE):
            raise _RefusedError(
                "only http and https are fetched", "give a web address, or a path in place of url"
            )
        if not re.fullmatch(r"[0-9a-fA-F]{64}", sha256 or ""):
            raise _RefusedError(
                "the card gives no sha256 for it", "add the hash of the file's bytes as sha256"
            )
        return _cached(url, str(sha256).lower(), progress)
    except _RefusedError as error:
        reason, hint = error.args
        problem = Problem("table-fetch", (*at, "url"), f"{clip(url)} was not downloaded: {reason}", hint)
        raise ProblemError(problem) from error


def _cached(url: str, sha256: str, progress: DownloadProgress | None) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fairness-card" / "tables"
    target = cache / sha256
    try:
        if target.is_file() and hash_files([target]) == sha256:
            return target
        cache.mkdir(parents=True, exist_ok=True)
        with replacing(target, shared=True) as file:
            _download(url, file, progress)
            file.flush()
            if (found := hash_files([Path(file.name)])) != sha256:
                hint = "give the address of the raw file at a fixed version, not of a page that shows it"
                raise _RefusedError(f"its bytes have the sha256 {found}, not the card's", hint)
    except OSError as error:
        raise CannotRunError(f"cannot write to {cache}: {error.strerror}; set XDG_CACHE_HOME") from error
    return target


def _download(url: str, file: IO[bytes], progress: DownloadProgress | None) -> None:
    done = 0
    deadline = time.monotonic() + limits.DOWNLOAD_SECONDS
    for block, size in _blocks(url):
        done += len(block)
        if max(done, size) > limits.DOWNLOAD_BYTES:
            raise _RefusedError(
                f"it is over the limit of {limits.DOWNLOAD_BYTES // limits.MB:,} MB", _BY_HAND
            )
        if time.monotonic() > deadline:
            raise _RefusedError(f"it took over the limit of {limits.DOWNLOAD_SECONDS:g} seconds", _BY_HAND)
        file.write(block)
        if progress and size:
            progress(url, done, size)


def _blocks(url: str) -> Iterator[tuple[bytes, int]]:
    """Each block of the answer, with the size that the server announced."""
    # With no handler for ftp or file, a redirect cannot lead there either.
    opener = urllib.request.OpenerDirector()
    for handler in (
        urllib.request.ProxyHandler,
        urllib.request.HTTPHandler,
        urllib.request.HTTPSHandler,
        urllib.request.HTTPRedirectHandler,
        urllib.request.HTTPErrorProcessor,
        urllib.request.HTTPDefaultErrorHandler,
        urllib.request.UnknownHandler,
    ):
        opener.add_handler(handler())
    opener.addheaders = [("User-Agent", "fairness-card")]
    try:
        with opener.open(quote(url, safe="%/:?=&#+@;,[]!$'()*"), timeout=limits.SILENT_SECONDS) as answer:
            size = answer.length or 0
            yield b"", size
            while block := answer.read1(limits.MB):
                yield block, size
            if answer.length:
                raise _RefusedError("the server broke off", "try again")
    except urllib.error.HTTPError as error:
        error.close()
        raise _RefusedError(f"the server answered {error.code}", "check the address") from error
    except (OSError, HTTPException, ValueError) as error:
        if isinstance(getattr(error, "reason", error), TimeoutError):
            raise _RefusedError(
                f"it timed out after {limits.SILENT_SECONDS:g} seconds", "try again"
            ) from error
        raise _RefusedError(
            "no http or https server answered there", "check the address and your connection"
        ) from error
