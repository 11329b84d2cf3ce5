"""Shoulder armour, a sword, and a lantern to stand beside the fighter."""

import numpy as np

from ..geometry import Mesh, Skeleton, join
from . import rig
from .atlas import Canvas, below
from .body import GOLD, LEATHER, RED, UP
from .surfaces import Part, loft, surface


def _paint_plate(c: Canvas) -> None:
    c.coat((52, 56, 70), rough=0.35, metal=0.8)
    c.carve(np.sin(c.u * 14 * np.pi) ** 8, 0.002, 0.3)
    c.coat(GOLD, below(-c.v, -0.7, 0.02), rough=0.3, metal=1, lift=0.002)


def pauldrons(both: bool) -> list[Part]:
    """Three lapped plates on the right shoulder, or on both."""
    parts = []
    axis = rig.ALONG_ARM * 0.45 - rig.BACK_OF_HAND
    for number, (along, radius) in enumerate(((0.0, 0.092), (0.05, 0.08), (0.095, 0.07))):
        top = rig.on_arm(along - 0.03, up=0.096 - 0.006 * number)
        profile = ((0, 0), (0.008, 0.5), (0.03, 0.86), (0.055, 1), (0.06, 0.9))
        keys = [(*(top + axis * drop), radius * k, radius * k * 1.08) for drop, k in profile]
        plate = loft(keys, 14, axis=axis)
        if both:
            parts.append(Part(plate, ["LeftArm"], (0, 0, 4, 4), _paint_plate, paired=True))
        else:
            parts.append(
                Part(plate[:, ::-1] * [-1, 1, 1], ["RightArm"], (0, 0, 4, 4), _paint_plate)
            )
    return parts


def _paint_blade(c: Canvas) -> None:
    c.coat((214, 220, 228), rough=0.25, metal=1)


def _paint_gold(c: Canvas) -> None:
    c.coat(GOLD, rough=0.3, metal=1)


def _paint_grip(c: Canvas) -> None:
    c.coat(LEATHER)
    c.coat(RED, below((c.v * 7 + c.u) % 1, 0.5, 0.1), lift=0.001)


def _paint_paper(c: Canvas) -> None:
    c.coat(RED)
    c.carve(np.sin(c.v * 12 * np.pi) ** 8, 0.003, 0.4)
    c.coat(GOLD, below(0.5 - abs(c.v - 0.5), 0.15, 0.01), rough=0.3, metal=1)


def sword() -> list[Part]:
    """It lies flat, with its grip at the origin and its point toward -Y."""
    shapes = (
        (
            [(0.08, 0.027, 0.005), (0.4, 0.025, 0.004), (0.7, 0.021, 0.003), (0.78, 0, 0)],
            _paint_blade,
        ),
        ([(0.06, 0, 0), (0.066, 0.06, 0.016), (0.082, 0.066, 0.016), (0.09, 0, 0)], _paint_gold),
        ([(-0.09, 0.014, 0.012), (0, 0.017, 0.014), (0.07, 0.014, 0.012)], _paint_grip),
        (
            [(-0.125, 0, 0), (-0.115, 0.021, 0.016), (-0.095, 0.021, 0.016), (-0.085, 0, 0)],
            _paint_gold,
        ),
    )
    return [
        Part(loft([(0, -y, 0, a, b) for y, a, b in keys], 12, 13, UP), [], (2 * n, 4, 2, 4), paint)
        for n, (keys, paint) in enumerate(shapes)
    ]


def lantern() -> list[Part]:
    profile = (
        (0, 0),
        (0.002, 0.08),
        (0.05, 0.1),
        (0.2, 0.17),
        (0.35, 0.1),
        (0.398, 0.08),
        (0.4, 0),
    )
    keys = [(0, 0, z, radius, radius) for z, radius in profile]
    return [Part(loft(keys, axis=UP), [], (0, 0, 8, 8), _paint_paper)]


def rigid(parts: list[Part], bone: str) -> tuple[Mesh, Skeleton]:
    """One mesh that hangs from a single bone under the root."""
    mesh = join([surface(part.points, part.cell) for part in parts])
    mesh.bone_index, mesh.chunks = mesh.skin()[0] + 1, (0,)
    return mesh, Skeleton.of(("Reference", None, (0, 0, 0)), (bone, "Reference", (0, 0, 0)))
