"""Encoders from 8-bit RGBA pictures (top row first) to every pixel format with a known layout."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Pixels = NDArray[np.uint8]
_Array = NDArray[Any]


def rgba(picture: ArrayLike) -> Pixels:
    """A grey, RGB or RGBA picture as RGBA."""
    pixels = np.asarray(picture, np.uint8)
    if pixels.ndim == 2:
        pixels = np.dstack([pixels] * 3)
    if pixels.shape[2] == 3:
        pixels = np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)])
    return pixels


def gradient(width: int = 16, height: int | None = None, alpha: int = 255) -> Pixels:
    """A test picture with no symmetry: red grows to the right and green downward."""
    y, x = np.mgrid[: height or width, :width]
    red, green = 16 + x * 224 // width, 16 + y * 112 // (height or width)
    return rgba(np.dstack([red, green, np.full_like(x, 96), np.full_like(x, alpha)]))


def halved(pixels: Pixels) -> Pixels:
    """The next mip."""
    mean = pixels.astype(np.float32)
    for _ in range(2):
        if (even := len(mean) // 2 * 2) > 0:
            mean = (mean[0:even:2] + mean[1:even:2]) / 2
        mean = mean.swapaxes(0, 1)
    return rgba(np.rint(mean))


def _blocks(pixels: Pixels) -> _Array:
    """(blocks, 16 pixels, 4 channels)."""
    height, width = pixels.shape[:2]
    padded = np.pad(pixels, ((0, -height % 4), (0, -width % 4), (0, 0)), "edge")
    tiles = padded.reshape(-(-height // 4), 4, -(-width // 4), 4, 4).swapaxes(1, 2)
    return tiles.reshape(-1, 16, 4).astype(np.float32)


def _ends(blocks: _Array) -> tuple[_Array, _Array]:
    """Two pixels of each block that lie far apart."""
    rows = np.arange(len(blocks))

    def farthest(point: _Array) -> _Array:
        offsets = blocks - point[:, None]
        found: _Array = blocks[rows, np.einsum("bpc,bpc->bp", offsets, offsets).argmax(1)]
        return found

    first = farthest(blocks.mean(1))
    return first, farthest(first)


def _steps(blocks: _Array, first: _Array, second: _Array, top: int) -> _Array:
    """Each pixel's place between the two ends, from 0 to `top`."""
    axis = (second - first).astype(np.float32)
    along = np.einsum("bpc,bc->bp", blocks - first[:, None].astype(np.float32), axis)
    length = np.maximum((axis * axis).sum(1), 1e-6)[:, None]
    steps: _Array = np.clip(np.rint(along / length * top), 0, top).astype(np.int64)
    return steps


