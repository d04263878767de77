"""The requests and the rules for retries, which the sync and async clients share."""

from __future__ import annotations

import contextlib
import io
import ipaddress
import json
import math
import os
import random
import socket
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, Any
from urllib.parse import quote

import httpx

from ._types import JSON, DeskhandError, DesktopInfo, Outcome, Result, Run, Script, Secret, Turn

Values = Mapping[str, str | int]

CHUNK = 256 << 10
# A call may wait ten minutes in its desktop's queue, and five for an approval.
DEFAULT_TIMEOUT = 16 * 60.0
# The token of an Engine whose journal ends with it begins so.
TEMPORARY = "temporary."
_TRANSIENT = {408, 429, 502, 503, 504}


def client_options(
    base_url: str | None,
    token: str | None,
    owner: str | None,
    name: str | None,
    timeout: float | None,
    transport: object | None,
    direct: type[httpx.HTTPTransport | httpx.AsyncHTTPTransport],
) -> dict[str, Any]:
    token = (token or os.environ.get("DESKHAND_TOKEN", "")).strip()
    if not token:
        raise ValueError("there is no token; pass token=, or set DESKHAND_TOKEN to the one that engine serve prints")
    headers = {"Authorization": f"Bearer {token}".encode()}
    if owner:
        headers["X-Deskhand-Owner"] = owner.encode()
    headers["X-Deskhand-Client"] = quote(name or _script_name(), errors="replace").encode()
    base_url = base_url or os.environ.get("DESKHAND_URL") or "http://127.0.0.1:8765"
    limits = httpx.Limits(max_connections=None)
    # A client that is given a transport ignores HTTP_PROXY, which would otherwise get the token.
    if transport is None and _is_this_machine(httpx.URL(base_url).host):
        transport = direct(limits=limits)
    return {
        "base_url": base_url.rstrip("/").removesuffix("/v1"),
        "headers": headers,
        "timeout": httpx.Timeout(timeout, connect=10 if timeout is None else min(timeout, 10)),
        "limits": limits,
        "transport": transport,
    }


def _script_name() -> str:
    script = os.path.basename(sys.argv[0]) if sys.argv else ""
    return script if script.endswith(".py") else "Python"


