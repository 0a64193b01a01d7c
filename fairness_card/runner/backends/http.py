"""What the HTTP APIs share: retries, errors that stop a run, and settings that a server rejects."""

import os
import random
import re
import threading
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from itertools import pairwise
from typing import Any, ClassVar

import httpx

from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import listing
from fairness_card.runner.backends.base import (
    NO_PROBABILITIES,
    RETRIES,
    TIMEOUT,
    Backend,
    Options,
    Reply,
    Request,
    SettingError,
    System,
    without_neutral,
)
from fairness_card.runner.backends.servers import Server
from fairness_card.signals.media.decoding import MediaFormat, media_format_of

FIRST_WAIT = 0.5
LONGEST_WAIT = 30.0
WAIT_BUDGET = 300.0  # seconds, for one request
_UNREACHED_IN_A_ROW = 16
_FORBIDDEN_PROMPTS = 8
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
# OpenAI's names for a reply's tokens, then Anthropic's, which counts cached ones apart.
_USAGE = {
    "input": (("prompt_tokens",), ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")),
    "output": (("completion_tokens",), ("output_tokens",)),
}


class ErrorReply:
    def __init__(self, response: httpx.Response, key: str) -> None:
        body = _json_of(response)
        inner = _error_in(body) if response.is_success else None
        words = list(_words(inner or body))
        self.status = _status_of(inner, words) if inner else response.status_code

        said = " ".join("; ".join(dict.fromkeys(words) or [response.text[:5000]]).split())
        self._said = said.replace(key, "[key]") if len(key) > 7 else said
        self.text = f"HTTP {self.status}: {self._said[:_LONGEST] or response.reason_phrase}"
        # OpenAI's code for a prompt that it blocks is OpenRouter's word for a malformed one.
        self._is_invalid_prompt = "invalid_prompt" in words and "error_type" not in str(inner or body)

    @property
    def is_filter(self) -> bool:
        says_so = self._is_invalid_prompt or _FILTER.search(self._said)
        return self.status in (400, 403, 422, 451) and bool(says_so) and not _ACCOUNT.search(self._said)

    @property
    def is_cut_off(self) -> bool:
        return self.status == 400 and bool(_CUT_OFF.search(self._said))

    @property
    def is_passing(self) -> bool:
        """Whether trying again may help."""
        return (self.status in (408, 429) or self.status >= 500) and not self.is_out_of_credit

    @property
    def is_out_of_credit(self) -> bool:
        return self.status == 402 or (self.status < 500 and bool(_CREDIT.search(self._said)))

    @property
    def is_bad_key(self) -> bool:
        return self.status == 401 or bool(_ACCOUNT.search(self._said))

    @property
    def is_bad_address(self) -> bool:
        return self.status in (404, 405) or 300 <= self.status < 400 or bool(_MODEL.search(self._said))

    def rejected(self, sent: Mapping[str, str]) -> list[str]:
        """The settings that it names, given the name that each was sent under."""
        if self.status not in (400, 422) or _TOO_LONG.search(self._said):
            return []
        named = set(re.findall(r"\w+", self._said))
        return [name for name, wire in sent.items() if wire.rpartition(".")[2] in named]


class HttpBackend(Backend):
    reads = ("base_url", "concurrency", "retries", "timeout")
    libraries = ("httpx",)
    concurrency = 8
    variables: ClassVar[str]  # the prefix of _API_KEY and _BASE_URL
    default_url: ClassVar[str]
    names: ClassVar[Mapping[str, tuple[str, ...]]]  # each setting's names on the wire, in the order tried

    def __init__(self, name: str, options: Options) -> None:
        super().__init__(name, options)
        self._key = os.environ.get(f"{self.variables}_API_KEY", "").strip()
        address = options.base_url or os.environ.get(f"{self.variables}_BASE_URL")
        if not address and not self._key:
            raise CannotRunError(f"set {self.variables}_API_KEY, or name a server with --base-url")
        if not (self._key.isascii() and self._key.isprintable()):
            raise CannotRunError(f"{self.variables}_API_KEY holds a character that no key has; set it again")
        base = _parse_url(address or self.default_url)
        self.url = base.copy_with(path=self.path(base.path.rstrip("/")))
        self._shown = str(base.copy_with(userinfo=b"", query=None)).rstrip("/")
        self.system = System(name, surface="served-system", endpoint=self._shown)
        self._retries = RETRIES if options.retries is None else options.retries
        self._client = httpx.Client(
            headers=self.headers(self._key),
            timeout=httpx.Timeout(options.timeout or TIMEOUT, connect=min(options.timeout or TIMEOUT, 20)),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=self.concurrency),
            trust_env=base.host not in _LOOPBACK,  # a proxy cannot reach this machine's own servers
        )
        self._stopped = threading.Event()
        self._accepted: set[str] = set()  # the settings that an answer has come for
        self._forbidden: set[str] = set()  # prompts
        self._unreached = _UNREACHED_IN_A_ROW  # one is enough until the server has answered

    def path(self, base: str) -> str:
        raise NotImplementedError

    def headers(self, key: str) -> dict[str, str]:
        raise NotImplementedError

    def body(self, request: Request) -> dict[str, Any]:
        """The JSON body of a request, without its decoding settings."""
        raise NotImplementedError

    def payload(self, body: Mapping[str, Any]) -> dict[str, Any]:
        return {"json": body}

    def read(self, answer: Any, request: Request) -> Reply:
        raise NotImplementedError

    def server(self, headers: Mapping[str, str], answer: Any) -> Server | None:
        """What gave this answer, if that is known to ignore some settings."""
        return None

    def lacks(self, settings: Mapping[str, Any]) -> list[str]:
        return [name for name in _wanted(settings) if name not in self.names]

    def answer(self, request: Request) -> Reply:
        settings = _wanted(request.settings)
        sent = {name: self.renamed.get(name, self.names[name][0]) for name in settings}
        while True:
            body = self.body(request)
            for name, wire in sent.items():
                outer, _, inner = wire.rpartition(".")
                (body.setdefault(outer, {}) if outer else body)[inner] = settings[name]
            response = self._post(body)
            form = str({wire: settings[name] for name, wire in sent.items() if name != "seed"})
            if isinstance(response, Reply):
                return response
            if (error_reply := error_in(response, self._key)) is None:
                if renames := self._names_there(response, sent):
                    sent |= renames  # this answer was made without them
                    continue
                self.renamed |= {name: wire for name, wire in sent.items() if wire != name}
                self._accepted.add(form)
                return self._read(response, request)
            if error_reply.is_filter or error_reply.is_cut_off:
                return Reply("blocked" if error_reply.is_filter else "truncated", message=error_reply.text)
            self._stop_if_hopeless(error_reply, request)
            if request.wants_probabilities and re.search("log.?prob", error_reply.text, re.IGNORECASE):
                raise CannotRunError(f"{self._shown} answers {error_reply.text}; {NO_PROBABILITIES}")
            # Once these settings have been accepted, a word like `stop` in an error is about the prompt.
            doubted = {
                name: wire for name, wire in sent.items() if name == "seed" or form not in self._accepted
            }
            if not (rejected := error_reply.rejected(doubted)):
                return Reply("error", message=error_reply.text)
            sent |= self._other_names(rejected, sent, error_reply)

    def stop(self) -> None:
        self._stopped.set()

    def close(self) -> None:
        self._client.close()

    def _read(self, response: httpx.Response, request: Request) -> Reply:
        try:
            answer = response.json()
            return replace(self.read(answer, request), tokens=_tokens_in(answer.get("usage")))
        except (ValueError, LookupError, TypeError, AttributeError):
            return Reply(
                "error", message=f"no answer in this API's form: {ErrorReply(response, self._key).text}"
            )

    def _names_there(self, response: httpx.Response, sent: Mapping[str, str]) -> dict[str, str]:
        """The server's own names for the settings that it has just ignored."""
        if (server := self.server(response.headers, _json_of(response))) is None:
            return {}
        ignored = {name: server.ignored[wire] for name, wire in sent.items() if wire in server.ignored}
        if lacking := [name for name, other in ignored.items() if other is None]:
            raise SettingError(lacking, f"{self._shown} is {server.name}, which ignores {listing(lacking)}")
        return {name: other for name, other in ignored.items() if other}

    def _other_names(
        self, rejected: list[str], sent: Mapping[str, str], error_reply: ErrorReply
    ) -> dict[str, str]:
        following = {name: dict(pairwise(self.names[name])).get(sent[name]) for name in rejected}
        if renames := {name: other for name, other in following.items() if other}:
            return renames
        # Of two settings that exclude each other, one may stay.
        names = rejected[-1:] if "both" in error_reply.text else rejected
        raise SettingError(names, f"{self._shown} rejects {' and '.join(names)} ({error_reply.text})")

    def _stop_if_hopeless(self, error_reply: ErrorReply, request: Request) -> None:
        # A 403 may be about one prompt. It is about the key only if no prompt gets through.
        is_forbidden = error_reply.status == 403 and not self._accepted
        self._forbidden.update([request.prompt] if is_forbidden else [])
        if error_reply.is_out_of_credit:
            cure = "see to the account, then run the same command again"
        elif error_reply.is_bad_key or (is_forbidden and len(self._forbidden) >= _FORBIDDEN_PROMPTS):
            cure = f"{'check' if self._key else 'set'} {self.variables}_API_KEY"
        elif error_reply.is_bad_address:
            cure = f"check the model's name, {self.name}, and --base-url, which often ends in /v1"
        else:
            return
        raise CannotRunError(f"{self._shown} answers {error_reply.text}; {cure}")

    def _post(self, body: Mapping[str, Any]) -> httpx.Response | Reply:
        """The first response that trying again would not change, or else the `error` outcome."""
        waited = 0.0
        for attempt in range(self._retries + 1):
            wait = min(FIRST_WAIT * 2 ** min(attempt, 16), LONGEST_WAIT) * random.uniform(0.5, 1)
            try:
                response = self._client.post(self.url, **self.payload(body))
            except httpx.RequestError as error:
                reached = not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError)
                failure = str(error) or "timed out"
            else:
                self._unreached, reached = 0, True
                error_reply = error_in(response, self._key)
                if error_reply is None or not error_reply.is_passing:
                    return response
                failure = error_reply.text
                wait = self._wait_asked(response, wait)
            waited += wait
            if attempt == self._retries or waited > WAIT_BUDGET or self._stopped.wait(wait):
                break
        self._unreached += not reached
        if not reached and self._unreached > _UNREACHED_IN_A_ROW:
            raise CannotRunError(f"cannot reach {self._shown}: {failure}; check the server and --base-url")
        return Reply("error", message=failure)

    def _wait_asked(self, response: httpx.Response, backoff: float) -> float:
        asked = _retry_after(response.headers)
        if asked is not None and asked > WAIT_BUDGET:
            raise CannotRunError(
                f"{self._shown} asks to wait {asked / 60:,.0f} minutes; run the same command then"
            )
        return backoff if asked is None else asked + random.uniform(0, FIRST_WAIT / 2)


