"""Outfits and gear, from the presets that list them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from ...assets.wardrobe import Item, Wardrobe
from ...errors import FormatError
from ...package.export import Export
from ...package.package import Package
from ...package.values import Properties, Reference, as_list, as_structs, as_text

_ROLES_IN_OUTFIT = {"_SKIN_": "body", "EYESMOUTH": "eyes", "_FACE_": "face", "_HAIR_": "hair"}
_ROLES_BY_PATH = {
    r"\.DISM\.": "gore",
    r"[_.]PROPS\.": "prop",
    r"VCAM": "camera rig",
    r"STORY[^.]*$": "story model",
    r"_TEMPLATE\.": "spare body",
}


def read_wardrobe(package: Package) -> Wardrobe | None:
    assets = sorted(_of_class(package, "capitempresetsasset"), key=_is_dlc)
    meshes = _of_class(package, "skeletalmesh")
    by_guid = {mesh.guid: mesh for mesh in reversed(meshes)}
    outfits: list[Item] = []
    gear: list[Item] = []
    taken_names: set[str] = set()
    for asset, properties in _readable(assets):
        # A pack's copy of a set offers more for the same place, and is told apart by its path.
        prefix = asset.path if asset.name.casefold() in taken_names else asset.name
        taken_names.add(asset.name.casefold())
        for position, item in enumerate(as_structs(properties.get("Items"))):
            guids = (as_text(entry.get("SkeletalMesh")) for entry in as_structs(item.get("Meshes")))
            found = dict.fromkeys(by_guid[guid] for guid in guids if guid in by_guid)
            body_first = sorted(found, key=lambda mesh: _role_in_outfit(mesh) != "body")
            items = outfits if "SKIN" in asset.name.upper() else gear
            items.append(Item(f"{prefix}[{position}]", asset.name, tuple(body_first)))
    if not any(item.meshes for item in (*outfits, *gear)):
        return None
    return Wardrobe(outfits, gear, _default(outfits), _roles(package, meshes, outfits, gear))


def _of_class(package: Package, class_name: str) -> list[Export]:
    return [export for export in package.exports if export.class_name.lower() == class_name]


def _readable(exports: Iterable[Export]) -> Iterator[tuple[Export, Properties]]:
    for export in exports:
        try:
            yield export, export.properties
        except FormatError as error:
            export.package.findings.add_error(error)


def _is_dlc(export: Export) -> bool:
    return ".DLC." in f".{export.path.upper()}"


def _default(outfits: list[Item]) -> Item | None:
    def is_first_skin(mesh: Export) -> bool:
        return mesh.name.upper().endswith("_SKIN_A") and not _is_dlc(mesh)

    dressed = [item for item in outfits if item.meshes]
    first_skins = (item for item in dressed if any(map(is_first_skin, item.meshes)))
    return next(first_skins, dressed[0] if dressed else None)


def _role_in_outfit(mesh: Export) -> str:
    name = mesh.name.upper()
    return next((role for part, role in _ROLES_IN_OUTFIT.items() if part in name), "outfit")


def _gear_folder(mesh: Export) -> str | None:
    match = re.search(r"_GEAR\.([^.]+)", mesh.path.upper())
    return match[1] if match else None


def _roles(
    package: Package, meshes: list[Export], outfits: list[Item], gear: list[Item]
) -> dict[Export, str]:
    templates = [
        package.exports[reference.target - 1]
        for _, properties in _readable(_of_class(package, "capcharacterpreset"))
        for reference in as_list(properties.get("TemplateMeshes"))
        if isinstance(reference, Reference) and reference.target > 0
    ]
    weapon_folders = {_gear_folder(mesh) for mesh in templates} - {None}
    weapon_sets = {
        item.set_name
        for item in gear
        for mesh in item.meshes
        if _gear_folder(mesh) in weapon_folders
    }
    roles = {mesh: _role_in_outfit(mesh) for item in outfits for mesh in item.meshes}
    for item in gear:
        for mesh in item.meshes:
            roles.setdefault(mesh, "weapon" if item.set_name in weapon_sets else "gear")
    by_folder = {folder: role for mesh, role in roles.items() if (folder := _gear_folder(mesh))}
    for mesh in templates:
        roles.setdefault(mesh, "template")
    for mesh in meshes:
        by_path = (
            role for part, role in _ROLES_BY_PATH.items() if re.search(part, mesh.path.upper())
        )
        roles.setdefault(mesh, by_folder.get(_gear_folder(mesh) or "") or next(by_path, "other"))
    return roles
