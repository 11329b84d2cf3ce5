"""What stays the same from one package to the next: where things are on this machine."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any


def default_user_folder() -> Path:
    if home := os.environ.get("NRS_HOME"):
        return Path(home)
    caches = {
        "win32": os.environ.get("LOCALAPPDATA") or "~/AppData/Local",
        "darwin": "~/Library/Caches",
    }
    cache = caches.get(sys.platform, os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    return Path(cache).expanduser() / "nrs_importer"


@dataclass(frozen=True)
class Settings:
    game_folders: tuple[Path, ...] = ()
    hints_file: Path | None = None
    oodle_library: Path | None = None
    user_folder: Path = field(default_factory=default_user_folder)

    @classmethod
    def from_environment(cls) -> Settings:
        hints, library = os.environ.get("NRS_HINTS"), os.environ.get("NRS_OODLE_LIBRARY")
        return cls(
            hints_file=Path(hints) if hints else None,
            oodle_library=Path(library) if library else None,
        )

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Settings:
        folders, hints, library, home = (values[each.name] for each in fields(cls))
        return cls(
            tuple(map(Path, folders)), hints and Path(hints), library and Path(library), Path(home)
        )

    def as_json(self) -> dict[str, Any]:
        values: dict[str, Any] = json.loads(json.dumps(asdict(self), default=str))
        return values

    def with_folders(self, folders: Iterable[str | os.PathLike[str]]) -> Settings:
        """These settings, with more game folders that are searched first."""
        first = [Path(folder).expanduser().absolute() for folder in folders]
        return replace(self, game_folders=tuple(dict.fromkeys([*first, *self.game_folders])))
