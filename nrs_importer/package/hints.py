"""A user's TOML file that teaches the types of arrays and maps, and the names of enums."""

from __future__ import annotations

import tomllib
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import ChoiceError, file_errors
from .schema import ELEMENT_KINDS, EntryKinds, Schema

_SECTIONS = ("arrays", "maps", "enums")


def with_hints(schema: Schema, path: Path, game: str, games: Collection[str]) -> Schema:
    try:
        with file_errors("read the hints file", path):
            document = tomllib.loads(path.read_text("utf-8-sig"))
        sections = _table(_table(document, "the file", games).get(game, {}), game, _SECTIONS)
        arrays, maps, enums = (_table(sections.get(name, {}), name) for name in _SECTIONS)
        return replace(
            schema,
            arrays={**schema.arrays, **{name: (_kind(kind),) for name, kind in arrays.items()}},
            maps={**schema.maps, **{name: (_entry(name, kinds),) for name, kinds in maps.items()}},
            taught_enums={name: _members(name, names) for name, names in enums.items()},
        )
    except ValueError as error:
        raise ChoiceError(f"the hints file {path.name} is not valid: {error}") from error


def _table(value: object, where: str, keys: Collection[str] = ()) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{where} must be a table")
    if keys and (unknown := [key for key in value if key not in keys]):
        raise ValueError(f"{where} holds {unknown[0]!r}; it may hold {', '.join(keys)}")
    return value


def _kind(kind: object) -> str:
    if kind not in ELEMENT_KINDS:
        raise ValueError(f"{kind!r} is not a type; the types are {', '.join(ELEMENT_KINDS)}")
    return str(kind)


def _entry(name: str, kinds: object) -> EntryKinds:
    if not isinstance(kinds, list) or len(kinds) != 2:
        raise ValueError(f'the map {name} needs a key and a value type, such as ["name", "i32"]')
    return _kind(kinds[0]), _kind(kinds[1])


def _members(name: str, names: object) -> dict[int, str]:
    if isinstance(names, list):
        return {number: str(member) for number, member in enumerate(names)}
    return {int(number): str(member) for number, member in _table(names, name).items()}
