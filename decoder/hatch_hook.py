"""Builds the decoder whenever pip builds the project."""

from __future__ import annotations

import subprocess
import sys
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class DecoderHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # Hatchling loads this file alone, outside its package.
        subprocess.run([sys.executable, "-m", "decoder.wasm"], cwd=self.root, check=True)