def _bits(fields: Sequence[tuple[ArrayLike, int]], count: int) -> _Array:
    """Pack (values, bit width) fields, lowest bits first, into the u64 words of each block."""
    words = np.zeros((count, sum(width for _, width in fields) // 64), "<u8")
    position = 0
    for given, width in fields:
        values = np.asarray(given).astype(np.uint64)
        word, shift = divmod(position, 64)
        words[:, word] |= values << np.uint64(shift)
        if shift + width > 64:
            words[:, word + 1] |= values >> np.uint64(64 - shift)
        position += width
    return words


def _colour_block(blocks: _Array) -> _Array:
    colours, top = blocks[..., :3], np.array([31, 63, 31])
    a, b = (np.rint(end * top / 255).astype(np.int64) for end in _ends(colours))
    to_565 = np.array([1 << 11, 1 << 5, 1])
    # The larger end comes first, which selects four opaque colours.
    swap = (a @ to_565 < b @ to_565)[:, None]
    a, b = np.where(swap, b, a), np.where(swap, a, b)
    codes = np.array([0, 2, 3, 1])[_steps(colours, a * 255 / top, b * 255 / top, 3)]
    return _bits([(a @ to_565, 16), (b @ to_565, 16), *((c, 2) for c in codes.T)], len(blocks))


def _channel_block(blocks: _Array, channel: int) -> _Array:
    values = blocks[..., channel : channel + 1]
    high, low = values.max(1), values.min(1)
    codes = np.array([0, 2, 3, 4, 5, 6, 7, 1])[_steps(values, high, low, 7)]
    return _bits([(high[:, 0], 8), (low[:, 0], 8), *((c, 3) for c in codes.T)], len(blocks))


def _bc2(blocks: _Array) -> _Array:
    alpha = _bits([(a, 4) for a in np.rint(blocks[..., 3] / 17).T], len(blocks))
    return np.hstack([alpha, _colour_block(blocks)])


def _anchored(
    steps: _Array, a: _Array, b: _Array
) -> tuple[_Array, _Array, list[tuple[ArrayLike, int]]]:
    """Swap the ends where needed, since the first pixel's index has no top bit."""
    swap = steps[:, :1] > 7
    steps = np.where(swap, 15 - steps, steps)
    indices: list[tuple[ArrayLike, int]] = [(s, 4 if i else 3) for i, s in enumerate(steps.T)]
    return np.where(swap, b, a), np.where(swap, a, b), indices


def _bc7(blocks: _Array) -> _Array:
    """Mode 6: two RGBA ends, whose channels share their lowest bit, and 16 steps."""

    def quantised(end: _Array) -> _Array:
        whole = end.astype(np.int64)
        # Alpha decides the shared bit, so that 0 and 255 stay exact.
        return (whole & ~1) | (whole[:, 3:] & 1)

    a, b = map(quantised, _ends(blocks))
    a, b, indices = _anchored(_steps(blocks, a, b, 15), a, b)
    ends = [(end[:, channel] >> 1, 7) for channel in range(4) for end in (a, b)]
    return _bits([(1 << 6, 7), *ends, (a[:, 0] & 1, 1), (b[:, 0] & 1, 1), *indices], len(blocks))


def _bc6h(blocks: _Array) -> _Array:
    """Mode 11: two 10-bit ends on the scale of a half float's bits. 255 becomes 1.0."""
    halves = (blocks[..., :3] / 255).astype(np.float16).view(np.uint16).astype(np.float32)
    a, b = (end // 31 for end in _ends(halves))
    a, b, indices = _anchored(_steps(halves, a * 31 + 15, b * 31 + 15, 15), a, b)
    ends = [(end[:, channel], 10) for end in (a, b) for channel in range(3)]
    return _bits([(3, 5), *ends, *indices], len(blocks))


class Format(NamedTuple):
    number: int
    side: int
    """Pixels along one side of a unit: 4 for a block."""
    unit_size: int
    encode: Callable[[_Array], _Array]


FORMATS = {
    "RGBA8": Format(2, 1, 4, lambda p: p),
    "BGRA8": Format(2, 1, 4, lambda p: p[..., [2, 1, 0, 3]]),
    "G8": Format(3, 1, 1, lambda p: p[..., 0]),
    "G16": Format(4, 1, 2, lambda p: p[..., [0, 0]]),
    "V8U8": Format(28, 1, 2, lambda p: p[..., :2] ^ np.uint8(128)),
    "BC1": Format(5, 4, 8, _colour_block),
    "BC2": Format(6, 4, 16, _bc2),
    "BC3": Format(7, 4, 16, lambda b: np.hstack([_channel_block(b, 3), _colour_block(b)])),
    "BC4": Format(42, 4, 8, lambda b: _channel_block(b, 0)),
    "BC5": Format(27, 4, 16, lambda b: np.hstack([_channel_block(b, 0), _channel_block(b, 1)])),
    "BC6H": Format(21, 4, 16, _bc6h),
    "BC7": Format(22, 4, 16, _bc7),
}


def encode_pixels(picture: ArrayLike, pixel_format: str) -> bytes:
    """One mip's bytes. One-channel formats take red."""
    layout, pixels = FORMATS[pixel_format], rgba(picture)
    return layout.encode(_blocks(pixels) if layout.side == 4 else pixels).tobytes()


def mip_size(width: int, height: int, pixel_format: str) -> int:
    layout = FORMATS[pixel_format]
    return -(-width // layout.side) * -(-height // layout.side) * layout.unit_size
