"""Meshes and their skin weights, filled from numpy arrays."""

from __future__ import annotations

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Object

from ...assets.model import Mesh, Skin


def fill_mesh(data: bpy.types.Mesh, mesh: Mesh) -> None:
    """`mesh` has no awkward triangle, so the slow `validate` is not needed."""
    corners = mesh.triangles.ravel()
    data.vertices.add(len(mesh.positions))
    data.loops.add(len(corners))
    data.polygons.add(len(mesh.triangles))
    if len(mesh.positions):
        data.attributes["position"].data.foreach_set("vector", mesh.positions.ravel())
    if len(corners):
        data.attributes[".corner_vert"].data.foreach_set("value", corners)
        data.polygons.foreach_set("loop_start", np.arange(0, len(corners), 3, dtype=np.int32))
        slots = data.attributes.new("material_index", "INT", "FACE")
        slots.data.foreach_set("value", mesh.triangle_slots)
    for number, uvs in enumerate(mesh.uv_sets):
        layer = data.uv_layers.new(name=f"UVMap{number or ''}", do_init=False)
        layer.uv.foreach_set("vector", np.take(uvs, corners, axis=0).ravel())
    if mesh.colors is not None:
        colors = data.color_attributes.new("Color", "BYTE_COLOR", "POINT")
        colors.data.foreach_set("color_srgb", mesh.colors.ravel() / np.float32(255))
    data.update(calc_edges=True)
    data.shade_smooth()
    if len(corners):
        # Stored relative to the faces, so that they turn with the skin. Lists go in fastest.
        data.normals_split_custom_set_from_vertices(mesh.normals.tolist())


def add_weights(obj: Object, skin: Skin, bone_names: Sequence[str]) -> None:
    """One call for each bone and weight that occurs, as weights have no `foreach_set`."""
    weights = skin.weights.astype(np.int32)
    for first in range(3):  # A vertex may name a bone twice.
        for second in range(first + 1, 4):
            same = skin.bones[:, first] == skin.bones[:, second]
            weights[:, first] += weights[:, second] * same
            weights[:, second] *= ~same
    vertices = np.nonzero(weights)[0]
    keys = (skin.bones * 256 + weights)[weights > 0]
    order = np.argsort(keys, kind="stable")
    keys, members = keys[order], vertices[order].tolist()
    starts = np.flatnonzero(np.diff(keys, prepend=-1)).tolist()
    adders = {
        bone: obj.vertex_groups.new(name=bone_names[bone]).add
        for bone in np.unique(keys[starts] >> 8).tolist()
    }
    for key, start, end in zip(keys[starts].tolist(), starts, [*starts[1:], None], strict=False):
        adders[key >> 8](members[start:end], (key & 255) / 255, "REPLACE")
