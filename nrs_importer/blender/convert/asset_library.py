"""Marking what was imported as assets, in a catalogue for its game and package."""

from __future__ import annotations

from contextlib import suppress

import bpy
from bpy.types import ID, Collection
from PIL import Image

from ... import games
from ...assets import pictures
from ...assets.material import Role
from ...batch.catalogs import catalog_id, catalog_path
from ...errors import NrsError, printable
from ...package.export import Export
from ...plan.planner import Plan
from .. import tags
from . import previews


def mark_assets(plan: Plan, collection: Collection) -> str:
    """The whole collection, and each thing that is of use on its own. Returns the catalogue."""
    game = games.game_of(plan.package)
    catalog = catalog_path(game.title, plan.package.name)
    fighter = game.fighter_name(plan.package.name)

    def mark(block: ID, preview: Image.Image) -> None:
        block.asset_mark()
        asset = block.asset_data
        asset.catalog_id = catalog_id(catalog)
        asset.description = printable(f"{game.title}: {block.get(tags.PATH, plan.package.name)}")
        for label in filter(None, (game.code, fighter, block.get(tags.CLASS))):
            asset.tags.new(printable(label), skip_if_exists=True)
        previews.set_preview(block, preview)

    def thumbnail(export: Export | None) -> Image.Image:
        with suppress(NrsError):  # The import has reported it.
            if export in plan.textures:
                picture = pictures.picture(plan.textures[export], previews.SIDE)
                return Image.fromarray(pictures.rgba_bytes(picture)).convert("RGB")
        return previews.placeholder()

    exports = {tags.path_tag(export): export for export in plan.chosen}
    meshes = [obj for obj in collection.all_objects if obj.type == "MESH"]
    thumbnails = []
    for obj in list(collection.all_objects):
        if obj.type == "MESH" and not obj.find_armature():
            mark(obj, previews.render([obj]))
        elif obj.type == "EMPTY" and obj.data:
            thumbnails.append(thumbnail(exports[obj[tags.PATH]]))
            mark(obj, thumbnails[-1])
    for material in tags.from_package(bpy.data.materials, plan.package):
        if (export := exports.get(material[tags.PATH])) in plan.materials:
            mark(material, thumbnail(plan.materials[export].texture(Role.COLOR)))
    if plan.options.outfit:
        collection.name = tags.name_for(f"{fighter or plan.package.name} {plan.options.outfit}")
    whole = previews.render(meshes) if meshes else previews.contact_sheet(thumbnails)
    mark(collection, whole)
    return catalog
