"""Private desktops, on an engine of your program's own or on a Deskhand server."""

from ._async import AsyncClient, AsyncDesktop
from ._engine import Engine, start_async_desktop, start_desktop, tool
from ._sync import Client, Desktop
from ._types import (
    Answer,
    Approval,
    DeskhandError,
    DesktopInfo,
    Element,
    Image,
    Outcome,
    Result,
    Run,
    Script,
    Secret,
    Tool,
    Window,
)

__all__ = [
    "Answer",
    "Approval",
    "AsyncClient",
    "AsyncDesktop",
    "Client",
    "DeskhandError",
    "Desktop",
    "DesktopInfo",
    "Element",
    "Engine",
    "Image",
    "Outcome",
    "Result",
    "Run",
    "Script",
    "Secret",
    "Tool",
    "Window",
    "start_async_desktop",
    "start_desktop",
    "tool",
]
