"""The async client. Its methods are those of the blocking one, which documents them."""

from __future__ import annotations

from collections.abc import AsyncIterator, Awaitable, Generator, Mapping, Sequence
from typing import IO, Any

import anyio
import anyio.to_thread
import httpx

from . import _protocol as protocol
from ._types import JSON, Confinement, DeskhandError, DesktopInfo, Result, Run, Script, Secret, Turn


class AsyncClient:
    """Client, for asyncio and Trio."""

    def __init__(
        self,
        base_url: str | None = None,
        token: str | None = None,
        *,
        owner: str | None = None,
        name: str | None = None,
        timeout: float | None = protocol.DEFAULT_TIMEOUT,
        retries: int = 4,
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        self._http = httpx.AsyncClient(
            **protocol.client_options(base_url, token, owner, name, timeout, transport, httpx.AsyncHTTPTransport)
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
    ) -> _Opening:
        """Await the result, or use it in `async with`."""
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
        return _Opening(self._open(request))

    def attach(self, desktop_id: str) -> _Opening:
        """Await the result, or use it in `async with`."""
        return _Opening(self._open(protocol.describe(desktop_id)))

    async def export_script(self, session_id: str) -> Script:
        return protocol.script(await self._send(protocol.export_script(session_id)))

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> AsyncClient:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _open(self, request: protocol.Request) -> AsyncDesktop:
        return AsyncDesktop(self, DesktopInfo.from_json((await self._send(request)).json()))

    async def _send(self, request: protocol.Request, *, stream: bool = False) -> httpx.Response:
        attempts = protocol.Attempts(self._retries)
        while True:
            content = _read_in_thread(request.upload) if request.upload else None
            built = self._http.build_request(
                request.method, request.path, headers=request.headers, json=request.json, content=content
            )
            try:
                response = await self._http.send(built, stream=stream)
                if response.is_success:
                    return response
                await response.aread()
                pause = attempts.after_response(response)
            except httpx.TransportError as error:
                pause = attempts.after_error(error)
            await anyio.sleep(pause)


async def _read_in_thread(upload: protocol.Upload) -> AsyncIterator[bytes]:
    chunks = upload.chunks()
    while chunk := await anyio.to_thread.run_sync(lambda: next(chunks, b"")):
        yield chunk


class AsyncDesktop:
    """Desktop, for asyncio and Trio."""

    def __init__(self, client: AsyncClient, info: DesktopInfo) -> None:
        self._client = client
        self.info = info
        self.id = info.id
        self.mcp_url, self.mcp_headers = protocol.mcp_endpoint(client._http, info.id)

    async def act(self, action: str, *, idempotency_key: str | None = None, **parameters: Any) -> Result:
        request = protocol.act(self.id, {"action": action, **parameters}, idempotency_key)
        return Result.from_json((await self._client._send(request)).json())

    async def ask_person(self, reason: str, *, label: str | None = None, timeout: float | None = None) -> Result:
        for request in protocol.ask_person(self.id, reason, label, timeout):
            result = Result.from_json((await self._client._send(request)).json())
            if result.code != "person_pending":
                break
        return result

    async def act_in_dialect(self, dialect: str, turn: Turn, *, idempotency_key: str | None = None) -> list[JSON]:
        request = protocol.act_in_dialect(self.id, dialect, turn, idempotency_key)
        return protocol.items(await self._client._send(request))

    async def export_script(self) -> Script:
        return await self._client.export_script(self.id)

    async def run_script(
        self, script: Script | str, values: protocol.Values | None = None, *, run_id: str | None = None
    ) -> Run:
        request = protocol.run_script(self._client._http.headers, self.id, script, values, run_id)
        return protocol.run(await self._client._send(request))

    async def put_file(
        self, path: str, content: bytes | str | IO[bytes], *, idempotency_key: str | None = None
    ) -> None:
        await self._client._send(protocol.put_file(self.id, path, content, idempotency_key))

    async def get_file(self, path: str) -> bytes:
        return (await self._client._send(protocol.get_file(self.id, path))).content

    async def stream_file(self, path: str) -> AsyncIterator[bytes]:
        response = await self._client._send(protocol.get_file(self.id, path), stream=True)
        try:
            async for chunk in response.aiter_bytes(protocol.CHUNK):
                yield chunk
        except httpx.TransportError as error:
            raise protocol.connection_failed(error, "delivered") from error
        finally:
            await response.aclose()

    async def delete(self) -> None:
        try:
            await self._client._send(protocol.delete(self.id))
        except DeskhandError as error:
            if error.code != "desktop_not_found":
                raise

    async def __aenter__(self) -> AsyncDesktop:
        await self._client._send(protocol.describe(self.id))  # It may be about to expire.
        self._let_expire = protocol.keep_open(self._client._http, self.info)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._let_expire()
        # A cancelled task still gives its desktop back.
        with anyio.move_on_after(30, shield=True):
            await self.delete()


class _Opening:
    """A desktop on its way."""

    def __init__(self, opening: Awaitable[AsyncDesktop]) -> None:
        self._opening = opening

    def __await__(self) -> Generator[Any, None, AsyncDesktop]:
        return self._opening.__await__()

    async def __aenter__(self) -> AsyncDesktop:
        self._desktop = await self._opening
        return await self._desktop.__aenter__()

    async def __aexit__(self, *details: object) -> None:
        await self._desktop.__aexit__(*details)
