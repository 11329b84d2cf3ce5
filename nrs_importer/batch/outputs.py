"""One package's place in OUT: its staging folder, and the stamp that says what is up to date.

All state lies beside the outputs that it describes, so that many machines can share an OUT.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import tempfile
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from itertools import chain, count
from pathlib import Path
from typing import Any

from .. import __version__
from ..errors import file_errors
from ..extract.files import write_whole
from ..extract.names import safe_name
from ..package.files import Neighbours
from .inputs import Source
from .task import FAILED, Outcome, Task, file_state

STAMP_SUFFIX = ".nrs-stamp"


class Destination:
    def __init__(self, out: Path, task: Task) -> None:
        self.out = out
        self.task = task
        self._neighbours = cache(
            lambda folder: Neighbours(folder / "_", task.settings.game_folders)
        )
        self._recipe = {
            "version": __version__,
            "options": dict(task.options),
            "game_folders": [str(folder) for folder in task.settings.game_folders],
            "hints": task.settings.hints_file and file_state(task.settings.hints_file),
        }

    def claim(self, source: Source, dry_run: bool = False) -> Source:
        """The source under a name that no other package has, even in another run of the batch."""
        numbered = (source.prefixed().numbered(number) for number in count(2))
        candidates = chain([source, source.prefixed()], numbered)
        return next(each for each in candidates if self._is_ours(each, dry_run))

    def _is_ours(self, source: Source, dry_run: bool) -> bool:
        path = self._stamp_path(source)
        if not dry_run:
            with file_errors("write to", self.out):
                os.makedirs(path.parent, exist_ok=True)
                with suppress(FileExistsError), path.open("x", encoding="utf-8") as file:
                    json.dump({"source": str(source.path)}, file)
        stamp = read_stamp(path)
        owner = str(stamp.get("source", source.path))
        if os.path.realpath(owner) == os.path.realpath(source.path):
            return True
        # The same size and time tell this package, from before its folder was moved.
        return not os.path.exists(owner) and stamp.get("state") in (None, file_state(source.path))

    def up_to_date(self, source: Source) -> Outcome | None:
        """What the earlier run found, if nothing that it used or wrote has changed."""
        stamp = read_stamp(self._stamp_path(source))
        if stamp.get("recipe") != self._recipe:
            return None
        try:
            outcome, sizes = Outcome(**stamp["outcome"]), dict(stamp["sizes"])
        except (KeyError, TypeError, ValueError):
            return None
        neighbours = self._neighbours(source.path.parent)
        holds = (
            outcome.status != FAILED
            and all(file_state(Path(path)) == state for path, state in outcome.inputs.items())
            and str(source.path) in outcome.inputs
            and all(file_state(self.out / name)[:1] == [size] for name, size in sizes.items())
            and all(str(neighbours.find(n) or was) == str(was) for n, was in outcome.sought.items())
            and stamp.get("packages") == self._packages_around(source, outcome)
        )
        return outcome if holds else None

    def stage(self, source: Source) -> Path:
        """The stem to write to. What a killed run left is removed first."""
        self.clean_up(source)
        with file_errors("write to", self.out):
            self._staging(source).mkdir(parents=True, exist_ok=True)
            return Path(tempfile.mkdtemp(dir=self._staging(source), prefix="")) / source.name.name

    def publish(self, source: Source, stem: Path, outcome: Outcome) -> None:
        """Move the finished files into place, the main ones last, and then stamp them."""
        files = [path for path in stem.parent.rglob("*") if path.is_file()]
        names = {
            path: source.name.parent / path.relative_to(stem.parent).as_posix() for path in files
        }
        outcome.outputs = sorted(map(str, names.values()))
        sizes = {str(names[path]): path.stat().st_size for path in files}
        self._write_stamp(source, {})  # Until the end, the outputs are of two runs.
        for path in sorted(files, key=lambda path: -len(path.parts)):
            target = self.out / names[path]
            with file_errors("write", target):
                target.parent.mkdir(parents=True, exist_ok=True)
                os.replace(path, target)
        packages = self._packages_around(source, outcome)
        stamp = {"recipe": self._recipe, "outcome": asdict(outcome), "sizes": sizes}
        self._write_stamp(source, stamp | {"packages": packages})

    def clean_up(self, source: Source, release_claim: bool = False) -> None:
        shutil.rmtree(self._staging(source), ignore_errors=True)
        if release_claim and "recipe" not in read_stamp(self._stamp_path(source)):
            with suppress(OSError):
                self._stamp_path(source).unlink()

    def _write_stamp(self, source: Source, values: dict[str, Any]) -> None:
        # By way of the staging folder, where the next run finds whatever a kill leaves.
        staged, path = self._staging(source) / "stamp", self._stamp_path(source)
        values = {"source": str(source.path), "state": file_state(source.path), **values}
        write_whole(staged, [json.dumps(values).encode()])
        with file_errors("write", path):
            os.replace(staged, path)

    def _packages_around(self, source: Source, outcome: Outcome) -> str | None:
        if not outcome.lacks_objects:
            return None
        names = sorted(os.fsencode(p.name) for p in self._neighbours(source.path.parent).packages())
        return hashlib.sha256(b"/".join(names)).hexdigest()

    def _stamp_path(self, source: Source) -> Path:
        return self._hidden(source, STAMP_SUFFIX)

    def _staging(self, source: Source) -> Path:
        return self._hidden(source, ".nrs-part")

    def _hidden(self, source: Source, suffix: str) -> Path:
        name = source.name.name
        if safe_name(name) != name:
            name = hashlib.sha256(os.fsencode(name)).hexdigest()[:16]
        return self.out / source.name.parent / f".{name}.{self.task.kind}{suffix}"


def read_stamp(path: Path) -> dict[str, Any]:
    """Empty if it is missing or damaged: the work is then done again."""
    with suppress(OSError, ValueError):
        if isinstance(stamp := json.loads(path.read_bytes()), dict):
            return stamp
    return {}
