"""Pictures that pack as a fighter's maps do: islands of material, with detail at every scale."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nrs_writer.pixels import Pixels, rgba

_ISLANDS = 48


def material_maps(side: int) -> dict[str, Pixels]:
    """A colour map, one with a soft alpha, a normal map, and roughness, metal and occlusion."""
    random = np.random.default_rng(1)
    island = _islands(random, side)
    used = (island % 6 > 0)[..., None]  # An atlas has flat gaps between its parts.
    grain = random.uniform(0.2, 1, _ISLANDS).astype(np.float32)[island]
    relief, dirt = _fractal(random, side) * grain, _fractal(random, side)
    y, x = np.ogrid[:side, :side]
    relief += 0.12 * np.sin(x * 0.9) * np.sin(y * 0.7) * (island % 4 == 1)  # Woven cloth.

    tint = random.uniform(40, 200, (_ISLANDS, 1)) * random.uniform(0.6, 1.2, (_ISLANDS, 3))
    color = tint[island] * (1 + 0.3 * relief[..., None]) + dirt[..., None] * [12, 8, 3]
    down, across = np.gradient(relief * 2.5)
    normal = np.dstack([-across, down, np.ones_like(relief)])
    normal = 127.5 + 127.5 * normal / np.linalg.norm(normal, axis=2, keepdims=True)
    rough = random.uniform(70, 200, _ISLANDS)[island] + 30 * dirt
    rma = np.dstack([rough, 255 * (island % 5 == 2), 235 + 40 * relief])
    maps = {
        "Color": np.where(used, color, 60),
        "Hair": np.dstack([color[::-1], 128 + 400 * dirt]),
        "Normal": np.where(used, normal, [128, 128, 255]),
        "RMA": np.where(used, rma, 0),
    }
    return {name: rgba(np.rint(values.clip(0, 255))) for name, values in maps.items()}


def _islands(random: np.random.Generator, side: int) -> NDArray[np.intp]:
    coarse, fine = (_smooth_noise(random, cells, side) for cells in (5, 7))
    return np.asarray((np.floor(coarse * 1.5) * 7 + np.floor(fine)) % _ISLANDS, np.intp)


def _fractal(random: np.random.Generator, side: int) -> NDArray[Any]:
    """Octaves down to single pixels, each a little weaker, as in photographs of surfaces."""
    octaves = range(3, side.bit_length())
    layers = (0.5 * 0.75 ** (n - 3) * _smooth_noise(random, 1 << n, side) for n in octaves)
    return sum(layers, np.zeros((side, side), np.float32))


def _smooth_noise(random: np.random.Generator, cells: int, side: int) -> NDArray[Any]:
    noise = Image.fromarray(random.standard_normal((cells, cells), np.float32))
    return np.asarray(noise.resize((side, side), Image.Resampling.BICUBIC))
