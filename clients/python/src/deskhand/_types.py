"""What the server answers with."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

Outcome = Literal["not_sent", "refused", "delivered", "unknown"]
Confinement = Literal["none", "files", "network"]
Answer = Literal["once", "session", "always", "deny"]
JSON = dict[str, Any]


class Model(Protocol):
    """An object of a vendor's SDK."""

    def model_dump(self, *, mode: str, by_alias: bool, exclude_none: bool) -> JSON: ...


Turn = JSON | Model | Sequence[JSON | Model]


class DeskhandError(Exception):
    """A request failed. After the outcome "unknown" it may have had its effect."""

    def __init__(self, code: str, message: str, outcome: Outcome, status: int | None = None) -> None:
        super().__init__(code, message, outcome, status)
        self.code = code
        self.message = message
        self.outcome = outcome
        self.status = status

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


@dataclass(frozen=True)
class Secret:
    """What a model may enter as {{secret:NAME}}, into one site or one app, without seeing it."""

    name: str
    value: str = field(repr=False)
    site: str = ""
    app: str = ""
    totp: bool = False
    any_field: bool = False


@dataclass(frozen=True)
class DesktopInfo:
    id: str
    display: str
    width: int
    height: int
    confine: Confinement
    home: str
    """The path under which the desktop's apps find its files."""
    hosts: tuple[str, ...] | None = None
    """All that it may reach, or None if there is no such list."""
    idle_timeout: float = 600

    @classmethod
    def from_json(cls, data: JSON) -> DesktopInfo:
        hosts = tuple(data["hosts"]) if "hosts" in data else None
        return cls(
            data["id"],
            data["display"],
            data["width"],
            data["height"],
            data["confine"],
            data["home"],
            hosts,
            data["idle_timeout_seconds"],
        )


@dataclass(frozen=True)
class Image:
    mime_type: str
    width: int
    height: int
    base64: str = field(repr=False)

    @property
    def data(self) -> bytes:
        """The PNG or JPEG file."""
        return base64.b64decode(self.base64)


@dataclass(frozen=True)
class Element:
    index: int
    role: str
    label: str
    value: str


@dataclass(frozen=True)
class Window:
    app: str
    title: str
    pid: int
    window_id: int


@dataclass(frozen=True)
class Result:
    """The answer to an action, whether it succeeded or not."""

    ok: bool
    outcome: Outcome
    code: str
    message: str
    replayed: bool
    """This is the outcome of an earlier request with the same key. Nothing was done now."""
    text: str = field(repr=False)
    """The result in words, for a model."""
    image: Image | None
    elements: list[Element] = field(repr=False)
    windows: list[Window]
    raw: JSON = field(repr=False)
    """Every field that the server sent."""

    @classmethod
    def from_json(cls, data: JSON) -> Result:
        image = data.get("image")
        return cls(
            ok=data["ok"],
            outcome=data["outcome"],
            code=data.get("code", ""),
            message=data.get("message", ""),
            replayed=data.get("replayed", False),
            text=data["text"],
            image=Image(image["mime_type"], image["width"], image["height"], image["data"]) if image else None,
            elements=[Element(e["index"], e["role"], e["label"], e.get("value", "")) for e in data.get("elements", [])],
            windows=[Window(w["app_name"], w["title"], w["pid"], w["window_id"]) for w in data.get("windows", [])],
            raw=data,
        )

    def check(self) -> Result:
        """Return this result if it is ok, and otherwise raise it as a DeskhandError."""
        if not self.ok:
            raise DeskhandError(self.code, self.message, self.outcome)
        return self


@dataclass(frozen=True)
class Script:
    """The steps that worked in a session."""

    text: str
    """An action file, which `deskhand run` takes too."""
    parameters: list[str]
    """The names of the values that a run needs."""


@dataclass(frozen=True)
class Run:
    """A script's results, up to the first step that failed."""

    results: list[Result]

    @property
    def ok(self) -> bool:
        return self.results[-1].ok

    def check(self) -> Run:
        """Return this run if it reached the script's end, and otherwise raise the step that stopped it."""
        self.results[-1].check()
        return self


@dataclass(frozen=True)
class Approval:
    """A request to do something that no rule allows. Its texts come from the model and the screen."""

    key: str
    """What an answer of "session" would grant."""
    summary: str
    """What would happen, in one line."""
    action: str
    site: str
    app: str
    window_title: str
    element: str
    """The label of the element that the input is for."""
    text: str
    """What would be typed or written."""
    detail: str
    requests: list[JSON]
    """What a page would send, each with its method, url and fields."""
    offers: dict[str, str] = field(repr=False)
    """The scopes that a lasting answer can name, with what each allows."""
    raw: JSON = field(repr=False)

    @classmethod
    def from_json(cls, data: JSON) -> Approval:
        return cls(
            key=data["key"],
            summary=data["summary"],
            action=data["action"],
            site=data.get("site", ""),
            app=data.get("app", ""),
            window_title=data.get("window_title", ""),
            element=data.get("element", {}).get("label", ""),
            text=data.get("text", ""),
            detail=data.get("detail", ""),
            requests=data.get("requests", []),
            offers={offer["scope"]: offer["text"] for offer in data.get("offers", [])},
            raw=data,
        )


@dataclass(frozen=True)
class Tool:
    """A tool, as a model is told of it."""

    name: str
    description: str
    schema: JSON = field(repr=False)
    """The JSON Schema of its arguments."""
    guidance: str = field(repr=False)
    """A short text for the system prompt."""
