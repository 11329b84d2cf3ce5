"""A game's files, which are only ever read, and how to find one by the name a package gives."""

from __future__ import annotations

import os
import stat
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ..errors import FileError, file_errors

PACKAGE_SUFFIX = ".xxx"
OnError = Callable[[OSError], object] | None  # Told of each folder that cannot be listed.


class GameFile:
    """Opened for each read: no handle keeps the game or its updater from replacing the file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with file_errors("read", path):
            status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise FileError("this is a folder or a device, not a file")
        self.size = status.st_size
        self.modified = status.st_mtime_ns

    def read(self, offset: int, size: int) -> bytes:
        with file_errors("read", self.path), self.path.open("rb") as stream:
            status = os.fstat(stream.fileno())
            stream.seek(offset)
            data = stream.read(size)
        if (status.st_size, status.st_mtime_ns, len(data)) != (self.size, self.modified, size):
            raise FileError(f"{self.path.name} has changed since it was opened. Open it again")
        return data


def fold(name: str) -> str:
    """A file name as Windows compares it, whichever way the system composes its accents."""
    return unicodedata.normalize("NFC", name).casefold()


def files_in(folder: Path) -> list[Path]:
    """The files right in a folder. One that cannot be listed holds none."""
    with suppress(OSError), os.scandir(folder) as entries:
        return [folder / name for name in sorted(e.name for e in entries if not e.is_dir())]
    return []


def files_below(folder: Path, on_error: OnError = None) -> Iterator[Path]:
    """The files at any depth, in a fixed order. Linked folders are entered, each once."""
    visited: set[str] = set()
    for parent, folders, names in os.walk(folder, onerror=on_error, followlinks=True):
        real = os.path.realpath(parent)
        if real in visited:
            folders.clear()
            continue
        visited.add(real)
        folders.sort()
        base = Path(parent)
        yield from (base / name for name in sorted(names))


def is_package_name(name: str) -> bool:
    # `._X.xxx` is the attribute file that macOS leaves beside X.xxx on other file systems.
    return name.lower().endswith(PACKAGE_SUFFIX) and not name.startswith("._")


def packages_below(folder: Path, on_error: OnError = None) -> list[Path]:
    return [path for path in files_below(folder, on_error) if is_package_name(path.name)]


class Neighbours:
    """The files beside a package, then those in the game folders.

    A name is only ever compared with what these folders list, never joined to a path, so no
    name from a package can lead outside them.
    """

    def __init__(self, package_path: Path, game_folders: Iterable[Path]) -> None:
        beside = dict.fromkeys([package_path.parent, Path(os.path.realpath(package_path)).parent])
        self._places = [(folder, False) for folder in beside]
        self._places += [(folder, True) for folder in game_folders]
        self._listings: dict[tuple[Path, bool], dict[str, list[Path]]] = {}
        self.sought: dict[str, Path | None] = {}  # Every name asked for, with what was found.

    def find(self, name: str) -> Path | None:
        if name not in self.sought:
            self.sought[name] = self._search(name)
        return self.sought[name]

    def packages(self) -> Iterator[Path]:
        for listing in self._each_listing():
            yield from (paths[0] for name, paths in listing.items() if is_package_name(name))

    def _search(self, name: str) -> Path | None:
        for listing in self._each_listing():
            if paths := listing.get(fold(name)):
                return next((path for path in paths if path.name == name), paths[0])
        return None

    def _each_listing(self) -> Iterator[dict[str, list[Path]]]:
        for place in self._places:
            if place not in self._listings:
                folder, deep = place
                listing: dict[str, list[Path]] = {}
                for path in files_below(folder) if deep else files_in(folder):
                    listing.setdefault(fold(path.name), []).append(path)
                self._listings[place] = listing
            yield self._listings[place]
