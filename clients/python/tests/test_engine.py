import asyncio
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from conftest import eventually

import deskhand


def test_one_with_gives_a_desktop_that_asks_a_callback(own_engine):
    answers, asked = [False, "nonsense", ("session", "prepare"), True, ("session", "anywhere")], []

    def approve(request):
        asked.append(request)
        return answers.pop(0)

    with deskhand.start_desktop(approve=approve, **own_engine) as desktop:
        for _ in range(3):
            with pytest.raises(deskhand.DeskhandError, match="approval_denied"):
                desktop.put_file("denied", "no")
        for name in ("once", "session", "unasked"):
            desktop.put_file(name, "yes")
        home = Path(desktop.info.home)
        assert {"once", "session", "unasked"} <= {path.name for path in home.iterdir()}
        assert not (home / "denied").exists()
    assert len(asked) == 5 and "denied" in asked[0].detail
    assert not home.exists()


def test_without_a_callback_a_request_is_denied_with_the_remedy(own_engine):
    async def work():
        async with deskhand.start_async_desktop(**own_engine) as desktop:
            return await desktop.act("launch_app", app="zenity")

    result = asyncio.run(work())
    assert result.code == "approval_denied" and "approve=" in result.text


def test_engine_ends_with_a_program_that_is_killed(own_engine, monkeypatch, tmp_path_factory):
    temporary = tmp_path_factory.mktemp("t")
    monkeypatch.setenv("TMPDIR", str(temporary))
    script = f"import deskhand; e = deskhand.Engine(**{own_engine!r}); print(e.base_url, flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        health = program.stdout.readline().decode().strip() + "/healthz"
        assert httpx.get(health).is_success
        assert list(temporary.glob("deskhand-*/state.db"))
        program.kill()

    def is_gone():
        try:
            httpx.get(health)
        except httpx.TransportError:
            return True

    eventually(is_gone)
    eventually(lambda: not list(temporary.glob("deskhand-*/state.db")))


def test_tool_describes_computer_use(own_engine):
    tool = deskhand.tool(program=own_engine["program"])
    assert tool.name == "computer_use" and tool.description and tool.guidance
    assert "capture" in tool.schema["properties"]["action"]["enum"]
