"""A fighter's worth of skin: four pieces, since an MK11 LOD holds at most 65,535 vertices."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from nrs_writer import Mesh, Package, Skeleton, add_material, column, mk11
from nrs_writer.geometry import unit

_PIECES = ("SKIN", "FACE", "HAIR", "CAPE")
_COLUMNS = 200
_CHAIN = 10


def write_fighter(folder: Path, vertices: int, bones: int) -> Path:
    package = Package("mk11", "GEARASSETS_BEN_ScriptAssets", "kraken")
    random = np.random.default_rng(1)
    skeleton = _skeleton(random, bones)
    meshes = [
        mk11.add_skeletal_mesh(
            package,
            f"Meshes.BEN_{piece}_A",
            _piece(random, vertices // len(_PIECES), skeleton, 1 + number / 10),
            skeleton,
            {piece: add_material(package, f"Materials.BEN_{piece}_MIC")},
        )
        for number, piece in enumerate(_PIECES)
    ]
    mk11.add_item_presets(package, "Presets.BEN_SKIN_A", [meshes])
    return package.write(folder)


def _skeleton(random: np.random.Generator, count: int) -> Skeleton:
    """Chains of bones, each from an earlier bone, spread over the skin."""
    names = ["Reference", *(f"Bone{number}" for number in range(1, count))]
    parents = [None, *(names[n - 1 if n % _CHAIN else n // 3] for n in range(1, count))]
    angles, heights = random.uniform(0, 2 * np.pi, count), np.linspace(0, 1.8, count)
    heads = np.stack([0.15 * np.cos(angles), 0.15 * np.sin(angles), heights], 1)
    return Skeleton.of(*zip(names, parents, heads, strict=True))


def _piece(random: np.random.Generator, vertices: int, skeleton: Skeleton, width: float) -> Mesh:
    """A tube with normals of its own and two UV sets. Each vertex follows its 4 nearest bones."""
    tube = column(vertices // _COLUMNS, _COLUMNS, uv_sets=2)
    positions, heads = tube.positions * [width, width, 1], skeleton.matrices[:, :3, 3]
    squares = (positions**2).sum(1)[:, None] - 2 * positions @ heads.T + (heads**2).sum(1)
    nearest = np.argpartition(squares, 4, axis=1)[:, :4]
    weights = 1 / (np.take_along_axis(squares, nearest, 1) + 1e-4)
    return replace(
        tube,
        positions=positions,
        normals=unit(tube.normals + random.normal(0, 0.1, tube.normals.shape)),
        bone_index=nearest,
        bone_weight=weights / weights.sum(1, keepdims=True),
    )
