"""A client for any OpenAI-compatible chat endpoint."""

import json
import re
import threading
from dataclasses import dataclass, field
from types import TracebackType
from typing import Any, Self

import httpx

from vouch_core import secrets
from vouch_core.errors import BadFile
from vouch_core.net.http import NetworkError, Reply, Retry, new_client, send, usual_wait
from vouch_core.storage import jsonio
from vouch_core.storage.files import MIB
from vouch_core.text import one_line

_FENCE = re.compile(r"```(?:json)?[ \t]*\r?\n(.*?)```", re.DOTALL | re.IGNORECASE)
_OBJECT_START = re.compile(r'\{\s*"')
_MOST_OBJECT_STARTS = 200


class ModelError(NetworkError):
    """The model gave no usable answer."""


@dataclass(frozen=True)
class Endpoint:
    model: str
    api_base: str
    api_key: str = field(default="", repr=False)

    @property
    def public_base(self) -> str:
        """The address without the parts that can hold a secret. Safe to record."""
        url = httpx.URL(self.api_base)
        return self.hide_key(str(url.copy_with(userinfo=b"", query=None, fragment=None)))

    def hide_key(self, text: str) -> str:
        return secrets.hide(self.api_key, text)


class ModelClient:
    """Safe to share between threads; at most `concurrency` calls are in flight."""

    def __init__(
        self,
        endpoint: Endpoint,
        *,
        timeout: float = 120.0,
        concurrency: int = 4,
        retry: Retry = Retry(),  # noqa: B008 (immutable)
        cancel: threading.Event | None = None,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        key = endpoint.api_key.strip()
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.endpoint = endpoint
        self._http = new_client(
            endpoint.api_base, timeout=timeout, headers=headers, transport=transport
        )
        base = httpx.URL(endpoint.api_base)
        self._url = base.copy_with(path=base.path.rstrip("/") + "/chat/completions")
        self._slots = threading.BoundedSemaphore(concurrency)
        self._retry = retry
        self._cancel = cancel
        self._sampling: dict[str, int] = {"temperature": 0}

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def ask(self, system: str, user: str) -> str:
        """The model's answer. Raises `NetworkError`; neither ever holds the key."""
        sampling = self._sampling
        reply = self._post(system, user, sampling)
        if reply.status == 400 and sampling and b"temperature" in reply.body:
            # Reasoning models accept only their default temperature.
            self._sampling = {}
            reply = self._post(system, user, {})
        if reply.status != 200:
            detail = one_line(self.endpoint.hide_key(_complaint(reply)), 200)
            raise ModelError(f"{self._url.host} answered HTTP {reply.status}: {detail or 'empty'}")
        content = _content(reply)
        if content is None:
            raise ModelError(f"{self._url.host} answered with no chat completion; check --api-base")
        return self.endpoint.hide_key(content)

    def ask_json(self, system: str, user: str) -> dict[str, Any]:
        """The JSON object in the model's answer. Raises `NetworkError` if it holds none."""
        answer = self.ask(system, user)
        found = extract_object(answer)
        if found is None:
            raise ModelError(f"the model answered with no JSON object: {one_line(answer, 80)}")
        return found

    def _post(self, system: str, user: str, sampling: dict[str, int]) -> Reply:
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        body = {"model": self.endpoint.model, **sampling, "messages": messages}
        # ASCII escapes, because stored text can hold lone surrogates that UTF-8 cannot carry.
        request = self._http.build_request(
            "POST",
            self._url,
            content=json.dumps(body),
            headers={"Content-Type": "application/json"},
        )
        with self._slots:
            return send(
                self._http,
                request,
                retry=self._retry,
                wait_for=_wait_for,
                limit=4 * MIB,
                cancel=self._cancel,
            )


def extract_object(text: str) -> dict[str, Any] | None:
    """The JSON object in a model's prose: a fenced one first, then the longest, then the last."""
    for block in (*reversed(_FENCE.findall(text)), text):
        if isinstance(whole := _parse(block), dict):
            return whole
    decoder = json.JSONDecoder()
    best, position = "", 0
    for _ in range(_MOST_OBJECT_STARTS):
        if not (start := _OBJECT_START.search(text, position)):
            break
        try:
            _, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position = start.end()
            continue
        best = max(text[start.start() : position], best, key=len)
    found: dict[str, Any] | None = _parse(best)
    return found


def _parse(data: str | bytes) -> Any:
    try:
        return jsonio.load(data, "the answer")
    except BadFile:
        return None


def _content(reply: Reply) -> str | None:
    match _parse(reply.body):
        case {"choices": [{"message": {"content": str(text)}}, *_]} if text.strip():
            return text
    return None


def _complaint(reply: Reply) -> str:
    match _parse(reply.body):
        case {"error": {"message": str(message)}} | {"error": str(message)}:
            return message
    return reply.body.decode(errors="replace")


def _wait_for(reply: Reply) -> float | None:
    """A gateway in trouble can answer 200 with a page or with nothing, so that is retried too."""
    return 0.0 if reply.status == 200 and _content(reply) is None else usual_wait(reply)
