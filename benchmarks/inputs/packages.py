"""MK11 packages of many textures, many exports or many database entries."""

from __future__ import annotations

import random
import string
import uuid
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

from nrs_writer import Mip, Package, Packed, add_mips
from nrs_writer import properties as p

_ENTRIES_A_CHARACTER = 500


def shuffled_names(count: int) -> list[str]:
    """In no order, which is the hard case for Blender's sorted lists."""
    chance = random.Random(count)
    return [f"{''.join(chance.choices(string.ascii_letters, k=8))}{n}" for n in range(count)]


def write_textures(folder: Path, count: int, side: int, payloads: Sequence[Packed]) -> Path:
    """BC7 textures of one mip each, which take the payloads in turn."""
    package = Package("mk11", f"Textures{count}", "kraken")
    for name, payload in zip(shuffled_names(count), cycle(payloads), strict=False):
        add_mips(package, f"Textures.{name}", [Mip(side, side, payload, "companion")])
    return package.write(folder)


def write_exports(folder: Path, count: int) -> Path:
    """`count` exports, of which one in a hundred is a folder."""
    package = Package("mk11", f"Exports{count}", "kraken")
    names = shuffled_names(count)
    folders = [package.add(name, "Package") for name in names[: max(count // 100, 1)]]
    for number, name in enumerate(names[len(folders) :]):
        tags = {"Index": number, "Weight": number / 8, "Label": name, "Owner": folders[0]}
        package.add(name, "CAPAsset", tags, outer=folders[number % len(folders)])
    return package.write(folder)


def write_database(folder: Path, count: int) -> Path:
    """An item database in one export, at about 1,000 bytes an entry."""
    package = Package("mk11", f"Database{count}", "kraken")
    chance, names = random.Random(count), shuffled_names(count)
    characters = [
        {
            "Name": p.Name(f"Fighter{first}"),
            "Items": [_item(chance, name) for name in names[first : first + _ENTRIES_A_CHARACTER]],
        }
        for first in range(0, count, _ENTRIES_A_CHARACTER)
    ]
    lookup = p.Map([(name, {"Index": number}) for number, name in enumerate(names)])
    tags = {"Characters": characters, "NameToItemHandleLookup": lookup}
    package.add("ItemDatabase", "MK11ItemDatabase", tags)
    return package.write(folder)


def _item(chance: random.Random, name: str) -> dict[str, Any]:
    return {
        "Name": name,
        "Title": f"Items.Titles.{name}",
        "Id": uuid.UUID(int=chance.getrandbits(128)),
        "Slot": p.Name(f"Gear{chance.choice('ABC')}"),
        "Rarity": p.Enum(chance.randrange(5)),
        "InventoryItemType": p.Enum(chance.randrange(3)),
        "Price": chance.randrange(100_000),
        "bTradable": chance.random() < 0.5,
        "Icon": p.Struct("FItemIcon", {"Package": f"ui_items_{name[0]}", "Frame": len(name)}),
        "Attributes": [
            {
                "Mode": p.Enum(chance.randrange(4)),
                "Strength": chance.randrange(64) / 8,
                "Parameters": [{"Type": p.Enum(1), "Value": str(chance.randrange(1000))}],
            }
            for _ in range(chance.randrange(2, 5))
        ],
    }