def _is_this_machine(host: str) -> bool:
    with contextlib.suppress(OSError, ValueError):
        host = socket.inet_ntoa(socket.inet_aton(host))  # 127.1 is an address too.
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return f".{host}".rstrip(".").endswith(".localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


class Upload:
    """Content that can be read again from its start, for each attempt."""

    def __init__(self, content: bytes | str | IO[bytes]) -> None:
        if isinstance(content, str):
            content = content.encode()
        self._file = io.BytesIO(content) if isinstance(content, bytes) else content
        if not self._file.seekable():
            raise ValueError("a retry must be able to read the content again; pass bytes or a seekable file")
        self._start = self._file.tell()
        self.size = self._file.seek(0, os.SEEK_END) - self._start

    def chunks(self) -> Iterator[bytes]:
        self._file.seek(self._start)
        while chunk := self._file.read(CHUNK):
            yield chunk


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    headers: dict[bytes, bytes] = field(default_factory=dict)
    json: JSON | list[JSON] | None = None
    upload: Upload | None = None


def _keyed(key: str | None) -> dict[bytes, bytes]:
    # The key is chosen once for all attempts, which is what makes a retry safe.
    return {b"Idempotency-Key": (key or uuid.uuid4().hex).encode()}


def _desktop(desktop_id: str) -> str:
    return "/v1/desktops/" + quote(desktop_id, safe="")


def _file(desktop_id: str, path: str) -> str:
    if any(name in ("", ".", "..") for name in path.split("/")):
        raise ValueError(f"{path!r} is not a path within the desktop's home, such as 'Documents/report.pdf'")
    return f"{_desktop(desktop_id)}/files/{quote(path)}"


def create(key: str | None, **order: object) -> Request:
    return Request("POST", "/v1/desktops", _keyed(key), {k: v for k, v in order.items() if v is not None})


def secrets(given: Sequence[Secret]) -> list[JSON] | None:
    return [{key: value for key, value in vars(secret).items() if value} for secret in given] or None


def describe(desktop_id: str) -> Request:
    return Request("GET", _desktop(desktop_id))


def delete(desktop_id: str) -> Request:
    return Request("DELETE", _desktop(desktop_id))


def act(desktop_id: str, action: JSON, key: str | None) -> Request:
    return Request("POST", _desktop(desktop_id) + "/actions", _keyed(key), action)


def ask_person(desktop_id: str, reason: str, label: str | None, timeout: float | None) -> Iterator[Request]:
    """Yield one short wait after another, since a proxy would cut off a long one."""
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    while True:
        seconds = min(max(deadline - time.monotonic(), 0.01), 25)
        yield act(desktop_id, {"action": "ask_person", "text": reason, "label": label, "seconds": seconds}, None)
        if time.monotonic() >= deadline:
            return


def act_in_dialect(desktop_id: str, dialect: str, turn: Turn, key: str | None) -> Request:
    route = f"{_desktop(desktop_id)}/actions?dialect={quote(dialect, safe='')}"
    return Request("POST", route, _keyed(key), _plain(turn))


def export_script(session_id: str) -> Request:
    return Request("GET", f"/v1/sessions/{quote(session_id, safe='')}/script")


def script(response: httpx.Response) -> Script:
    answer = response.json()
    return Script(answer["script"], answer["parameters"])


def run_script(
    headers: httpx.Headers, desktop_id: str, given: Script | str, values: Values | None, run_id: str | None
) -> Request:
    if run_id and headers["Authorization"].startswith(f"Bearer {TEMPORARY}"):
        raise ValueError("this engine would forget the run_id when the program ends; start it with state_dir=")
    order = {
        "script": given.text if isinstance(given, Script) else given,
        "values": {name: str(value) if type(value) is int else value for name, value in (values or {}).items()},
        "run_id": run_id,
    }
    return Request("POST", _desktop(desktop_id) + "/runs", _keyed(None), order)


def run(response: httpx.Response) -> Run:
    events = [line.removeprefix(b"data: ") for line in response.content.split(b"\n") if line.startswith(b"data: ")]
    if events[-1:] != [b"[DONE]"]:
        raise DeskhandError("connection_failed", "the answer was cut off before the run's end", "unknown")
    return Run([Result.from_json(json.loads(event)) for event in events[:-1]])


def _plain(turn: Any) -> Any:
    """Turn the objects of the vendors' SDKs, which are pydantic models, into JSON."""
    if hasattr(turn, "model_dump"):
        return turn.model_dump(mode="json", by_alias=True, exclude_none=True)
    return [_plain(item) for item in turn] if isinstance(turn, (list, tuple)) else turn


def keep_open(http: httpx.Client | httpx.AsyncClient, info: DesktopInfo) -> Callable[[], None]:
    """Keep a desktop from expiring until the returned function is called.

    A thread does it for the async client too, since a program may block its event loop.
    """
    stopped = threading.Event()

    def visit(client: httpx.Client) -> None:
        while not stopped.wait(info.idle_timeout / 3):
            with contextlib.suppress(httpx.TransportError):  # The next visit is still in time.
                client.get(_desktop(info.id), timeout=info.idle_timeout / 3)

    def run() -> None:
        if isinstance(http, httpx.Client):
            with contextlib.suppress(RuntimeError):  # The client was closed first.
                visit(http)
            return
        direct = httpx.HTTPTransport() if _is_this_machine(http.base_url.host) else None
        with httpx.Client(base_url=http.base_url, headers=http.headers, transport=direct) as own:
            visit(own)

    threading.Thread(target=run, daemon=True).start()
    return stopped.set


def mcp_endpoint(http: httpx.Client | httpx.AsyncClient, desktop_id: str) -> tuple[str, dict[str, str]]:
    headers = {name: http.headers[name] for name in ("Authorization", "X-Deskhand-Owner") if name in http.headers}
    return f"{str(http.base_url).rstrip('/')}{_desktop(desktop_id)}/mcp", headers


def items(response: httpx.Response) -> list[JSON]:
    answer = response.json()
    return answer if isinstance(answer, list) else [answer]


def put_file(desktop_id: str, path: str, content: bytes | str | IO[bytes], key: str | None) -> Request:
    route, upload = _file(desktop_id, path), Upload(content)
    return Request("PUT", route, _keyed(key) | {b"Content-Length": b"%d" % upload.size}, upload=upload)


def get_file(desktop_id: str, path: str) -> Request:
    return Request("GET", _file(desktop_id, path))


class Attempts:
    """Decides, after each failed attempt of one request, whether there is to be another."""

    def __init__(self, retries: int) -> None:
        self._left = retries
        self._pause = 0.25
        self._may_have_landed = False

    def after_error(self, error: httpx.TransportError) -> float:
        """Return the pause before the next attempt, or raise."""
        self._may_have_landed |= not isinstance(error, (httpx.ConnectError, httpx.ConnectTimeout))
        return self._next(connection_failed(error, self._outcome("not_sent")), transient=True)

    def after_response(self, response: httpx.Response) -> float:
        """Return the pause before the next attempt, or raise. The response has been read."""
        try:
            detail = response.json()["error"]
            code, message, outcome = detail["code"], detail["message"], detail.get("outcome", "not_sent")
        except (ValueError, KeyError, TypeError):  # A proxy answered, and may have passed the request on.
            code, message, outcome = "http_error", f"status {response.status_code}: {response.text[:200]}", "unknown"
        self._may_have_landed |= outcome == "unknown"
        error = DeskhandError(code, message, self._outcome(outcome), response.status_code)
        return self._next(error, transient=response.status_code in _TRANSIENT)

    def _outcome(self, latest: Outcome) -> Outcome:
        return "unknown" if self._may_have_landed else latest

    def _next(self, error: DeskhandError, *, transient: bool) -> float:
        if not transient or self._left <= 0:
            raise error
        self._left -= 1
        self._pause = min(2 * self._pause, 8)
        return random.uniform(self._pause / 2, self._pause)


def connection_failed(cause: httpx.TransportError, outcome: Outcome) -> DeskhandError:
    error = DeskhandError("connection_failed", f"no answer from the server: {cause!r}", outcome)
    error.__cause__ = cause
    return error
