"""A worker process, seen from the batch."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import worker
from .task import FAILED, Outcome

_JOBS_A_PROCESS = 50  # A fresh process gives back whatever the allocators have kept.


def _command(needs_blender: bool) -> list[str]:
    bpy = sys.modules.get("bpy")
    if needs_blender and bpy and bpy.app.binary_path:
        flags = ["-b", "--factory-startup", "-noaudio", "--python-exit-code", "1", "--python"]
        return [bpy.app.binary_path, *flags, worker.__file__]
    return [sys.executable, "-P", worker.__file__]


class WorkerProcess:
    """Started when first needed, and again after it has died or done its share."""

    def __init__(self, needs_blender: bool, profile: Path) -> None:
        self._command = _command(needs_blender)
        # A Blender without the extension would delete its wheels from the user's own profile.
        self._environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("BLENDER_USER_")
        } | {
            "BLENDER_USER_RESOURCES": str(profile),
            "TMPDIR": str(profile),
            worker.PATH_VARIABLE: json.dumps(
                [os.path.abspath(entry) for entry in sys.path if entry]
            ),
        }
        self._process: subprocess.Popen[bytes] | None = None
        self._jobs = 0
        self._is_killed = False

    def run(self, job: dict[str, Any], is_large: bool) -> Outcome:
        process = self._process = self._process or subprocess.Popen(
            self._command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=self._environment,
        )
        assert process.stdin
        assert process.stdout
        with suppress(OSError):  # If it has died, its output ends at once.
            if not self._is_killed:
                process.stdin.write(json.dumps(job).encode() + b"\n")
                process.stdin.flush()
            else:
                process.kill()
        last_words = ""
        for raw_line in process.stdout:
            line = raw_line.decode(errors="replace").strip()
            if line.startswith(worker.MARKER) and raw_line.endswith(b"\n"):
                self._jobs += 1
                if is_large or self._jobs >= _JOBS_A_PROCESS:
                    self.close()
                return Outcome(**json.loads(line.removeprefix(worker.MARKER)))
            last_words = line or last_words
        status = process.wait()
        self.close()
        how = f"was ended by signal {-status}" if status < 0 else f"ended with status {status}"
        said = f", after: {last_words[:200]}" if last_words and status > 0 else ""
        return Outcome(FAILED, f"{Path(job['path']).name}: its process {how}{said}")

    def kill(self) -> None:
        """From any thread. A `run` that is under way returns a failure."""
        self._is_killed = True
        if process := self._process:
            process.kill()

    def close(self) -> None:
        process, self._process, self._jobs = self._process, None, 0
        if process:
            with suppress(OSError), process:
                process.kill()
