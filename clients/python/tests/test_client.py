import asyncio
import contextlib
import json
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from conftest import eventually

from deskhand import AsyncClient, Client, DeskhandError, Secret


class LosesFirstAnswers(httpx.HTTPTransport):
    """Lets every keyed request reach the server twice, by losing the first answer."""

    def __init__(self):
        super().__init__()
        self.seen = set()

    def handle_request(self, request):
        response = super().handle_request(request)
        key = request.headers.get("Idempotency-Key")
        if key is None or key in self.seen:
            return response
        self.seen.add(key)
        response.read()
        raise httpx.ReadError("the answer was lost")


class SDKObject:
    def __init__(self, **fields):
        self.fields = fields

    def model_dump(self, **_):
        return self.fields


VENDORS_TURNS = {
    "gemini": {"functionCall": {"name": "type", "args": {"text": "g"}}},
    "anthropic": [
        SDKObject(type="text", text="I will type."),
        SDKObject(type="tool_use", id="toolu_1", name="computer", input={"action": "type", "text": "a"}),
    ],
    "openai": SDKObject(
        output=[
            {"type": "computer_call", "call_id": "call_1", "actions": [{"type": "keypress", "keys": ["CTRL", "S"]}]}
        ]
    ),
}


def test_edits_a_file_in_a_real_app_once_though_answers_are_lost(server):
    name = "Docs/a né?#%.txt"
    with Client(**server, transport=LosesFirstAnswers()) as flaky, Client(**server) as steady:
        with flaky.create_desktop(width=900, height=700) as desktop:
            desktop.put_file(name, "start\n")
            desktop.act("launch_app", app="mousepad", arguments=[name]).check()
            attached = steady.attach(desktop.id)
            assert attached.info == desktop.info

            def editor():
                seen = attached.act("capture", app="mousepad")
                return seen if any(element.value.startswith("start") for element in seen.elements) else None

            assert eventually(editor).image.data.startswith((b"\x89PNG", b"\xff\xd8"))
            assert desktop.act("key", keys="x", delivery_mode="foreground").check().replayed
            desktop.act("key", keys="ctrl+s", delivery_mode="foreground").check()
            eventually(lambda: attached.get_file(name) == b"xstart\n")
            assert len(attached.act("list_windows").windows) == 1

            # Gemini's call has no id, so only the client's own key keeps it from acting twice.
            for dialect, turn in VENDORS_TURNS.items():
                assert len(desktop.act_in_dialect(dialect, turn)) == 1
            eventually(lambda: attached.get_file(name) == b"xgastart\n")

        assert not Path(desktop.info.home).exists()
        desktop.delete()
        with pytest.raises(DeskhandError) as gone:
            steady.attach(desktop.id)
        assert (gone.value.status, gone.value.code) == (404, "desktop_not_found")


def test_a_vendors_tool_enters_a_secret_that_it_never_sees(server):
    secret = Secret("form", "pl4nted word", app="zenity")
    with Client(**server) as client, client.create_desktop(secrets=[secret]) as desktop:
        desktop.act("launch_app", app="sh", arguments=["-c", "zenity --password >~/part; mv ~/part ~/kept"])
        eventually(lambda: any(e.role == "password text" for e in desktop.act("capture", app="zenity").elements))
        steps = [{"action": "screenshot"}, {"action": "type", "text": "{{secret:form}}"}]
        steps.append({"action": "key", "text": "Return"})
        turn = [{"type": "tool_use", "id": f"toolu_{i}", "name": "computer", "input": s} for i, s in enumerate(steps)]
        answers = desktop.act_in_dialect("anthropic", turn)
        assert not any(answer.get("is_error") for answer in answers)

        def kept():
            with contextlib.suppress(DeskhandError):
                return desktop.get_file("kept")

        assert eventually(kept) == b"pl4nted word\n"
        assert secret.value not in repr([secret, answers, desktop.info])


def test_async_desktops_are_apart_and_stream_files(server, tmp_path):
    upload = tmp_path / "large"
    upload.write_bytes(os.urandom(20 << 20))

    async def work():
        async with AsyncClient(**server) as client, client.create_desktop(confine="network") as first:
            async with await client.create_desktop() as second:
                with upload.open("rb") as file:
                    await first.put_file("large", file)
                assert b"".join([chunk async for chunk in first.stream_file("large")]) == upload.read_bytes()
                with pytest.raises(DeskhandError, match="file_not_found"):
                    await second.get_file("large")

                (await first.act("launch_app", app="zenity", arguments=["--info", "--title=Mine"])).check()
                for _ in range(600):
                    if windows := (await first.act("list_windows")).windows:
                        break
                    await asyncio.sleep(0.1)
                assert [window.title for window in windows] == ["Mine"]
                assert (await second.act("list_windows")).windows == []
                look = {"type": "tool_use", "id": "toolu_1", "name": "computer", "input": {"action": "screenshot"}}
                assert (await second.act_in_dialect("anthropic", look))[0]["content"][0]["type"] == "image"
            assert not Path(second.info.home).exists()

    asyncio.run(work())


