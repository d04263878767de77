"""Puts the engine that scripts/dist.sh has built into the wheel. Without one, the wheel is only the client."""

import os
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

VERSION = os.environ.get("WHEEL_VERSION", "0.1.0")


class EngineHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if engine := os.environ.get("WHEEL_ENGINE"):
            build_data["shared_scripts"] = {engine: os.path.basename(engine)}
            build_data["tag"] = "py3-none-" + os.environ["WHEEL_PLATFORM"]
            build_data["pure_python"] = False
