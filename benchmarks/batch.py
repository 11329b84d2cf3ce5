"""A batch of many packages, and enabling the add-on."""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from nrs_writer import Package, add_texture, gradient

from .case import Bench, Row, at_most, require
from .measure import Meter, best_in_child, empty_blender
from .report import megabytes

_ROOT = Path(__file__).resolve().parents[1]
_COMMANDS = {
    "extract": [sys.executable, "-m", "nrs_importer", "extract"],
    "convert": [sys.executable, "scripts/convert.py", "--"],
}


def run(bench: Bench) -> Iterator[Row]:
    count = bench.size(500, quick=10)
    package = Package("mk11", "Same", "kraken")
    for number in range(4):
        add_texture(package, f"Picture{number}", gradient(bench.size(512, quick=8)), streamed=2)
    files, few = package.files(), count // 10
    for number in range(count):
        folder = bench.folder / "game" / ("few" if number < few else "more") / str(number)
        folder.mkdir(parents=True)
        for name, data in files.items():
            (folder / name).write_bytes(data)
    for verb, command in _COMMANDS.items():
        small = _peak_of(command, bench.folder / "game/few", few)
        large = _peak_of(command, bench.folder / "game", count)
        work = f"{verb} {count:,} packages, against {few:,}"
        detail = f"{megabytes(large)} against {megabytes(small)}, the batch and its one worker"
        yield Row(work, large / small, "× the peak memory", None, detail)
    yield Row("enable the add-on", 1000 * best_in_child(3, _enable).seconds, " ms", at_most(50))


def _peak_of(command: list[str], game: Path, count: int) -> int:
    call = [*command, str(game), "--out", f"{game}-out", "--jobs", "1"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(call, cwd=_ROOT, text=True, **pipes) as batch:  # type: ignore[call-overload]
        peak = 0
        while batch.poll() is None:
            peak = max(peak, _family_peak(batch.pid))
            time.sleep(0.02)
        require(f"{count:,} done" in batch.stdout.read(), "the batch has not done every package")
    return peak


def _family_peak(pid: int) -> int:
    """The highest resident bytes so far of a process, plus those of its living children."""
    peak = 0
    with suppress(OSError):  # A process may end while it is looked at.
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
        peak = sum(1024 * int(line.split()[1]) for line in lines if line.startswith("VmHWM"))
        for file in Path(f"/proc/{pid}/task").glob("*/children"):
            peak += sum(_family_peak(int(child)) for child in file.read_text().split())
    return peak


def _enable(meter: Meter) -> None:
    empty_blender()
    for name in [name for name in sys.modules if name.startswith("nrs_importer")]:
        del sys.modules[name]
    with meter:
        import nrs_importer

        nrs_importer.register()
    nrs_importer.unregister()
