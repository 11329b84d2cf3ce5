"""A plan's objects: made apart from the scene, and then put into it in one go."""

from __future__ import annotations

from typing import cast

import bpy
from bpy.types import Armature, Collection, LayerCollection, Object

from ...package.export import Export
from ...plan.rigs import Rig, join_pieces
from .. import tags
from . import armatures, grid
from .data import Built, in_name_order
from .earlier import Earlier
from .steps import Step, Steps

_OBJECTS_A_STEP = 200


class Placement:
    def __init__(self, built: Built, earlier: Earlier, selected_rig: Object | None) -> None:
        self.built = built
        self.plan = built.plan
        self.collection: Collection | None = None
        self.rig_objects: dict[Rig, Object] = {}
        self._earlier = earlier
        self._host = selected_rig if self._may_join(selected_rig) else None
        self._new: dict[Export, Object] = {}
        self._extended: list[tuple[Object, Rig]] = []
        self._hidden: Collection | None = None
        self._rig_of: dict[Export, Rig] = {}

    def build(self) -> Steps[None]:
        """Everything that can fail or take long. The scene does not change."""
        yield Step(0.0, "Armature")
        self._build_rigs()
        self._new |= {e: obj for e, obj in self.built.objects.items() if not self._counterpart(e)}
        empties = in_name_order(
            export
            for export in self.plan.chosen
            if export not in self.built.objects
            and export not in self._rig_of
            and not self._earlier.objects_of(export)
        )
        for done, export in enumerate(empties):
            if not done % _OBJECTS_A_STEP:
                yield Step(0.8 * done / len(empties), "Objects")
            self._new[export] = self._new_empty(export)
        yield from self._gather()

    def commit(self) -> None:
        earlier, scene = self._earlier, bpy.context.scene
        extended = [(obj, self._extended_copy(obj, rig)) for obj, rig in self._extended]
        for export in self.plan.chosen if earlier.objects else ():
            if export not in self.plan.failures:  # What can no longer be read stays as it was.
                self._refresh(export)
        for obj, data in extended:
            earlier.replace(armatures.armature_of(obj), data)
        if earlier.objects:
            images = {export: found.image for export, found in self.built.maps.items()}
            others = earlier.images_of_others(self.plan.library.packages())
            earlier.replace_tagged((i for i in bpy.data.images if i not in others), images)
            earlier.replace_tagged(bpy.data.materials, self.built.materials)
        if self.collection and earlier.collections:
            home = earlier.collections[0]
            for obj in self.collection.objects:
                home.objects.link(obj)
            if self._hidden:
                home.children.link(self._hidden)
            earlier.discard(self.collection)
            self.collection = home
        elif self.collection:
            scene.collection.children.link(self.collection)
        earlier.swap()
        if self._hidden:
            _layer_of(bpy.context.view_layer.layer_collection, self._hidden).hide_viewport = True

    @property
    def hides_textures(self) -> bool:
        return self._hidden is not None

    def shown_objects(self) -> list[Object]:
        """The new objects that have something to see, rigs first."""
        solid = [self._new[export] for export in self.plan.meshes if export in self._new]
        if solid or self.rig_objects or self._hidden:
            return [*self.rig_objects.values(), *solid]
        return [obj for export, obj in self._new.items() if export in self.built.maps]

    def _may_join(self, rig: Object | None) -> bool:
        """A piece joins the selected rig. A body, or a copy of what the rig has, gets its own."""
        pieces = self.plan.pieces.values()
        if not rig or self._earlier.objects or rig[tags.GAME] != self.plan.package.game:
            return False
        if not pieces or any(piece.is_body or not piece.mesh for piece in pieces):
            return False
        worn = tags.by_path(tags.from_package(rig.children, self.plan.package))
        return not any(piece.role is None and piece.export.path in worn for piece in pieces)

    def _build_rigs(self) -> None:
        host = Rig(armatures.bones_of(armatures.armature_of(self._host))) if self._host else None
        for rig in join_pieces(list(self.plan.pieces.values()), host):
            for piece in rig.pieces:
                self._rig_of[piece.export] = self._rig_of[piece.skeleton.export] = rig
            present = [self._host] if self._host and rig is host else self._earlier_rigs(rig)
            self._extended += [(obj, rig) for obj in present]
            self.rig_objects[rig] = present[0] if present else self._new_rig(rig)

    def _earlier_rigs(self, rig: Rig) -> list[Object]:
        found: list[Object | None] = []
        for piece in rig.pieces:
            found += [obj.find_armature() for obj in self._earlier.objects_of(piece.export)]
            found += self._earlier.objects_of(piece.skeleton.export)
        rigs = [obj for obj in dict.fromkeys(found) if obj and obj.type == "ARMATURE"]
        taken = {obj for obj, _ in self._extended}
        if not rigs and not taken and not any(piece.is_body for piece in rig.pieces):
            earlier = (obj for objects in self._earlier.objects.values() for obj in objects)
            rigs = [obj for obj in earlier if obj.type == "ARMATURE"][:1]  # A new piece for it.
        return [
            obj for obj in rigs if obj not in taken and obj.get(tags.GAME) and not obj.data.library
        ]

    def _new_rig(self, rig: Rig) -> Object:
        first, made = rig.pieces[0], self.built.transaction.made
        name = tags.name_for(f"{first.export.name[:50]}_Rig" if first.mesh else first.export.name)
        data = made(bpy.data.armatures.new(name))
        data.display_type = "STICK"
        armatures.put_bones(data, rig.bones, self.plan.options.bone_axes == "GAME")
        obj = self._new[first.skeleton.export] = made(bpy.data.objects.new(name, data))
        obj.show_in_front = True
        tags.tag_object(obj, first.skeleton.export, self.plan.properties[first.skeleton.export])
        return obj

    def _extended_copy(self, obj: Object, rig: Rig) -> Armature:
        data = self.built.transaction.made(cast(Armature, obj.data.copy()))
        armatures.put_bones(data, rig.bones, self.plan.options.bone_axes == "GAME")
        return data

    def _new_empty(self, export: Export) -> Object:
        obj = self.built.transaction.made(bpy.data.objects.new(tags.name_for(export.name), None))
        obj.empty_display_size = 0.05
        self._dress_empty(obj, export)
        return obj

    def _dress_empty(self, obj: Object, export: Export) -> None:
        failure = self.plan.failures.get(export)
        tags.tag_object(
            obj, export, self.plan.properties.get(export), failure.cause if failure else ""
        )
        if export in self.built.maps and obj.type == "EMPTY":
            obj.empty_display_type = "IMAGE"
            obj.data = self.built.maps[export].image  # type: ignore[assignment]

    def _counterpart(self, export: Export) -> Object | None:
        """The earlier object that stays. An empty gives way once its mesh can be read."""
        is_mesh = export in self.plan.meshes
        found = self._earlier.objects_of(export)
        return next((obj for obj in found if obj.type == "MESH" or not is_mesh), None)

    def _object_of(self, export: Export) -> Object | None:
        if export in self._rig_of and export not in self.plan.meshes:
            return self.rig_objects[self._rig_of[export]]
        return self._new.get(export) or self._counterpart(export)

    def _gather(self) -> Steps[None]:
        if not self._new:
            return
        made, package = self.built.transaction.made, self.plan.package
        self.collection = made(bpy.data.collections.new(tags.name_for(package.name)))
        tags.tag_package(self.collection, package)
        self.collection[tags.HAS_EVERYTHING] = len(self.plan.chosen) == len(package.exports)
        pictures = sorted(self._new.keys() & self.built.maps.keys(), key=lambda e: e.path.lower())
        reach = [float(mesh.positions[:, 0].max(initial=0)) for mesh in self.plan.meshes.values()]
        empties = [self._new[export] for export in pictures]
        grid.lay_out(empties, bpy.data.objects, max(reach, default=None))
        if len(pictures) > grid.MOST_SHOWN:
            self._hidden = made(bpy.data.collections.new(tags.name_for(f"{package.name} Textures")))
            self.collection.children.link(self._hidden)
        for done, (export, obj) in enumerate(self._new.items()):
            if not done % _OBJECTS_A_STEP:
                yield Step(0.8 + 0.2 * done / len(self._new), "Objects")
            self._attach(export, obj)
            home = self._hidden if self._hidden and export in self.built.maps else self.collection
            home.objects.link(obj)

    def _attach(self, export: Export, obj: Object) -> None:
        if export in self._rig_of and export in self.plan.meshes:
            obj.parent = self.rig_objects[self._rig_of[export]]
            obj.modifiers.new("Armature", "ARMATURE").object = obj.parent
            return
        outers = []
        while outer := export.outer:
            outers.append(export := outer)
        if obj.type == "ARMATURE":  # Its own meshes are among its outers, and hang from it.
            own = [at for at, outer in enumerate(outers) if outer in self._rig_of]
            outers = outers[max(own, default=-1) + 1 :]
        if parent := next(filter(None, map(self._object_of, outers)), None):
            obj.parent = parent

    def _refresh(self, export: Export) -> None:
        fresh = self.built.objects.get(export)
        for obj in self._earlier.objects_of(export):
            if fresh and obj.type != "MESH":
                self._earlier.discard(obj, heir=self._new.get(export))
                if export in self._new:
                    fresh.matrix_basis = obj.matrix_basis
                    for child in obj.children:
                        child.parent = fresh
                continue
            tags.untag_object(obj)
            self._dress_empty(obj, export)
            if fresh:
                self._earlier.replace_mesh(obj, fresh)
        if fresh and export not in self._new:
            self._earlier.discard(fresh)


def _layer_of(layer: LayerCollection, collection: Collection) -> LayerCollection:
    pending = [layer]
    while pending[-1].collection != collection:
        pending += pending.pop().children
    return pending[-1]
