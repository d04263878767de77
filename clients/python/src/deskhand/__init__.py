"""Private desktops of a Deskhand server."""

from ._async import AsyncClient, AsyncDesktop
from ._sync import Client, Desktop
from ._types import DeskhandError, DesktopInfo, Element, Image, Outcome, Result, Window

__all__ = [
    "AsyncClient",
    "AsyncDesktop",
    "Client",
    "DeskhandError",
    "Desktop",
    "DesktopInfo",
    "Element",
    "Image",
    "Outcome",
    "Result",
    "Window",
]
