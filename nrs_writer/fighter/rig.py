"""The fighter's bones, and skin weights from the distance to them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..geometry import Array, Skeleton, unit

FRONT = np.array([0.0, -1, 0])
SHOULDER = np.array([0.195, 0.012, 1.425])
ALONG_ARM = unit(np.array([0.62, 0, -0.78]))
BACK_OF_HAND = np.array([-ALONG_ARM[2], 0, ALONG_ARM[0]])
ELBOW, WRIST, KNUCKLES = 0.29, 0.545, 0.64

# Name, offset toward the thumb's side, length.
FINGERS = (
    ("Index", 0.033, 0.085),
    ("Middle", 0.011, 0.094),
    ("Ring", -0.011, 0.087),
    ("Pinky", -0.032, 0.07),
)


class Bone(NamedTuple):
    name: str
    parent: str | None
    head: Array
    tail: Array


def on_arm(along: float, forward: float = 0, up: float = 0) -> Array:
    """A point of the left arm, `along` metres from the shoulder."""
    bend = max(along - ELBOW, 0) * 0.16
    point: Array = SHOULDER + ALONG_ARM * along + FRONT * (forward + bend) + BACK_OF_HAND * up
    return point


def finger_joints() -> dict[str, list[Array]]:
    """Three joints and the tip of each left finger."""
    curl = ((0, 0), (0.42, -0.005), (0.74, -0.017), (0.98, -0.034))
    joints = {
        name: [on_arm(KNUCKLES + length * t, side * (1 + 0.35 * t), drop) for t, drop in curl]
        for name, side, length in FINGERS
    }
    thumb = (
        (0.02, 0.018, -0.006),
        (0.05, 0.05, -0.016),
        (0.08, 0.066, -0.026),
        (0.11, 0.07, -0.03),
    )
    return {**joints, "Thumb": [on_arm(WRIST + along, side, up) for along, side, up in thumb]}


def _chain(parent: str | None, names: Sequence[str], points: Sequence[ArrayLike]) -> list[Bone]:
    joints = np.array(points, float)
    return list(map(Bone, names, [parent, *names], joints, joints[1:]))


def _left_side() -> Iterator[Bone]:
    arm = [np.array([0.04, 0.01, 1.44]), *map(on_arm, (0, ELBOW, WRIST, KNUCKLES))]
    yield from _chain("Spine3", ["LeftShoulder", "LeftArm", "LeftForeArm", "LeftHand"], arm)
    middle = (ELBOW + WRIST) / 2
    yield Bone("LeftArmRoll", "LeftArm", on_arm(ELBOW / 2), on_arm(ELBOW))
    yield Bone("LeftForeArm_helper", "LeftForeArm", on_arm(ELBOW), on_arm(middle))
    yield Bone("LeftForeArmRoll", "LeftForeArm", on_arm(middle), on_arm(WRIST))
    for finger, joints in finger_joints().items():
        yield from _chain("LeftHand", [f"LeftHand{finger}{n}" for n in (1, 2, 3)], joints)
    leg = [(0.09, 0, 0.94), (0.15, -0.02, 0.52), (0.19, 0.015, 0.09)]
    foot = [(0.215, -0.1, 0.03), (0.23, -0.18, 0.03)]
    yield from _chain("Hips", ["LeftUpLeg", "LeftLeg", "LeftFoot", "LeftToeBase"], leg + foot)


def other_side(name: str) -> str:
    return name.replace("Left", "Right")


def _bones() -> Iterator[Bone]:
    yield from _chain(None, ["Reference"], [(0, 0, 0), (0, 0, 0.1)])
    yield from _chain("Reference", ["CenterOfMass"], [(0, 0, 0.97), (0, 0, 1.07)])
    trunk = ["Hips", "Spine", "Spine1", "Spine2", "Spine3", "Neck", "Neck1", "Head"]
    heights = (0.97, 1.06, 1.15, 1.25, 1.36, 1.48, 1.53, 1.585, 1.8)
    yield from _chain("CenterOfMass", trunk, [(0, 0.01, z) for z in heights])
    yield from _chain("Head", ["Jaw"], [(0, -0.02, 1.6), (0, -0.09, 1.555)])
    flip = np.array([-1, 1, 1])
    for bone in _left_side():
        yield bone
        parent = other_side(bone.parent or "")
        yield Bone(other_side(bone.name), parent, bone.head * flip, bone.tail * flip)
    sash = [(0, -0.125 - 0.012 * n, 1.02 - 0.12 * n) for n in range(5)]
    yield from _chain("Hips", [f"C_Sash_Joint{n}" for n in range(4)], sash)
    cape = [(0, 0.11 + 0.06 * n, 1.46 - 0.22 * n) for n in range(5)]
    yield from _chain("Spine3", [f"C_Cape_Joint{n}" for n in range(4)], cape)
    yield from _chain("Head", ["C_Hair_Joint0"], [(0, 0.1, 1.74), (0, 0.2, 1.55)])


BONES = {bone.name: bone for bone in _bones()}


def skeleton(used: Sequence[str]) -> Skeleton:
    """The bones in `used` and their ancestors, each with X along its length."""
    needed = set(used)
    for bone in reversed(BONES.values()):
        if bone.name in needed and bone.parent:
            needed.add(bone.parent)
    bones = [bone for bone in BONES.values() if bone.name in needed]
    result = Skeleton.of(*((bone.name, bone.parent, bone.head) for bone in bones))
    x = unit(np.array([bone.tail - bone.head for bone in bones]))
    z = unit(np.cross(x, FRONT))
    result.matrices[:, :3, :3] = np.stack([x, np.cross(z, x), z], 2)
    return result


def weights(points: Array, names: Sequence[str]) -> tuple[Array, Array]:
    """For each point, up to four places in `names` and their weights."""
    heads = np.array([BONES[name].head for name in names])
    spans = np.array([BONES[name].tail for name in names]) - heads
    offsets = points[:, None] - heads
    along = np.clip((offsets * spans).sum(2) / (spans * spans).sum(1), 0, 1)
    pull = (np.linalg.norm(offsets - along[..., None] * spans, axis=2) + 1e-3) ** -8
    nearest = np.argsort(-pull, 1)[:, :4]
    pull = np.take_along_axis(pull, nearest, 1)
    return nearest, pull / pull.sum(1, keepdims=True)
