"""Exports' properties as JSON: the same on every run, and one value a line, for `diff`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from ..errors import FormatError
from ..package.export import Export
from ..package.package import Package
from ..package.values import to_json

_MOST_RAW_BYTES = 1 << 20  # `nrs extract --raw` gives the larger ones.


def dump(package: Package, exports: Iterable[Export]) -> Iterator[str]:
    """In pieces, one for each export. A damaged one is recorded in the package's findings."""
    yield f'{{\n "game": {to_json(package.game)},\n "exports": ['
    for number, export in enumerate(exports):
        text = to_json(_entry(export), indent=1).replace("\n", "\n  ")
        export.forget()
        yield f"{',' if number else ''}\n  {text}"
    yield "\n ]\n}\n"


def _entry(export: Export) -> dict[str, Any]:
    entry: dict[str, Any] = {"path": export.path, "class": export.class_name, "properties": {}}
    try:
        entry["properties"] = export.properties
        if not export.is_raw:
            return entry
    except FormatError as error:
        export.package.findings.add_error(error)
        entry["error"] = error.cause
    with suppress(FormatError):
        if export.size <= _MOST_RAW_BYTES:
            entry["raw"] = export.read().hex()
    return entry
