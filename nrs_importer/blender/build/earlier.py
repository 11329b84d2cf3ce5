"""An earlier import of a package, whose place an update takes without losing the user's work."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import cast

import bpy
from bpy.types import ID, Collection, Mesh, Object

from ...package.export import Export
from ...package.package import Package
from .. import tags
from .materials import STAND_IN


class Earlier:
    """Found by tags, wherever the user has moved or however renamed them."""

    def __init__(self, package: Package | None = None) -> None:
        """Without a package, there is nothing to update."""
        self.objects: dict[str, list[Object]] = {}
        self.collections: list[Collection] = []
        self._replaced: dict[ID, ID] = {}
        self._names: dict[ID, str] = {}
        self._discarded: list[ID] = []
        if package:
            self.objects = tags.by_path(tags.from_package(bpy.context.scene.objects, package))
            in_scene = bpy.context.scene.collection.children_recursive
            self.collections = tags.from_package(in_scene, package)

    def usual_choice(self, package: Package) -> set[str]:
        """The paths that are there. If that was everything, new exports come too."""
        if any(collection.get(tags.HAS_EVERYTHING) for collection in self.collections):
            return {export.path for export in package.exports}
        return set(self.objects)

    def objects_of(self, export: Export) -> list[Object]:
        return self.objects.get(tags.path_tag(export), [])

    def replace(self, old: ID, new: ID, rename: bool = True) -> None:
        if old != new:
            self._replaced[old] = new
            if rename:
                self._names.setdefault(new, old.name)

    def discard(self, block: ID, heir: ID | None = None) -> None:
        self._discarded.append(block)
        if heir:
            self._names.setdefault(heir, block.name)

    def images_of_others(self, updated: Iterable[Package]) -> set[ID | None]:
        """Those that imports of other files use too, such as the original of a mod."""
        sources = {obj.get(tags.SOURCE) for objects in self.objects.values() for obj in objects}
        sources |= {None, *(str(package.path) for package in updated)}
        materials = (m for m in bpy.data.materials if m.get(tags.SOURCE) not in sources)
        nodes = (node for m in materials if m.node_tree for node in m.node_tree.nodes)
        shown = {obj.data for obj in bpy.data.objects if obj.get(tags.SOURCE) not in sources}
        return {*shown, *(getattr(node, "image", None) for node in nodes)}

    def replace_tagged(self, blocks: Iterable[ID], new: Mapping[Export, ID]) -> None:
        fresh = set(new.values())
        candidates = [block for block in blocks if block not in fresh]
        packages = {export.package for export in new}
        old = {
            package: tags.by_path(tags.from_package(candidates, package)) for package in packages
        }
        for export, block in new.items():
            for earlier in old[export.package].get(tags.path_tag(export), ()):
                self.replace(earlier, block)

    def replace_mesh(self, obj: Object, fresh_object: Object) -> None:
        """Where the user has assigned a material of their own, it stays."""
        old, new = cast(Mesh, obj.data), cast(Mesh, fresh_object.data)
        self.replace(old, new)
        for index, material in enumerate(old.materials):
            if material and not material.get(tags.PATH):
                while len(new.materials) <= index:
                    new.materials.append(None)
                fresh = new.materials[index]
                if not material.get(STAND_IN):
                    new.materials[index] = material
                elif fresh and fresh.get(STAND_IN):
                    self.replace(fresh, material, rename=False)

    def swap(self) -> None:
        """Hand every use of the old data-blocks to the new ones, which take their names too."""
        for old, new in self._replaced.items():
            new.use_fake_user |= old.use_fake_user
            old.user_remap(new)
        bpy.data.batch_remove({*self._replaced, *self._discarded})
        for new, name in self._names.items():
            new.name = name
