"""Runs a work.Job with the Python SDK, and prints a work.Sample.

The event loop has a thread of its own, as it must under a synchronous agent.
"""

import base64
import json
import sys
import time

from anyio.from_thread import start_blocking_portal
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

TARGET = {"pid": 4242, "window_id": 6291459, "session": "bench"}


def click(call_tool):
    if call_tool("click", {**TARGET, "element_token": "s00000001:7"}).isError:
        sys.exit("the click failed")


def capture(call_tool):
    result = call_tool("get_window_state", {**TARGET, "max_elements": 200, "max_image_dimension": 1456})
    png = base64.b64decode(next(part.data for part in result.content if part.type == "image"))
    if len(png) < 1e6 or len(result.structuredContent["elements"]) != 200:
        sys.exit("the capture is incomplete")


def measure(job, call_tool):
    call = click if job["kind"] == "click" else capture
    capture(call_tool)
    for _ in range(job["count"] // 10 + 1):
        call(call_tool)
    times = []
    before = time.process_time_ns()
    for _ in range(job["count"]):
        began = time.perf_counter_ns()
        call(call_tool)
        times.append(time.perf_counter_ns() - began)
    return {"times": times, "cpu": time.process_time_ns() - before}


def main():
    job = json.loads(sys.argv[1])
    driver = StdioServerParameters(command=job["driver"][0], args=[*job["driver"][1:], "mcp"])
    with (
        start_blocking_portal() as loop,
        loop.wrap_async_context_manager(stdio_client(driver)) as streams,
        loop.wrap_async_context_manager(ClientSession(*streams)) as session,
    ):
        loop.call(session.initialize)
        print(json.dumps(measure(job, lambda *args: loop.call(session.call_tool, *args))))


main()
