"""A computer for the ComputerTool of the OpenAI Agents SDK, which must be installed."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from typing import Any, cast

import anyio.to_thread
from agents import AsyncComputer, Button, Environment

from . import _protocol as protocol
from ._async import AsyncDesktop
from ._sync import Desktop
from ._types import DeskhandError, Outcome

_log = logging.getLogger("deskhand")
# A model mends these by looking again. The SDK has no way to tell it of any failure.
_MENDABLE = {"invalid_action", "out_of_bounds", "fresh_state_required", "target_changed", "no_target"}


class Computer(AsyncComputer):
    """The screen of a desktop.

    After a mistake of the model's, the rest of its call is skipped and it gets the
    screenshot. Any other failure, such as a denial, raises DeskhandError and so ends the run.
    """

    def __init__(self, desktop: Desktop | AsyncDesktop) -> None:
        self._desktop = desktop
        self._skipping = False

    @property
    def environment(self) -> Environment:
        return "ubuntu"

    @property
    def dimensions(self) -> tuple[int, int]:
        return self._desktop.info.width, self._desktop.info.height

    async def screenshot(self) -> str:
        self._skipping = False  # Each of the model's calls ends with one.
        image_url = (await self._send({"type": "screenshot"}))[0]["output"]["image_url"]
        return str(image_url).partition(",")[2]

    async def click(self, x: int, y: int, button: Button = "left", *, keys: Sequence[str] = ()) -> None:
        await self._act(type="click", x=x, y=y, button=button, keys=keys)

    async def double_click(self, x: int, y: int, *, keys: Sequence[str] = ()) -> None:
        await self._act(type="double_click", x=x, y=y, keys=keys)

    async def scroll(self, x: int, y: int, scroll_x: int, scroll_y: int, *, keys: Sequence[str] = ()) -> None:
        await self._act(type="scroll", x=x, y=y, scroll_x=scroll_x, scroll_y=scroll_y, keys=keys)

    async def move(self, x: int, y: int, *, keys: Sequence[str] = ()) -> None:
        await self._act(type="move", x=x, y=y, keys=keys)

    async def drag(self, path: list[tuple[int, int]], *, keys: Sequence[str] = ()) -> None:
        await self._act(type="drag", path=[{"x": x, "y": y} for x, y in path], keys=keys)

    async def keypress(self, keys: list[str]) -> None:
        await self._act(type="keypress", keys=keys)

    async def type(self, text: str) -> None:
        await self._act(type="type", text=text)

    async def wait(self) -> None:
        await self._act(type="wait")

    async def _act(self, **action: Any) -> None:
        if self._skipping:
            return
        try:
            await self._send(action)
        except DeskhandError as error:
            if error.code not in _MENDABLE:
                raise
            _log.warning("the rest of a computer call is skipped: %s", error)
            self._skipping = True

    async def _send(self, action: dict[str, Any]) -> list[dict[str, Any]]:
        desktop = self._desktop
        request = protocol.act_in_dialect(desktop.id, "openai", {"type": "computer_call", "actions": [action]}, None)
        if isinstance(desktop, AsyncDesktop):
            response = await desktop._client._send(request)
        else:
            response = await anyio.to_thread.run_sync(desktop._client._send, request)
        items = protocol.items(response)
        if code := response.headers.get("X-Deskhand-Code"):
            outcome = cast(Outcome, response.headers["X-Deskhand-Outcome"])
            raise DeskhandError(code, items[-1]["content"][0]["text"], outcome)
        return items
