"""Paints surfaces into the maps of an MK11 material."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from ..geometry import Array, unit
from ..pixels import Pixels, halved, rgba

Cell = tuple[int, int, int, int]
"""Left, bottom, width and height, in eighths of the atlas."""
Colour = Sequence[float]

WHOLE: Cell = (0, 0, 8, 8)
_MARGIN = 0.008


def to_cell(uv: Array, cell: Cell) -> Array:
    corner, size = np.array(cell).reshape(2, 2) / 8
    placed: Array = corner + _MARGIN + uv * (size - 2 * _MARGIN)
    return placed


def below(values: Array, limit: float | Array, softness: float = 0.003) -> Array:
    """1 where `values` is under `limit`, with a soft edge."""
    mask: Array = np.clip((limit - values) / softness + 0.5, 0, 1)
    return mask


class Canvas:
    """One cell's texels, bottom row first, each with its u, v and its x, y, z on the model."""

    def __init__(self, points: Array, width: int, height: int, margin: float) -> None:
        ramps = []
        for axis, count in enumerate((height, width)):
            ramp = (np.arange(count) + 0.5 - margin) / (count - 2 * margin)
            place = np.clip(ramp, 0, 1) * (points.shape[axis] - 1)
            knots = np.arange(points.shape[axis])
            blend = np.maximum(1 - abs(place[:, None] - knots), 0).astype(np.float32)
            points = np.tensordot(blend, points.astype(np.float32), (1, axis)).swapaxes(0, axis)
            ramps.append(np.clip(ramp, 0, 1).astype(np.float32))
        self.points = points
        self.x, self.y, self.z = points.transpose(2, 0, 1)
        self.u, self.v = np.meshgrid(ramps[1], ramps[0])
        self.colour = np.zeros((height, width, 3), np.float32)
        self.finish = np.zeros((height, width, 2), np.float32)
        self.relief = np.zeros((height, width), np.float32)
        """Height above the surface, in metres."""
        self.element = 0
        self.override = False

    def coat(
        self,
        colour: Colour,
        mask: Array | float = 1.0,
        *,
        rough: float = 0.8,
        metal: float = 0.0,
        lift: float = 0.0,
    ) -> None:
        cover = np.asarray(mask, np.float32)[..., None]
        self.colour += (np.asarray(colour, np.float32) - self.colour) * cover
        self.finish += (np.array([rough, metal], np.float32) - self.finish) * cover
        self.relief += lift * cover[..., 0]

    def carve(self, depth: Array, metres: float, shade: float = 0.2) -> None:
        """Press a pattern of 0..1 into the surface, and darken its hollows."""
        self.relief -= depth * metres
        self.colour *= 1 - shade * depth[..., None]

    def normals(self) -> Array:
        """Tangent-space normals whose green points down."""
        dv, du = (
            np.gradient(self.relief, axis=axis)
            / np.maximum(np.linalg.norm(np.gradient(self.points, axis=axis), axis=2), 2e-4)
            for axis in (0, 1)
        )
        return unit(np.dstack([-du, dv, np.ones_like(du)]))


def paint(
    jobs: Iterable[tuple[Array, Cell, Callable[[Canvas], None]]], size: int
) -> dict[str, Pixels]:
    """The maps by parameter name, top row first."""
    neutral = {
        "ColorOverride": (128, 128, 128, 0),
        "Normal": (128, 128, 255, 192),
        "RMA": (200, 0, 240, 0),
        "Id": (8, 0, 8, 255),
    }
    maps = {name: np.tile(np.array(v, np.float32), (size, size, 1)) for name, v in neutral.items()}
    for points, cell, painter in jobs:
        left, bottom, width, height = (number * size // 8 for number in cell)
        canvas = Canvas(points, width, height, _MARGIN * size)
        painter(canvas)
        area = {name: m[bottom : bottom + height, left : left + width] for name, m in maps.items()}
        area["ColorOverride"][..., :3] = canvas.colour
        area["ColorOverride"][..., 3] = 255 * canvas.override
        area["Normal"][..., :3] = canvas.normals() * 127.5 + 127.5
        area["RMA"][..., :2] = canvas.finish * 255
        area["Id"][..., 0] = 16 * canvas.element + 8
    done = {name: rgba(np.clip(np.rint(values[::-1]), 0, 255)) for name, values in maps.items()}
    return {**done, "RMA": halved(done["RMA"]), "Id": done["Id"][::4, ::4]}
