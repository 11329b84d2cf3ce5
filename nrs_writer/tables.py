"""Import and export rows of the three games."""

from __future__ import annotations

import struct
from typing import TYPE_CHECKING

from .fields import Fields
from .objects import Export, Import

if TYPE_CHECKING:
    from .package import Package

_OBJECT_FLAGS = struct.pack("<Q", 0x000F000400000000)


def import_row(package: Package, row: Import) -> bytes:
    out = Fields(row.faults)
    if package.game != "mk11":
        out.raw(package.fname("Core") + package.fname(row.class_name))
    out.put("i", outer=package.ref(row.outer))
    _name(out, package, row.name)
    out.raw(package.junk({"ij2": 0, "mk11": 8, "mkx": 16}[package.game]))
    return out.done()


def export_row(package: Package, row: Export, size: int, offset: int) -> bytes:
    out = Fields(row.faults)
    game, junk = package.game, package.junk
    out.put("i", class_ref=package.ref(row.class_object))
    if game != "mk11":
        out.raw(bytes(4))
    out.put("i", outer=package.ref(row.outer))
    _name(out, package, row.name)
    if game == "ij2":
        out.raw(bytes(4) + junk(4) + _OBJECT_FLAGS + row.guid.bytes_le)
    elif game == "mk11":
        out.raw(bytes(4) + _OBJECT_FLAGS + row.guid.bytes_le + package.fname("Package"))
    else:
        out.raw(row.guid.bytes_le + bytes(4) + junk(4) + _OBJECT_FLAGS)
    out.put("I", size=size)
    out.put("Q", offset=offset)
    if game == "mk11":
        out.raw(junk(12))
        return out.done()
    out.put("I", component_count=len(row.components))
    for name, component in row.components.items():
        out.raw(package.fname(name) + struct.pack("<i", package.ref(component)))
    out.raw(bytes(4) + junk(16 if game == "mkx" else 0))
    return out.done()


def _name(out: Fields, package: Package, name: str) -> None:
    index, number = struct.unpack("<II", package.fname(name))
    out.put("I", name=index, name_number=number)
