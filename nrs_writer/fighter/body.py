"""The body and its clothes."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..geometry import Array
from . import rig
from .atlas import WHOLE, Canvas, Colour, below
from .rig import ELBOW, KNUCKLES, WRIST, on_arm
from .surfaces import Part, bump, loft, ribbon

SKIN = (205, 146, 108)
GOLD = (232, 178, 76)
RED = (178, 26, 30)
LEATHER = (48, 36, 34)
TROUSERS_ELEMENT = 3
UP = (0, 0, 1)


class Outfit(NamedTuple):
    tunic: Colour
    trim: Colour
    wraps: Colour
    cape: bool


def _chest() -> Array:
    keys = [
        (0, 0.005, 1.0, 0.142, 0.105),
        (0, 0.0, 1.09, 0.138, 0.103),
        (0, -0.002, 1.19, 0.16, 0.114),
        (0, -0.002, 1.3, 0.19, 0.13),
        (0, 0.005, 1.39, 0.2, 0.122),
        (0, 0.012, 1.455, 0.19, 0.092),
        (0, 0.018, 1.495, 0.115, 0.07),
        (0, 0.015, 1.525, 0.045, 0.045),
    ]
    points = loft(keys, 40, 49, axis=UP)
    x, y, z = points.transpose(2, 0, 1)
    y -= 0.02 * bump(abs(x), z, (0.085, 1.345), (0.07, 0.06)) * (y < 0)
    return points


def _paint_chest(outfit: Outfit, c: Canvas) -> None:
    c.coat(outfit.tunic)
    c.carve(np.sin(c.u * 110 + 2 * np.sin(c.z * 25)) ** 2 * below(c.z, 1.17, 0.2), 0.004, 0.12)
    front = below(c.y, 0.02, 0.01)
    neckline = abs(c.x) - np.minimum((c.z - 1.2) * 0.36, 0.085)
    lapel = below(abs(c.x - (c.z - 1.2) * 0.36 - 0.018), 0.018) * below(c.z, 1.25)
    armhole = np.hypot(abs(c.x) - 0.215, (c.z - 1.41) * 0.5)
    edging = np.maximum(np.maximum(below(neckline, 0.036), lapel) * front, below(armhole, 0.075))
    c.coat(outfit.trim, np.maximum(edging, below(-c.z, -1.485)), lift=0.003)
    c.coat(GOLD, below(abs(neckline - 0.036), 0.003) * front, rough=0.35, metal=1)
    bare = np.maximum(below(neckline, 0) * front, below(armhole, 0.055))
    c.coat(SKIN, bare, rough=0.55, lift=-0.005)
    breastbone = bump(c.x, c.z, (0, 1.34), (0.009, 0.08))
    collarbone = bump(abs(c.x), c.z - abs(c.x) * 0.2, (0.04, 1.445), (0.05, 0.008))
    c.carve((breastbone + collarbone) * bare, 0.005, 0.15)
    ring = np.hypot(c.x, c.z - 1.31)
    sun = below(abs(ring - 0.06), 0.006) + below(
        ring, 0.03 + 0.01 * np.cos(8 * np.arctan2(c.x, c.z - 1.31))
    )
    c.coat(outfit.trim, sun * (1 - front), lift=0.001)


def _paint_skirt(outfit: Outfit, c: Canvas) -> None:
    c.coat(outfit.tunic)
    c.carve(np.sin(c.u * 50) ** 2, 0.004, 0.1)
    edge = np.minimum(c.v * 0.22, np.minimum(c.u, 1 - c.u) * 0.5)
    c.coat(outfit.trim, below(edge, 0.026), lift=0.002)
    c.coat(GOLD, below(abs(edge - 0.028), 0.003), rough=0.35, metal=1)


def _paint_trousers(c: Canvas) -> None:
    c.coat((150, 150, 150), rough=0.75)
    c.element = TROUSERS_ELEMENT
    creases = np.sin(c.u * 12 * np.pi + 2.5 * np.sin(c.v * 7 + c.u * 4 * np.pi)) ** 4
    c.carve(creases * (1.1 - c.v), 0.006, 0.2)


def _paint_skin(c: Canvas) -> None:
    c.coat(SKIN, rough=0.55)


def _paint_arm(c: Canvas) -> None:
    _paint_skin(c)
    along = (c.points - rig.SHOULDER) @ rig.ALONG_ARM
    deltoid = along - 0.085 - 0.05 * np.sin(c.u * 2 * np.pi)
    c.carve(np.exp(-((deltoid / 0.012) ** 2)), 0.003, 0.07)


def _paint_wraps(outfit: Outfit, c: Canvas) -> None:
    c.coat(outfit.wraps, rough=0.9)
    c.carve(((c.v * 9 + c.u) % 1) ** 3, 0.003, 0.35)
    lacing = abs((c.v * 3 + abs(c.u - 0.5) * 2) % 1 - 0.5)
    c.coat(outfit.trim, below(lacing, 0.06, 0.02), lift=0.002)
    c.coat(GOLD, below(0.5 - abs(c.v - 0.5), 0.1, 0.01), rough=0.3, metal=1, lift=0.002)


def _paint_leather(c: Canvas) -> None:
    c.coat(LEATHER, rough=0.5)
    c.coat((214, 200, 172), below(c.z, 0.016), lift=0.002)


def _paint_belt(c: Canvas) -> None:
    c.coat(RED)
    c.carve(np.sin(c.v * 11 + np.sin(c.u * 4 * np.pi)) ** 4, 0.004, 0.35)


def _paint_buckle(c: Canvas) -> None:
    c.coat(GOLD, rough=0.3, metal=1)
    rays = np.sin(c.u * 8 * np.pi) ** 2 * below(abs(c.v - 0.68), 0.12, 0.05)
    c.carve(rays, 0.002, 0.4)


def _paint_marker(c: Canvas) -> None:
    """A red band with a white L."""
    c.coat(RED)
    c.override = True
    across, up = (c.u - 0.5) * 0.4, (c.v - 0.5) * 0.07
    stem = below(abs(across + 0.009), 0.004) * below(abs(up), 0.019)
    foot = below(abs(across), 0.013) * below(abs(up + 0.015), 0.004)
    c.coat((250, 245, 235), np.maximum(stem, foot), lift=0.001)


def _arm(*keys: tuple[float, float, float], rows: int = 24) -> Array:
    return loft([(*on_arm(along), a, b) for along, a, b in keys], rows, axis=rig.ALONG_ARM)


def _arms(outfit: Outfit) -> list[Part]:
    upper = ["LeftShoulder", "LeftArm", "LeftArmRoll", "LeftForeArm_helper"]
    lower = ["LeftForeArm_helper", "LeftForeArmRoll", "LeftHand"]
    muscles = _arm(
        (-0.07, 0, 0),
        (-0.045, 0.052, 0.052),
        (0.025, 0.077, 0.074),
        (0.11, 0.06, 0.061),
        (0.19, 0.058, 0.065),
        (ELBOW - 0.01, 0.043, 0.045),
        (ELBOW + 0.06, 0.05, 0.052),
        (ELBOW + 0.13, 0.04, 0.042),
        rows=36,
    )
    bracer = _arm(
        (0.36, 0.047, 0.049),
        (0.365, 0.055, 0.057),
        (0.42, 0.051, 0.053),
        (0.49, 0.037, 0.041),
        (WRIST, 0.033, 0.039),
        (WRIST + 0.004, 0.02, 0.025),
    )
    palm = _arm(
        (WRIST - 0.01, 0.022, 0.028),
        (WRIST + 0.035, 0.023, 0.042),
        (KNUCKLES - 0.015, 0.019, 0.047),
        (KNUCKLES + 0.006, 0.014, 0.045),
        (KNUCKLES + 0.012, 0, 0.03),
        rows=12,
    )
    band = _arm(
        (0.205, 0.052, 0.058),
        (0.2, 0.061, 0.068),
        (0.17, 0.063, 0.069),
        (0.14, 0.063, 0.067),
        (0.135, 0.054, 0.058),
        rows=13,
    )[:, ::-1]
    parts = [
        Part(muscles, upper, (4, 6, 2, 2), _paint_arm, paired=True),
        Part(bracer, lower, (6, 6, 2, 2), partial(_paint_wraps, outfit), paired=True),
        Part(palm, lower[1:], (4, 5, 1, 1), _paint_leather, paired=True),
        Part(band, upper[1:3], (5, 4, 3, 1), _paint_marker),
    ]
    for name, joints in rig.finger_joints().items():
        radius = 0.0145 if name == "Thumb" else 0.0115
        path = [joints[0] - rig.ALONG_ARM * 0.012, *joints[1:]]
        keys = [
            (*p, radius * k, radius * k) for p, k in zip(path, (1.1, 1, 0.92, 0.8), strict=True)
        ]
        tip = joints[3] + (joints[3] - joints[2]) * 0.3
        bones = ["LeftHand", *(f"LeftHand{name}{n}" for n in (1, 2, 3))]
        finger = loft([*keys, (*tip, 0, 0)], 13, 11)
        parts.append(Part(finger, bones, (5, 5, 1, 1), _paint_skin, paired=True))
    return parts


def _legs(outfit: Outfit) -> list[Part]:
    trousers = [
        (0.162, -0.005, 0.385, 0.045, 0.048),
        (0.161, -0.008, 0.41, 0.078, 0.082),
        (0.152, -0.016, 0.5, 0.1, 0.104),
        (0.128, -0.012, 0.66, 0.106, 0.112),
        (0.096, 0.0, 0.83, 0.1, 0.112),
        (0.066, 0.005, 0.95, 0.092, 0.104),
        (0.045, 0.005, 1.04, 0.082, 0.085),
    ]
    shin = [
        (0.19, 0.015, 0.085, 0.03, 0.035),
        (0.189, 0.015, 0.09, 0.044, 0.05),
        (0.183, 0.012, 0.17, 0.043, 0.047),
        (0.172, 0.012, 0.3, 0.06, 0.064),
        (0.164, 0.0, 0.39, 0.06, 0.063),
        (0.163, 0.0, 0.405, 0.045, 0.05),
    ]
    shoe = [
        (0.178, 0.078, 0.035, 0, 0),
        (0.181, 0.064, 0.042, 0.036, 0.055),
        (0.191, 0.005, 0.05, 0.047, 0.072),
        (0.205, -0.065, 0.032, 0.052, 0.05),
        (0.22, -0.135, 0.022, 0.052, 0.034),
        (0.228, -0.18, 0.021, 0.032, 0.024),
        (0.23, -0.195, 0.022, 0, 0),
    ]
    foot = loft(shoe, front=UP, axis=(0.2, -1, 0))
    foot[..., 2] = np.maximum(foot[..., 2], 0)
    bones = ["Hips", "LeftUpLeg", "LeftLeg", "LeftFoot", "LeftToeBase"]
    wraps = partial(_paint_wraps, outfit)
    return [
        Part(
            loft(trousers, 32, 33, axis=UP), bones[:3], (0, 0, 4, 4), _paint_trousers, paired=True
        ),
        Part(loft(shin, axis=UP), bones[2:4], (4, 2, 2, 2), wraps, paired=True),
        Part(foot, bones[3:], (6, 2, 2, 2), _paint_leather, paired=True),
    ]


def _waist(outfit: Outfit) -> list[Part]:
    belt = [
        (0, 0.003, z, 0.156 - inset, 0.118 - inset)
        for z, inset in ((0.99, 0.02), (1.0, -0.004), (1.045, 0), (1.09, 0.006), (1.1, 0.025))
    ]
    buckle = [
        (0, -0.11 - out, 1.045, r, r)
        for out, r in ((0, 0.044), (0.018, 0.044), (0.022, 0.03), (0.03, 0))
    ]
    flare = [
        (0, 0.003, 0.79, 0.226, 0.146),
        (0, 0.003, 0.91, 0.194, 0.133),
        (0, 0.003, 1.02, 0.146, 0.11),
    ]
    skirt = loft(flare, 10, 49, axis=UP)[:, 26:]
    medal = loft(buckle, 12, front=UP, axis=rig.FRONT)
    return [
        Part(loft(belt, 13, 33, axis=UP), ["Hips", "Spine"], (4, 1, 4, 1), _paint_belt),
        Part(medal, ["Hips"], (6, 5, 1, 1), _paint_buckle),
        Part(
            skirt, ["Hips", "LeftUpLeg"], (4, 0, 4, 1), partial(_paint_skirt, outfit), paired=True
        ),
    ]


def sash() -> Array:
    return ribbon(
        [
            (0, -0.165, 0.54, 0.062, 0),
            (0, -0.152, 0.8, 0.058, 0.006),
            (0, -0.118, 1.02, 0.045, 0.004),
        ]
    )


def paint_cloth(c: Canvas) -> None:
    """The banner on the sash and the cape, laid out on a unit square."""
    c.coat(RED)
    edge = np.minimum(0.5 - abs(c.u - 0.5), c.v * 3)
    diamonds = abs(c.u - 0.5) + abs((c.v * 6) % 1 - 0.5) * 0.6
    motif = below(abs(diamonds - 0.17), 0.03, 0.015) * below(abs(c.v - 1 / 3), 1 / 6)
    c.coat(GOLD, below(abs(edge - 0.09), 0.03, 0.015) + motif, rough=0.45, metal=0.6, lift=0.001)


def parts(outfit: Outfit) -> list[Part]:
    """Slot 0 is the body's own material, and slot 1 the cloth."""
    trunk = ["Hips", "Spine", "Spine1", "Spine2", "Spine3", "Neck", "LeftShoulder", "RightShoulder"]
    cloth = [Part(sash(), [f"C_Sash_Joint{n}" for n in range(4)], WHOLE, slot=1, sheet=True)]
    if outfit.cape:
        keys = [
            (0, 0.34, 0.55, 0.34, -0.12),
            (0, 0.23, 1.0, 0.27, -0.08),
            (0, 0.15, 1.36, 0.2, -0.05),
            (0, 0.085, 1.5, 0.12, -0.04),
        ]
        bones = [f"C_Cape_Joint{n}" for n in range(4)]
        cloth.append(Part(ribbon(keys, 5, 0.025)[:, ::-1], bones, WHOLE, slot=1, sheet=True))
    chest = Part(_chest(), trunk, (0, 4, 4, 4), partial(_paint_chest, outfit))
    return [chest, *_arms(outfit), *_legs(outfit), *_waist(outfit), *cloth]
