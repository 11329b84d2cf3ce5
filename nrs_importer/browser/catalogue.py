"""The game folders as the sidebar lists them: fighters, packages, and a search of all exports."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..errors import printable
from ..settings import Settings
from .jobs import Job, Jobs, Message

if TYPE_CHECKING:
    from ..library.index import Index

INDEX, SEARCH, STEAM = "index", "search", "steam"
MOST_HITS = 1000


class Entry(NamedTuple):
    kind: str  # FIGHTER, PACKAGE, UNREADABLE, or an export's `Kind` by name.
    name: str
    package: Path
    note: str = ""  # An export's class, or why a package cannot be read.
    export_path: str = ""
    place: str = ""  # A short way to say where it is.


class Shelf(NamedTuple):
    """What the index holds."""

    packages: list[Entry]  # Fighters first.
    unreadable: list[Entry]
    classes: list[str]
    exports: int


class Catalogue:
    def __init__(self, jobs: Jobs) -> None:
        self.settings: Settings | None = None  # Of the last refresh.
        self.shelf = Shelf([], [], [], 0)
        self.text = ""
        self.class_name = ""
        self.entries: list[Entry] = []
        self.has_more = False
        self.chosen: Entry | None = None
        self.steam_folders: dict[Path, str] | None = None  # With their games' titles.
        self._jobs = jobs

    @property
    def folders(self) -> tuple[Path, ...]:
        return self.settings.game_folders if self.settings else ()

    @property
    def is_searching(self) -> bool:
        return bool(self.text.strip() or self.class_name)

    def refresh(self, settings: Settings) -> None:
        """Show what is indexed already, and meanwhile read the packages that have changed."""
        self.settings = settings
        self._jobs.start(INDEX, "Indexing", lambda job: _read_shelf(settings), self._update)

    def interrupt(self) -> None:
        """Stop indexing, and show what it has done."""
        if (settings := self.settings) and INDEX in self._jobs.running:
            self._jobs.cancel(INDEX)
            self._jobs.messages[INDEX] = Message("Indexing was stopped. Refresh Index resumes it")
            self._jobs.start(SEARCH, "Searching", lambda job: _read_shelf(settings), self._show)

    def search(self, text: str, class_name: str = "") -> None:
        self.text, self.class_name = text, class_name
        settings, shelf = self.settings, self.shelf
        if settings and self.is_searching:
            self._jobs.start(
                SEARCH,
                "Searching",
                lambda job: _search(settings, shelf, text.strip(), class_name),
                self._show_hits,
            )
        else:
            self._jobs.cancel(SEARCH)
            self.entries, self.has_more = shelf.packages, False

    def look_in_steam(self) -> None:
        def look(job: Job) -> dict[Path, str]:
            from ..library.steam import installed_games

            return installed_games()

        found = self.steam_folders = {}
        self._jobs.start(STEAM, "Looking in Steam", look, found.update)

    def _update(self, shelf: Shelf) -> None:
        if settings := self.settings:
            self._show(shelf)
            self._jobs.start(INDEX, "Indexing", lambda job: _indexed(settings, job), self._show)

    def _show(self, shelf: Shelf) -> None:
        self.shelf = shelf
        self.search(self.text, self.class_name)

    def _show_hits(self, entries: list[Entry]) -> None:
        self.entries, self.has_more = entries[:MOST_HITS], len(entries) > MOST_HITS


def _index(settings: Settings) -> Index:
    from ..library.index import Index

    return Index(settings, settings.game_folders)


def _indexed(settings: Settings, job: Job) -> Shelf:
    with closing(_index(settings).refreshing()) as steps:
        for done, count in steps:
            job.advance(done / count, f"Indexing {done:,} of {count:,}")
    return _read_shelf(settings)


def _read_shelf(settings: Settings) -> Shelf:
    index = _index(settings)
    packages = index.packages()
    readable, unreadable = [], []
    for package in packages:
        name = printable(package.path.stem)
        if package.error:
            unreadable.append(Entry("UNREADABLE", name, package.path, package.error))
        elif fighter := package.fighter:
            readable.append(Entry("FIGHTER", printable(fighter), package.path, place=name))
        else:
            readable.append(Entry("PACKAGE", name, package.path))
    return Shelf(
        _in_order(readable),
        _in_order(unreadable),
        index.classes(),
        sum(package.exports for package in packages),
    )


def _in_order(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: (entry.kind != "FIGHTER", entry.name.casefold()))


def _search(settings: Settings, shelf: Shelf, text: str, class_name: str) -> list[Entry]:
    from ..games import GAMES, Kind

    folded = text.casefold()
    entries = [
        entry
        for entry in (() if class_name else shelf.packages)
        if folded in entry.name.casefold() or folded in entry.package.stem.casefold()
    ]
    fighters = {entry.package: entry.name for entry in shelf.packages if entry.kind == "FIGHTER"}
    for hit in _index(settings).search(text, [class_name] if class_name else [], MOST_HITS + 1):
        kinds = (game.kind_of(hit.class_name) for game in GAMES.values())
        kind = next((kind for kind in kinds if kind is not Kind.OTHER), Kind.OTHER)
        name = printable(hit.path.rpartition(".")[2])
        place = fighters.get(hit.package, hit.package.stem)
        entries.append(Entry(kind.name, name, hit.package, hit.class_name, hit.path, place))
    return entries
