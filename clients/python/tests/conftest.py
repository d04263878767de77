import os
import subprocess
import time
from pathlib import Path

import httpx
import pytest

CHECKOUT = Path(__file__).resolve().parents[3]
ENGINE = str(CHECKOUT / "bin" / "engine")
TOKEN = "client-secret"
ADMIN_TOKEN = "admin-secret"


def eventually(attempt):
    deadline = time.monotonic() + 60
    while not (found := attempt()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


@pytest.fixture(scope="session")
def driver_flags():
    tools = Path(os.environ.get("DESKHAND_TOOLS", CHECKOUT / ".tools"))
    drivers = sorted(tools.glob("cua-driver/*/cua-driver"))
    assert drivers, "a real part is missing (run make tools)"
    return [
        "--call-timeout=2m",
        "--start-timeout=2m",
        f"--driver='{drivers[-1]}'",
        "--driver-env=CUA_DRIVER_RS_UPDATE_CHECK=false",
    ]


@pytest.fixture
def own_engine(driver_flags, tmp_path, monkeypatch):
    """The arguments of an engine of the test's own."""
    monkeypatch.setenv("HOME", str(tmp_path))
    return {"program": ENGINE, "options": driver_flags}


@pytest.fixture(scope="session")
def server(tmp_path_factory, driver_flags):
    """The arguments of a client of a real server, on the real driver."""
    command = [ENGINE, "serve", "--listen=127.0.0.1:0", "--allow=cua:*", *driver_flags]
    env = {"HOME": str(tmp_path_factory.mktemp("server")), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
    env |= {"DESKHAND_TOKEN": TOKEN, "DESKHAND_ADMIN_TOKEN": ADMIN_TOKEN}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield {"base_url": process.stdout.readline().split()[-1], "token": TOKEN}
        finally:
            process.terminate()
    assert process.returncode == 0


@pytest.fixture
def admin(server):
    with httpx.Client(base_url=server["base_url"], headers={"Authorization": f"Bearer {ADMIN_TOKEN}"}) as client:
        yield client
