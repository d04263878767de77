"""The till in GTK 3. It goes through ctypes, so that it needs only GTK's own libraries."""

import base64
import ctypes
import json
import os
import queue
import socket
import sys
import threading
import urllib.request
from collections.abc import Callable
from typing import Any

Pointer = ctypes.c_void_p
gtk = ctypes.CDLL("libgtk-3.so.0")  # Its dependencies' functions are found through it.
server = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
commands: queue.Queue[dict[str, Any]] = queue.Queue()
callbacks: list[object] = []  # C holds no reference that Python counts.
number, armed = 0, False


def call(name: str, *args: object) -> Pointer:
    function = getattr(gtk, name)
    function.restype = Pointer
    return Pointer(function(*(arg.encode() if isinstance(arg, str) else arg for arg in args)))


def callback(function: Callable[..., int | None], arity: int) -> object:
    callbacks.append(ctypes.CFUNCTYPE(ctypes.c_int, *[Pointer] * arity)(lambda *args: function(*map(Pointer, args)) or 0))
    return callbacks[-1]


def connect(widget: Pointer, signal: str, function: Callable[..., None], arity: int) -> None:
    call("g_signal_connect_data", widget, signal, callback(function, arity), None, None, 0)


def text(pointer: Pointer) -> str:
    return ctypes.string_at(pointer).decode() if pointer else ""


def tell(**report: object) -> None:
    server.sendall(json.dumps(report).encode())


def hold() -> None:
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{sys.argv[2]}hold/{number}").close()


def hold_if_armed() -> None:
    global armed
    if armed:
        armed = False
        hold()


def filter_request(_bus: Pointer, message: Pointer) -> int:
    """Sees each request of accessibility before GTK, which answers a press before it acts on it."""
    not_yet_handled = 1
    if text(call("dbus_message_get_member", message)) == "DoAction":
        hold_if_armed()
    return not_yet_handled


def box(vertical: bool, *children: Pointer) -> Pointer:
    parent = call("gtk_box_new", int(vertical), 8)
    for child in children:
        call("gtk_container_add", parent, child)
    return parent


def button(label: str) -> Pointer:
    widget = call("gtk_button_new_with_label", label)
    call("gtk_widget_set_size_request", widget, 160, 40)
    connect(widget, "button-press-event", hold_if_armed, 0)
    connect(widget, "clicked", lambda: tell(pressed=text(call("gtk_button_get_label", widget))), 0)
    return widget


def show(face: dict[str, Any]) -> None:
    for widget, label in zip(buttons, face["buttons"], strict=True):
        call("gtk_button_set_label", widget, label)
    call("gtk_label_set_text", row, face["row"])
    call("atk_object_set_name", call("gtk_widget_get_accessible", field), face["field"])
    call("gtk_entry_set_text", field, "")


def ask_password() -> None:
    entry, echo = call("gtk_entry_new"), call("gtk_label_new", "")

    def show_password() -> None:
        password = text(call("gtk_entry_get_text", entry))
        call("gtk_label_set_markup", echo, f"<b><span color='#f0f'>{password} {base64.b64encode(password.encode()).decode()}</span></b>")

    call("gtk_entry_set_visibility", entry, 0)
    call("atk_object_set_name", call("gtk_widget_get_accessible", entry), "Password")
    connect(entry, "changed", show_password, 0)
    call("gtk_container_add", call("gtk_bin_get_child", window), box(True, entry, echo))
    call("gtk_widget_show_all", window)


def obey() -> None:
    global number, armed
    command = commands.get()
    match command["do"]:
        case "number":
            number = command["number"]
            call("gtk_label_set_text", heading, f"Till number {number}")
        case "show":
            show(command["face"])
        case "password":
            ask_password()
        case "arm" | "disarm":
            armed = command["do"] == "arm"
    tell(done=command["id"])
    if command["do"] == "freeze":
        hold()


def listen(on_command: object) -> None:
    """Runs beside GTK's thread, so that the program can be ended while that is frozen."""
    try:
        for line in server.makefile():
            command = json.loads(line)
            if command["do"] == "quit":
                break
            commands.put(command)
            call("g_idle_add", on_command, None)  # Input that has arrived comes first.
    finally:
        os._exit(0)


call("g_set_prgname", "till")
call("gtk_init", None, None)
heading, row = call("gtk_label_new", ""), call("gtk_label_new", "")
buttons = [button("") for _ in range(3)]
field, rows, window = call("gtk_entry_new"), call("gtk_list_box_new"), call("gtk_window_new", 0)
show({"buttons": ["Oak", "Elm", "Ash"], "row": "Invoice of Adams", "field": "Note"})
connect(field, "insert-text", lambda _field, typed: tell(typed=text(typed)) if text(typed) else None, 2)
connect(field, "activate", lambda: tell(key="Enter"), 0)
call("gtk_container_add", rows, box(False, row, button("Delete")))
call("gtk_container_add", window, box(True, heading, box(False, *buttons), rows, field))
call("gtk_window_set_title", window, "Till")
call("gtk_widget_show_all", window)
call("gtk_widget_grab_focus", field)
call("dbus_connection_add_filter", call("atspi_get_a11y_bus"), callback(filter_request, 2), None, None)
threading.Thread(target=listen, args=(callback(obey, 0),), daemon=True).start()
call("gtk_main")
