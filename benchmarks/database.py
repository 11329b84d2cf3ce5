"""A database's properties, against the standard library's C parser on their JSON."""

from __future__ import annotations

import gc
import json
from collections.abc import Iterator
from pathlib import Path

from nrs_importer import open_package
from nrs_importer.package.values import to_json

from .case import Bench, Row, at_most, require
from .inputs.packages import write_database
from .measure import Meter, best_times, in_child
from .report import against, megabytes


def run(bench: Bench) -> Iterator[Row]:
    path = write_database(bench.folder, bench.size(21_300, quick=50))
    (export,) = open_package(path).exports
    dump = to_json(export.properties)
    require(not list(export.package.findings), "some of the database was kept raw or guessed")
    require(json.loads(dump) == export.properties, "the properties differ")
    what = f"open a database of {megabytes(export.size)} and read its properties"
    # The collector adds about the same to both sides, which hides how far apart they are.
    for work, collects in ((what, True), ("the same, with Python's garbage collector off", False)):
        ours, theirs = in_child(_read_both, path, dump, collects).result
        detail = f"{against(ours, theirs)} for its dump of {megabytes(len(dump))}"
        yield Row(work, ours / theirs, "× the time of `json.loads`", at_most(8), detail)


def _read_both(meter: Meter, path: Path, dump: str, collects: bool) -> list[float]:
    if not collects:
        gc.disable()
    return best_times(3, lambda: open_package(path).exports[0].properties, lambda: json.loads(dump))