def test_waits_for_a_person_though_the_answer_is_lost(server, admin):
    async def ask_briefly(desktop_id):
        async with AsyncClient(**server) as client:
            return await (await client.attach(desktop_id)).ask_person("Anyone?", timeout=0.1)

    def reasons():
        return [s["person"]["reason"] for s in admin.get("/v1/overview").json()["sessions"] if "person" in s]

    flaky = Client(**server, name="Zoë's job", transport=LosesFirstAnswers())
    with flaky, flaky.create_desktop() as desktop, ThreadPoolExecutor() as pool:
        assert asyncio.run(ask_briefly(desktop.id)).code == "person_pending"
        asking = pool.submit(desktop.ask_person, "Please sign in", timeout=60)
        eventually(lambda: reasons() == ["Please sign in"])
        assert "Zoë's job" in admin.get("/v1/overview").text
        admin.post(f"/v1/sessions/{desktop.id}/resume").raise_for_status()
        assert asking.result().ok
        assert reasons() == []
        assert desktop.ask_person("The code, please", label="Code", timeout=60).code == "fresh_state_required"


def test_failures_say_how_far_they_got(server):
    with Client(server["base_url"], "wrong") as client, pytest.raises(DeskhandError) as refused:
        client.create_desktop()
    assert (refused.value.status, refused.value.outcome) == (401, "not_sent")

    def failing(*errors):
        left = list(errors)

        def handle(request):
            raise left.pop(0)("it failed")

        client = Client(**server, retries=len(errors) - 1, transport=httpx.MockTransport(handle))
        with client, pytest.raises(DeskhandError, match="connection_failed") as failure:
            client.create_desktop()
        assert not left
        return failure.value.outcome

    assert failing(httpx.ConnectError, httpx.ConnectError) == "not_sent"
    assert failing(httpx.ReadError, httpx.ConnectError) == "unknown"


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "127.1"])
def test_no_proxy_gets_the_token_of_a_server_on_this_machine(server, monkeypatch, host):
    refusal = "allow-host" if host == "127.1" else "desktop_not_found"
    base_url = server["base_url"].replace("127.0.0.1", host)

    async def attach():
        async with AsyncClient(base_url, server["token"], timeout=None, retries=0) as client:
            await client.attach("absent")

    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        client = Client(base_url, server["token"], timeout=30, retries=0)
        with client, pytest.raises(DeskhandError, match=refusal):
            client.attach("absent")
        with pytest.raises(DeskhandError, match=refusal):
            asyncio.run(attach())
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()


def test_desktops_inside_a_with_outlive_one_that_expires(server):
    async def work():
        async with AsyncClient(**server) as client, client.create_desktop(idle_timeout=3) as first:
            with Client(**server) as blocking, blocking.create_desktop(idle_timeout=3) as second:
                idle_home = Path(blocking.create_desktop(idle_timeout=3.5).info.home)
                eventually(lambda: not idle_home.exists())
                second.put_file("kept", "yes")
            await first.put_file("kept", "yes")

    asyncio.run(work())


def test_labels_reach_the_server_and_a_with_renews_a_desktop_at_once(server):
    with Client(**server) as client, client.create_desktop() as real:
        headers = {"Authorization": f"Bearer {server['token']}"}
        described = httpx.get(f"{server['base_url']}/v1/desktops/{real.id}", headers=headers).json()
    requests = []

    def answer(request):
        requests.append((request.method, request.content and json.loads(request.content)))
        return httpx.Response(200, json=described)

    async def work():
        client = AsyncClient(**server, transport=httpx.MockTransport(answer))
        async with client, client.create_desktop(labels={"region": "eu"}):
            pass

    asyncio.run(work())
    with (
        Client(**server, transport=httpx.MockTransport(answer)) as client,
        client.create_desktop(labels={"region": "eu"}),
    ):
        pass
    assert requests == 2 * [("POST", {"labels": {"region": "eu"}}), ("GET", b""), ("DELETE", b"")]
