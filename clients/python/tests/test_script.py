import asyncio
import contextlib

import pytest
from conftest import eventually
from test_client import LosesFirstAnswers

import deskhand


def open_form(desktop):
    desktop.act("launch_app", app="sh", arguments=["-c", "zenity --forms --add-entry=City >part; mv part kept"]).check()
    eventually(lambda: any(e.label == "OK" for e in desktop.act("capture", app="zenity").elements))


def kept(desktop):
    def read():
        with contextlib.suppress(deskhand.DeskhandError):
            return desktop.get_file("kept")

    return eventually(read)


def test_a_job_is_exported_and_done_again_once(own_engine, tmp_path):
    start = {**own_engine, "allow": ["cua:*"], "state_dir": tmp_path / "state"}
    with deskhand.Engine(**start) as engine:
        client = deskhand.Client(engine.base_url, engine.token, transport=LosesFirstAnswers())
        with client.create_desktop() as first, deskhand.Client(engine.base_url, engine.token) as steady:
            desktop = steady.attach(first.id)
            open_form(desktop)
            desktop.act("type", label="City", text="Bergen").check()
            desktop.act("click", label="OK").check()
            script = desktop.export_script()
            assert kept(desktop) == b"Bergen\n"
        assert script.parameters == ["City"] and "Bergen" not in script.text

        with client, client.create_desktop() as second:
            with pytest.raises(deskhand.DeskhandError, match="City"):
                second.run_script(script)
            assert second.run_script(script, {"City": "Tromsø"}, run_id="order-1").check().ok
            assert kept(second) == "Tromsø\n".encode()

    async def start_again():
        async with deskhand.start_async_desktop(**start) as third:
            assert await third._client.export_script(first.id) == script
            saved = "\ufeff" + script.text.replace("\n", "\r\n")
            run = await third.run_script(saved, {"City": "Tromsø"}, run_id="order-1")
            assert run.ok and all(result.replayed for result in run.results)
            assert (await third.act("list_windows")).windows == []

    asyncio.run(start_again())


def test_an_engine_that_would_forget_a_run_id_refuses_it(own_engine):
    with deskhand.start_desktop(**own_engine) as desktop:
        with pytest.raises(ValueError, match="state_dir="):
            desktop.run_script('{"action":"list_windows"}', run_id="order-1")
        run = desktop.run_script('{"action":"launch_app","app":"zenity"}\n{"action":"list_windows"}')
        assert [result.code for result in run.results] == ["approval_denied"] and not run.ok
