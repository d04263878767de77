import os
import subprocess
from pathlib import Path

import httpx
import pytest

CHECKOUT = Path(__file__).resolve().parents[3]
TOKEN = "client-secret"
ADMIN_TOKEN = "admin-secret"


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The arguments of a client of a real server, on the real driver."""
    home = tmp_path_factory.mktemp("server")
    tools = Path(os.environ.get("DESKHAND_TOOLS", CHECKOUT / ".tools"))
    drivers = sorted(tools.glob("cua-driver/*/cua-driver"))
    assert drivers, "a real part is missing (run make tools)"
    command = [
        CHECKOUT / "bin" / "engine",
        "serve",
        "--listen=127.0.0.1:0",
        "--allow=cua:*",
        "--call-timeout=2m",
        "--start-timeout=2m",
        f"--driver='{drivers[-1]}'",
        "--driver-env=CUA_DRIVER_RS_UPDATE_CHECK=false",
    ]
    env = {"HOME": str(home), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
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
