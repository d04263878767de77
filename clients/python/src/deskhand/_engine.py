"""An engine of the program's own, for when no server is running."""

from __future__ import annotations

import contextlib
import itertools
import json
import logging
import os
import secrets
import shutil
import subprocess
import threading
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from importlib import metadata
from typing import Any, get_args

import anyio.to_thread
import httpx

from ._async import AsyncClient, AsyncDesktop
from ._protocol import TEMPORARY
from ._sync import Client, Desktop
from ._types import JSON, Answer, Approval, DeskhandError, Tool

Approver = Callable[[Approval], bool | Answer | tuple[Answer, str]]

_log = logging.getLogger("deskhand")
_POLL_SECONDS = 0.05
_START_SECONDS = 60
_STOP_SECONDS = 30
_NOBODY_TO_ASK = "nobody can be asked; the program must pass approve= or allow= as it starts the desktop"


def _program() -> str:
    """Prefer the engine that came with this package, since an environment need not be on PATH."""
    with contextlib.suppress(metadata.PackageNotFoundError):
        for file in metadata.files("deskhand") or []:
            if file.name in ("deskhand", "deskhand.exe") and os.path.isfile(path := str(file.locate())):
                return path
    if found := shutil.which("deskhand"):
        return found
    message = "this package came without the engine; install the wheel that make dist builds, or pass program="
    raise DeskhandError("engine_unavailable", message, "not_sent")


def tool(*, program: str | os.PathLike[str] | None = None) -> Tool:
    """Describe computer_use for a model. Pass the arguments of each of its calls to Desktop.act."""
    printed = subprocess.run([program or _program(), "tool"], capture_output=True, check=True, timeout=_START_SECONDS)
    described = json.loads(printed.stdout)
    return Tool(described["name"], described["description"], described["schema"], described["guidance"])


class Engine:
    """`deskhand serve` on a free port, until it is closed or this program ends.

    approve is called, on a thread of its own, with each request that no rule decides.
    It returns True to allow that once, False to deny it, or an Answer. A lasting one may
    come with one of the request's offers, as in ("session", "prepare"). Without approve,
    all such requests are denied. options are more flags for the command. The journal,
    the grants and the history end with the engine, unless state_dir names a folder for them.
    """

    def __init__(
        self,
        *,
        approve: Approver | None = None,
        allow: Sequence[str] = (),
        deny: Sequence[str] = (),
        options: Sequence[str] = (),
        state_dir: str | os.PathLike[str] | None = None,
        program: str | os.PathLike[str] | None = None,
    ) -> None:
        state = [f"--state-dir={os.fspath(state_dir)}"] if state_dir else []
        temporary = not any(option.startswith("--state-dir") for option in [*state, *options])
        self.token = (TEMPORARY if temporary else "") + secrets.token_urlsafe()
        self._approve = approve
        self._closing = threading.Event()
        admin_token = secrets.token_urlsafe()
        rules = [f"--{flag}={key}" for flag, keys in (("allow", allow), ("deny", deny)) for key in _listed(keys)]
        with contextlib.ExitStack() as parts:
            command = [program or _program(), "serve", "--listen=127.0.0.1:0", f"--temporary-state={temporary}", *state]
            command += ["--exit-with-stdin", "--log-level=warn", *rules, *options]
            self._process = subprocess.Popen(
                command,
                env=os.environ | {"DESKHAND_TOKEN": self.token, "DESKHAND_ADMIN_TOKEN": admin_token},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                start_new_session=True,  # Ctrl-C is for this program, which then tidies up.
            )
            parts.callback(self._stop)
            self.base_url = self._await_address()
            admin = httpx.Client(
                base_url=self.base_url, headers={"Authorization": f"Bearer {admin_token}"}, trust_env=False
            )
            # It is not joined, since approve may be waiting for a person.
            threading.Thread(target=self._answer_requests, args=(admin,), daemon=True).start()
            self._parts = parts.pop_all()

    def close(self) -> None:
        """End the engine with its desktops."""
        self._parts.close()

    def __enter__(self) -> Engine:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _await_address(self) -> str:
        assert self._process.stdout
        limit = threading.Timer(_START_SECONDS, self._process.kill)
        limit.start()
        try:
            first_line: str = self._process.stdout.readline()
        finally:
            limit.cancel()
        if not first_line.startswith("Serving on "):
            raise DeskhandError(
                "engine_unavailable", "the engine did not start, and has said why on stderr", "not_sent"
            )
        return first_line.split()[-1]

    def _stop(self) -> None:
        self._closing.set()
        try:
            self._process.communicate(timeout=_STOP_SECONDS)  # It closes stdin.
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _answer_requests(self, admin: httpx.Client) -> None:
        decided: dict[str, JSON] = {}  # An answer that is lost is sent again, and not asked for again.
        with admin:
            while not self._closing.wait(_POLL_SECONDS):
                with contextlib.suppress(httpx.HTTPError):
                    # One at a time, since a lasting answer may settle the others.
                    for request in admin.get("/v1/approvals").raise_for_status().json()["approvals"][:1]:
                        decided = {request["id"]: decided.get(request["id"]) or self._decide(request)}
                        admin.post(f"/v1/approvals/{request['id']}", json=decided[request["id"]])

    def _decide(self, request: JSON) -> JSON:
        if self._approve is None:
            return {"answer": "deny", "reason": _NOBODY_TO_ASK}
        try:
            approval = Approval.from_json(request)
            answer = self._approve(approval)
        except Exception:
            _log.exception("approve raised, so the request is denied")
            return {"answer": "deny"}
        if isinstance(answer, tuple) and answer in itertools.product(get_args(Answer), approval.offers):
            return {"answer": answer[0], "scope": answer[1]}
        if answer is not True and answer and answer not in get_args(Answer):
            _log.error("approve returned %r, which is no answer that the request offers, so it is denied", answer)
            return {"answer": "deny"}
        return {"answer": "once" if answer is True else answer or "deny"}


def _listed(keys: Sequence[str]) -> Sequence[str]:
    return [keys] if isinstance(keys, str) else keys


@contextlib.contextmanager
def start_desktop(
    *,
    approve: Approver | None = None,
    allow: Sequence[str] = (),
    deny: Sequence[str] = (),
    options: Sequence[str] = (),
    state_dir: str | os.PathLike[str] | None = None,
    program: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> Iterator[Desktop]:
    """Give a private desktop on an Engine of its own. settings are those of Client.create_desktop."""
    with (
        Engine(
            approve=approve, allow=allow, deny=deny, options=options, state_dir=state_dir, program=program
        ) as engine,
        Client(engine.base_url, engine.token) as client,
        client.create_desktop(**settings) as desktop,
    ):
        yield desktop


@contextlib.asynccontextmanager
async def start_async_desktop(
    *,
    approve: Approver | None = None,
    allow: Sequence[str] = (),
    deny: Sequence[str] = (),
    options: Sequence[str] = (),
    state_dir: str | os.PathLike[str] | None = None,
    program: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> AsyncIterator[AsyncDesktop]:
    """start_desktop, for asyncio and Trio. approve is still a plain function."""
    engine = await anyio.to_thread.run_sync(
        lambda: Engine(approve=approve, allow=allow, deny=deny, options=options, state_dir=state_dir, program=program)
    )
    try:
        async with AsyncClient(engine.base_url, engine.token) as client, client.create_desktop(**settings) as desktop:
            yield desktop
    finally:
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(engine.close)
