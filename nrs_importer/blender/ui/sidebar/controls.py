"""The sidebar's fields. They store nothing: each reads from the browser and writes to it."""

# No `from __future__ import annotations`: lambdas in annotations would lose this module's names.
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import PropertyGroup

from . import exports_panel, fighter_panel, game_panel, property_list
from .state import browser

_TEXTURE_SIZES = (0, 4096, 2048, 1024, 512, 256, 128)


def _of_view(field: str, kind: type = str) -> dict[str, Any]:
    def set_field(controls: Any, value: Any) -> None:
        browser().show(browser().view._replace(**{field: kind(value)}))

    return {"get": lambda controls: getattr(browser().view, field), "set": set_field}


class NRS_PG_browser(PropertyGroup):
    search: StringProperty(
        name="Search",
        description="A fighter's or a package's name, or any part of an export's path",
        options={"TEXTEDIT_UPDATE"},
        get=lambda self: browser().catalogue.text,
        set=lambda self, text: browser().catalogue.search(text, browser().catalogue.class_name),
    )
    entries: CollectionProperty(type=game_panel.NRS_PG_entry)
    entries_active: IntProperty(
        name="Open", get=game_panel.active_position, set=game_panel.open_position
    )
    unreadable: CollectionProperty(type=game_panel.NRS_PG_unreadable)
    unreadable_active: IntProperty(name="Package")

    filter: StringProperty(
        name="Filter",
        description="Words or globs, such as *_Color, that an export's path must hold",
        options={"TEXTEDIT_UPDATE"},
        **_of_view("text"),
    )
    is_tree: BoolProperty(
        name="Tree",
        description="Show the exports in their groups, not as a flat list",
        **_of_view("is_tree", bool),
    )
    by_size: BoolProperty(
        name="Sort by Size",
        description="Put the largest first, in place of sorting by name",
        **_of_view("by_size", bool),
    )
    exports: CollectionProperty(type=exports_panel.NRS_PG_export)
    exports_active: IntProperty(
        name="Export", get=exports_panel.active_position, set=exports_panel.activate_position
    )
    texture_size: EnumProperty(
        name="Textures",
        description="Import and save the largest mip with no side above this",
        items=[
            (str(size), f"Textures up to {size} px" if size else "Textures at Full Size", "", size)
            for size in _TEXTURE_SIZES
        ],
        get=lambda self: browser().max_texture_size,
        set=lambda self, size: browser().set_texture_size(size),
    )
    wardrobe: CollectionProperty(type=fighter_panel.NRS_PG_wardrobe_slot)

    export_values: CollectionProperty(type=property_list.NRS_PG_export_value)
    export_values_active: IntProperty(name="Property", default=-1)
    object_values: CollectionProperty(type=property_list.NRS_PG_object_value)
    object_values_active: IntProperty(name="Property", default=-1)


CLASSES = (NRS_PG_browser,)


def register() -> None:
    bpy.types.WindowManager.nrs_browser = PointerProperty(type=NRS_PG_browser)  # type: ignore[attr-defined]


def unregister() -> None:
    for manager in bpy.data.window_managers:
        manager.property_unset("nrs_browser")
    del bpy.types.WindowManager.nrs_browser  # type: ignore[attr-defined]