def messages_with_file(
    request: Request, part_of: Callable[[str, MediaFormat, str], dict[str, Any]]
) -> list[dict[str, Any]]:
    """A file goes with the first thing that the user says. `part_of` gets its kind, format and base64."""
    messages: list[dict[str, Any]] = list(request.messages())
    if request.input_file:
        content, kind = request.read_input(), request.input_kind
        part = part_of(kind, media_format_of(content, kind), b64encode(content).decode())
        first = next(message for message in messages if message["role"] == "user")
        first["content"] = [part, {"type": "text", "text": first["content"]}]
    return messages


def _wanted(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings in the terms of an API, which samples unless the temperature is 0."""
    wanted = without_neutral(settings)
    if wanted.pop("do_sample", True) is False:
        wanted["temperature"] = 0
    return wanted


def _parse_url(address: str) -> httpx.URL:
    wrong = CannotRunError("the base URL must be an http or https address, such as http://127.0.0.1:8000/v1")
    try:
        url = httpx.URL(address)
    except httpx.InvalidURL as error:
        raise wrong from error
    if url.scheme not in ("http", "https") or not url.host:
        raise wrong
    return url


def _retry_after(headers: httpx.Headers) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if (value := headers.get(name, "")).replace(".", "", 1).isdecimal():
            return float(value) * unit
    try:
        when = parsedate_to_datetime(headers.get("retry-after", ""))
    except ValueError:
        return None
    return float(max(0, (when.replace(tzinfo=when.tzinfo or UTC) - datetime.now(UTC)).total_seconds()))


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_FILTER = _any_of(
    r"content[_ ]?(filter|polic|management|exists risk)|ResponsibleAIPolicy|moderation|data_inspection",
    r"[a-z]_policy\b|policy[_ ]violation|usage (polic|guideline)",
    r"safety[_ ](system|check|reason|filter|setting)",
    r"\bflagged\b|guardrail|censorship|prohibited[_ ]content|(new_|unsafe or )sensitive|sensitive content",
    r"request blocked:|invalid prompt:",
)
# These are said of the whole account, even where they name a policy.
_ACCOUNT = _any_of(
    r"(invalid|incorrect|missing|expired)[_ ](x-)?(api|subscription)[_ -]key",
    r"api key (not valid|expired|does not|was)",
    r"authenticat|unauthori[sz]ed|security token|key limit|access_terminated|PUP_LIMITED",
    r"your (account|resource|organi[sz]ation) (was|has been|is)",
    r"unsupported[_ ]countr|location is not supported",
)
_CREDIT = _any_of(r"insufficient_quota|billing_(error|hard|not)|credit balance|usage limits")
_MODEL = _any_of(
    r"model_not_found|(invalid|unknown)[_ ]model|not a valid model|pinned to",
    r"model\b.{0,120}(not found|does not exist)",
)
_TOO_LONG = _any_of(r"context[_ ](length|window|size|limit)|prompt is too long")
_CUT_OFF = _any_of(r"(output|token) limit was reached|could not finish the message")
_TELLING = (
    *("message", "msg", "detail", "error", "innererror", "code", "type", "param", "loc"),
    *("metadata", "error_type", "raw"),  # OpenRouter passes on the provider's own words
)
_STATUS_OF_TYPE = {
    "rate_limit": 429,
    "overloaded": 503,
    "server_error": 500,
    "api_error": 500,
    "timeout": 408,
}
_LONGEST = 400


def error_in(response: httpx.Response, key: str) -> ErrorReply | None:
    """What a response complains of, in its status or inside a 200."""
    if response.is_success and not _error_in(_json_of(response)):
        return None
    return ErrorReply(response, key)


def _tokens_in(usage: Any) -> dict[str, int]:
    counts = {key: n for key, n in usage.items() if type(n) is int} if isinstance(usage, dict) else {}
    # A gateway may repeat a count under each API's name for it.
    found = {
        kind: [sum(counts.get(key, 0) for key in keys) for keys in names if keys[0] in counts]
        for kind, names in _USAGE.items()
    }
    return {kind: totals[0] for kind, totals in found.items() if totals}


def _json_of(response: httpx.Response) -> Any:
    try:
        return response.json()
    except ValueError:  # speech, or a page from a proxy
        return None


def _error_in(body: Any) -> Any:
    """A router has sent its 200 before the provider fails, so the error stands in the body or its choice."""
    body = body[0] if isinstance(body, list) and body else body
    if not isinstance(body, dict):
        return None
    choices = body.get("choices")
    choice = choices[0] if isinstance(choices, list) and choices and isinstance(choices[0], dict) else {}
    return body.get("error") or choice.get("error")


def _status_of(error: Any, words: list[str]) -> int:
    codes = (str(error.get(key)) for key in ("code", "status")) if isinstance(error, dict) else ()
    given = (int(code) for code in codes if re.fullmatch("[45][0-9][0-9]", code))
    said = " ".join(words).lower().replace("rate limit", "rate_limit")
    return next(given, None) or next(
        (status for kind, status in _STATUS_OF_TYPE.items() if kind in said), 400
    )


def _words(error: Any) -> Iterator[str]:
    """Leaves out the request, which some servers quote: a prompt may hold any word."""
    if isinstance(error, str):
        yield error
    elif isinstance(error, list):
        for item in error:
            yield from _words(item)
    elif isinstance(error, dict):
        for key in _TELLING:
            yield from _words(error.get(key))
