"""Meshes and skeletons, in Blender's space: metres, Z up, facing -Y."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from ..package.export import Export

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Skeleton:
    export: Export
    names: tuple[str, ...]
    parents: tuple[int, ...]  # Each lower than the bone's own index; -1 for the root.
    matrices: NDArray[np.float64]  # (bones, 4, 4): bone to model space, for column vectors.


@dataclass(frozen=True, eq=False)
class Skin:
    bones: NDArray[np.int32]  # (vertices, 4), into the skeleton; 0 where the weight is 0.
    weights: NDArray[np.uint8]  # (vertices, 4), in 255ths.


@dataclass(frozen=True, eq=False)
class Mesh:
    """One LOD, with its triangles as stored: some may be degenerate, or twins."""

    positions: NDArray[np.float32]
    normals: NDArray[np.float32]
    uv_sets: tuple[NDArray[np.float32], ...]
    triangles: NDArray[np.int32]
    triangle_slots: NDArray[np.int32]
    slots: tuple[Slot, ...]
    colors: NDArray[np.uint8] | None = None  # RGBA.
    skin: Skin | None = None


class Slot(NamedTuple):
    name: str
    material: object  # The property's value: a Reference, or else no material.


@dataclass(frozen=True, eq=False)
class Model:
    export: Export
    lods: tuple[Mesh, ...]  # Most detailed first. Empty for a mesh that has none.
    skeleton: Skeleton | None = None

    def lod(self, level: int) -> Mesh:
        """That LOD, or the coarsest that there is."""
        return self.lods[min(level, len(self.lods) - 1)]
