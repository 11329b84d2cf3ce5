"""Render the README's picture: the demo fighter's two outfits, imported and posed.

python scripts/render_demo.py build/demo/game docs/images/fighter.jpg      (with PyPI's bpy)
"""

from __future__ import annotations

import math
import sys
from pathlib import Path
from typing import Any

import bpy
from mathutils import Matrix, Vector

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import nrs_importer

blender: Any = bpy  # The stubs know neither the add-on's operators nor Cycles.

# Each bone's turns about the world's axes, in degrees.
Pose = dict[str, list[tuple[str, float]]]
WITH_SWORD: Pose = {
    "RightArm": [("Y", -22), ("X", -25)],
    "RightForeArm": [("X", -35)],
    "LeftArm": [("Y", 18)],
    "LeftForeArm": [("X", -25)],
    "Head": [("Z", 12)],
}
WAVING: Pose = {
    "RightArm": [("Y", -25)],
    "RightForeArm": [("X", -25)],
    "LeftArm": [("Y", -25)],
    "LeftForeArm": [("Y", -85)],
    "Head": [("Z", -10)],
}


def add_fighter(package: Path, x: float, pose: Pose, **choice: str) -> None:
    blender.ops.import_scene.nrs(filepath=str(package), **choice)
    rig = blender.context.active_object
    for weapon in (child for child in rig.children if "Sword" in child.name):
        blender.context.view_layer.objects.active = weapon
        blender.ops.nrs.put_in_hand()
    for name, turns in pose.items():
        bone = rig.pose.bones[name]
        for axis, degrees in turns:
            blender.context.view_layer.update()
            about_head: Any = Matrix.Translation(bone.head)
            turn = Matrix.Rotation(math.radians(degrees), 4, axis)  # type: ignore[arg-type]
            bone.matrix = about_head @ turn @ about_head.inverted() @ bone.matrix
    rig.location.x, rig.rotation_euler.z = x, -0.45 * x


def aim(obj: Any) -> None:
    obj.rotation_euler = (obj.location - Vector((0, 0, 0.95))).to_track_quat("Z", "Y").to_euler()


def render(file: Path) -> None:
    scene = blender.context.scene
    blender.ops.mesh.primitive_plane_add(size=400)
    floor = blender.data.materials.new("Floor")
    if bpy.app.version < (5, 0):
        floor.use_nodes = True
    shader = next(node for node in floor.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Base Color"].default_value = (0.08, 0.085, 0.1, 1)
    blender.context.active_object.data.materials.append(floor)
    for place, watts in (((-3, -4, 4), 450), ((4, -3, 2), 160), ((1, 3, 4), 400)):
        blender.ops.object.light_add(type="AREA", radius=3, location=place)
        blender.context.active_object.data.energy = watts
        aim(blender.context.active_object)
    blender.ops.object.camera_add(location=(0, -5.6, 1.5))
    scene.camera = blender.context.active_object
    aim(scene.camera)
    scene.render.engine, scene.cycles.samples = "CYCLES", 24
    scene.render.resolution_x, scene.render.resolution_y = 800, 450
    scene.render.image_settings.file_format, scene.render.filepath = "JPEG", str(file.absolute())
    blender.ops.render.render(write_still=True)


def main() -> None:
    package = Path(sys.argv[1], "GEARASSETS_DEM_ScriptAssets.xxx")
    nrs_importer.register()
    blender.ops.wm.read_homefile(use_empty=True)
    add_fighter(package, -0.65, WITH_SWORD)
    add_fighter(package, 0.65, WAVING, outfit="DEM_SKIN_A[1]", gear="DEM_GearA[1]")
    render(Path(sys.argv[2]))
    nrs_importer.unregister()


if __name__ == "__main__":
    main()
