"""What a package is and holds, without a pixel or a vertex read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from .. import games
from ..assets.wardrobe import Item
from ..errors import FormatError, MissingFileError, UnsupportedError
from ..games import Kind
from ..package.package import Package
from ..package.payloads import InCompanion

_SAMPLED = 64  # Segments whose first blocks are looked at, in each file.


def overview(package: Package) -> dict[str, Any]:
    """As JSON."""
    game, wardrobe = games.game_of(package), games.read_wardrobe(package)
    codecs: set[str] = set()
    for index in range(min(len(package.image.chunks), _SAMPLED)):
        with suppress(FormatError):
            codecs |= package.image.segment(index).codec_names(_SAMPLED)
    companions: dict[str, str | None] = {}
    for name, payloads in _payloads_by_file(package).items():
        found = next(filter(None, map(package.neighbours.find, payloads[0].file_names)), None)
        companions[name] = None
        for payload in payloads[:_SAMPLED] if found else ():
            with suppress(FormatError, MissingFileError):
                segment = payload.segment()
                codecs |= segment.codec_names(4) if segment else set()
                companions[name] = str(found)
        if package.neighbours.find(name):
            companions[name] = str(found)
    return {
        "file": package.path.name,
        "game": package.game,
        "title": game.title,
        "fighter": game.fighter_name(package.name),
        "versions": dict(package.header.versions),
        "codecs": sorted(codecs),
        "names": len(package.names),
        "imports": len(package.imports),
        "exports": len(package.exports),
        "classes": dict(Counter(export.class_name for export in package.exports).most_common()),
        "companions": companions,
        "default_outfit": wardrobe and wardrobe.default_outfit and wardrobe.default_outfit.name,
        "outfits": _items(wardrobe.distinct_outfits() if wardrobe else ()),
        "gear": _items(wardrobe.gear if wardrobe else ()),
        "advice": game.advice(package),
    }


def _items(items: Iterable[Item]) -> dict[str, list[str]]:
    return {item.name: [mesh.path for mesh in item.meshes] for item in items}


def _payloads_by_file(package: Package) -> dict[str, list[InCompanion]]:
    payloads = list(games.game_of(package).listed_payloads(package))
    for export in () if payloads else package.exports:
        if games.kind_of(export) is Kind.TEXTURE:
            with suppress(FormatError, UnsupportedError):
                payloads += [mip.payload for mip in games.read_texture(export).mips]
    by_file: dict[str, list[InCompanion]] = {}
    spellings: dict[str, str] = {}
    for payload in payloads:
        if isinstance(payload, InCompanion):
            name = spellings.setdefault(payload.place.casefold(), payload.place)
            by_file.setdefault(name, []).append(payload)
    return by_file
