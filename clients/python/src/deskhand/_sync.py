"""The blocking client."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import IO, Any

import httpx

from . import _protocol as protocol
from ._types import JSON, Confinement, DeskhandError, DesktopInfo, Result, Run, Script, Secret, Turn


class Client:
    """A connection to `engine serve`. It is safe to share between threads.

    base_url and token default to DESKHAND_URL and DESKHAND_TOKEN. A request
    that gets no answer, or finds the server busy, is sent again up to `retries`
    times under the same idempotency key. A server on this machine is never reached
    through a proxy. A timeout of None waits for as long as an answer takes.
    """

    def __init__(
        self,
        base_url: str | None = None,
        token: str | None = None,
        *,
        owner: str | None = None,
        name: str | None = None,
        timeout: float | None = protocol.DEFAULT_TIMEOUT,
        retries: int = 4,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        self._http = httpx.Client(
            **protocol.client_options(base_url, token, owner, name, timeout, transport, httpx.HTTPTransport)
        )
        self._retries = retries

    def create_desktop(
        self,
        *,
        width: int | None = None,
        height: int | None = None,
        confine: Confinement | None = None,
        hosts: Sequence[str] | None = None,
        home: str | None = None,
        secrets: Sequence[Secret] = (),
        labels: Mapping[str, str] | None = None,
        idle_timeout: float | None = None,
        idempotency_key: str | None = None,
    ) -> Desktop:
        """Start a private desktop, with a fresh home unless one is named.

        hosts, if given, are all that it may reach. labels choose a fleet's node. Outside
        a with block, it expires after idle_timeout seconds without a request.
        """
        request = protocol.create(
            idempotency_key,
            width=width,
            height=height,
            confine=confine,
            hosts=hosts,
            home=home,
            secrets=protocol.secrets(secrets),
            labels=dict(labels) if labels else None,
            idle_timeout_seconds=idle_timeout,
        )
        response = self._send(request)
        return Desktop(self, DesktopInfo.from_json(response.json()))

    def attach(self, desktop_id: str) -> Desktop:
        """Return a desktop that is already running."""
        return Desktop(self, DesktopInfo.from_json(self._send(protocol.describe(desktop_id)).json()))

    def export_script(self, session_id: str) -> Script:
        """Return the steps that worked on a desktop, which may have ended. The admin token gets any session's."""
        return protocol.script(self._send(protocol.export_script(session_id)))

    def close(self) -> None:
        """Close the connections. Desktops go on until they are deleted or expire."""
        self._http.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, request: protocol.Request, *, stream: bool = False) -> httpx.Response:
        attempts = protocol.Attempts(self._retries)
        while True:
            content = request.upload.chunks() if request.upload else None
            built = self._http.build_request(
                request.method, request.path, headers=request.headers, json=request.json, content=content
            )
            try:
                response = self._http.send(built, stream=stream)
                if response.is_success:
                    return response
                response.read()
                pause = attempts.after_response(response)
            except httpx.TransportError as error:
                pause = attempts.after_error(error)
            time.sleep(pause)


class Desktop:
    """A private desktop. As a context manager, it stays however idle, and is deleted at the end."""

    def __init__(self, client: Client, info: DesktopInfo) -> None:
        self._client = client
        self.info = info
        self.id = info.id
        self.mcp_url, self.mcp_headers = protocol.mcp_endpoint(client._http, info.id)

    def act(self, action: str, *, idempotency_key: str | None = None, **parameters: Any) -> Result:
        """Perform an action of computer_use. One that fails is returned, not raised; see Result.check."""
        request = protocol.act(self.id, {"action": action, **parameters}, idempotency_key)
        return Result.from_json(self._client._send(request).json())

    def ask_person(self, reason: str, *, label: str | None = None, timeout: float | None = None) -> Result:
        """Ask a person to take over on the page, and wait until they hand back. Then capture again.

        With the label of a field, they are asked for a secret instead, and raw["content"] is its placeholder.
        The result's code is "approval_denied" if they decline, and "person_pending" after timeout seconds.
        """
        for request in protocol.ask_person(self.id, reason, label, timeout):
            result = Result.from_json(self._client._send(request).json())
            if result.code != "person_pending":
                break
        return result

    def act_in_dialect(self, dialect: str, turn: Turn, *, idempotency_key: str | None = None) -> list[JSON]:
        """Perform the calls of a vendor's own computer tool, and return the items for the model's next request.

        turn is one call, a list of them, or the model's whole response. It must hold at least one.
        """
        return protocol.items(self._client._send(protocol.act_in_dialect(self.id, dialect, turn, idempotency_key)))

    def export_script(self) -> Script:
        """Return the steps that have worked on this desktop, with a parameter for each text that was entered."""
        return self._client.export_script(self.id)

    def run_script(
        self, script: Script | str, values: protocol.Values | None = None, *, run_id: str | None = None
    ) -> Run:
        """Run a script, or the text of one, until a step fails. That is returned, not raised; see Run.check.

        A run with the run_id of an earlier one, on any desktop, repeats none of that one's steps.
        """
        request = protocol.run_script(self._client._http.headers, self.id, script, values, run_id)
        return protocol.run(self._client._send(request))

    def put_file(self, path: str, content: bytes | str | IO[bytes], *, idempotency_key: str | None = None) -> None:
        """Write a file, at a path relative to the desktop's home. An open file is streamed."""
        self._client._send(protocol.put_file(self.id, path, content, idempotency_key))

    def get_file(self, path: str) -> bytes:
        """Read a whole file of the desktop's home."""
        return self._client._send(protocol.get_file(self.id, path)).content

    def stream_file(self, path: str) -> Iterator[bytes]:
        """Read a file in chunks. Once they have begun, a lost connection is raised and not retried."""
        response = self._client._send(protocol.get_file(self.id, path), stream=True)
        try:
            yield from response.iter_bytes(protocol.CHUNK)
        except httpx.TransportError as error:
            raise protocol.connection_failed(error, "delivered") from error
        finally:
            response.close()

    def delete(self) -> None:
        """End the desktop and its apps, and remove its home. One that is already gone is no error."""
        try:
            self._client._send(protocol.delete(self.id))
        except DeskhandError as error:
            if error.code != "desktop_not_found":
                raise

    def __enter__(self) -> Desktop:
        self._client._send(protocol.describe(self.id))  # It may be about to expire.
        self._let_expire = protocol.keep_open(self._client._http, self.info)
        return self

    def __exit__(self, *_: object) -> None:
        self._let_expire()
        self.delete()
