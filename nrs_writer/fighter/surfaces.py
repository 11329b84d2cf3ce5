"""Grids of points, and the skinned mesh that a list of them makes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ..geometry import Array, Mesh, Skeleton, grid_triangles, join, two_sided, unit
from ..streams import sum_at_vertices
from . import rig
from .atlas import Canvas, Cell, to_cell


@dataclass(frozen=True)
class Part:
    points: Array
    """(rows, columns, 3); u runs along a row."""
    bones: Sequence[str]
    cell: Cell
    paint: Callable[[Canvas], None] | None = None
    """None where another part paints the same cell."""
    slot: int = 0
    sheet: bool = False
    paired: bool = False
    """Whether a mirror image is added on the right side."""


def spline(keys: ArrayLike, count: int) -> Array:
    """`count` rows on a smooth curve through the rows of `keys`."""
    rows = np.asarray(keys, float)
    slopes = np.gradient(rows, axis=0)
    place = np.linspace(0, len(rows) - 1, count)
    i = np.minimum(place.astype(int), len(rows) - 2)
    t = (place - i)[:, None]
    rise = t * t * (3 - 2 * t)
    bow = t * (1 - t) * ((1 - t) * slopes[i] - t * slopes[i + 1])
    curve: Array = rows[i] * (1 - rise) + rows[i + 1] * rise + bow
    return curve


def loft(
    keys: Sequence[Sequence[float]],
    rows: int = 24,
    columns: int = 25,
    front: ArrayLike = rig.FRONT,
    axis: ArrayLike | None = None,
) -> Array:
    """A tube through (x, y, z, half width, half depth) keys, with u = 0.5 toward `front`.

    Its rings stand square to `axis`, or else to its own path.
    """
    curve = spline(keys, rows)
    centres, radii = curve[:, :3], np.maximum(curve[:, 3:], 3e-4)
    along = np.gradient(centres, axis=0) if axis is None else np.tile(axis, (rows, 1))
    side = unit(np.cross(along, np.asarray(front)))
    ahead = unit(np.cross(side, along))
    angle = np.linspace(-np.pi, np.pi, columns)[None, :, None]
    points: Array = (
        centres[:, None]
        + np.sin(angle) * (side * radii[:, :1])[:, None]
        + np.cos(angle) * (ahead * radii[:, 1:])[:, None]
    )
    return points


def ribbon(keys: Sequence[Sequence[float]], folds: float = 1.5, depth: float = 0.006) -> Array:
    """A rippled sheet that faces -Y, through (x, y, z, half width, bow) keys from the bottom up."""
    curve = spline(keys, 20)[:, None]
    across = np.linspace(-1, 1, 9 + int(folds * 6))[None, :]
    ripple = depth * np.cos(across * folds * np.pi) * np.linspace(1, 0.1, 20)[:, None]
    x = curve[..., 0] + across * curve[..., 3]
    y = curve[..., 1] + across**2 * curve[..., 4] + ripple
    return np.dstack([x, y, curve[..., 2] + 0 * across])


def bump(x: Array, z: Array, at: tuple[float, float], size: tuple[float, float]) -> Array:
    hill: Array = np.exp(-(((x - at[0]) / size[0]) ** 2) - ((z - at[1]) / size[1]) ** 2)
    return hill


def surface(points: Array, cell: Cell) -> Mesh:
    rows, columns = points.shape[:2]
    uv = np.dstack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows))).reshape(-1, 2)
    flat = points.reshape(-1, 3)
    mesh = Mesh(flat, flat, [to_cell(uv, cell), uv], grid_triangles(rows, columns))
    a, b, c = flat[mesh.triangles].swapaxes(0, 1)
    normals = sum_at_vertices(np.cross(b - a, c - a), mesh).reshape(points.shape)
    if np.allclose(points[:, 0], points[:, -1]):
        normals[:, 0] = normals[:, -1] = normals[:, 0] + normals[:, -1]
    return replace(mesh, normals=unit(normals.reshape(-1, 3) * 1e6))


def build(parts: Sequence[Part], more_bones: Sequence[str] = ()) -> tuple[Mesh, Skeleton]:
    names = [name for part in parts for name in part.bones]
    names += [rig.other_side(name) for part in parts if part.paired for name in part.bones]
    skeleton = rig.skeleton([*names, *more_bones])
    meshes = []
    for part in parts:
        mesh = surface(part.points, part.cell)
        nearest, mesh.bone_weight = rig.weights(mesh.positions, part.bones)
        mesh.bone_index = np.array([skeleton.names.index(n) for n in part.bones])[nearest]
        mesh.material = mesh.slots() + part.slot
        meshes.append(two_sided(mesh) if part.sheet else mesh)
        if part.paired:
            right = [skeleton.names.index(rig.other_side(name)) for name in part.bones]
            mirrored = replace(
                mesh,
                positions=mesh.positions * [-1, 1, 1],
                normals=mesh.normals * [-1, 1, 1],
                triangles=mesh.triangles[:, ::-1],
                bone_index=np.array(right)[nearest],
            )
            meshes.append(mirrored)
    whole = join(meshes)
    return replace(whole, chunks=whole.chunks[::8]), skeleton
