"""Segments: a header, a block list and blocks that each unpack alone."""

import struct
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import lzallright

from .fields import MAGIC, Faults, Fields

BLOCK_SIZE = 0x20000
OODLE_CODECS = ("kraken", "mermaid", "selkie", "leviathan")


@dataclass(frozen=True)
class Packed:
    """Ready-made blocks, each (packed bytes, raw size), written as they are.

    Fields for `faults`: magic, block_size, packed_total, raw_total.
    """

    blocks: Sequence[tuple[bytes, int]]
    block_size: int = BLOCK_SIZE
    faults: Faults = field(default_factory=dict)

    def __len__(self) -> int:
        return sum(size for _, size in self.blocks)

    def segment(self) -> bytes:
        out = Fields(self.faults)
        out.put("I", magic=MAGIC, padding=0)
        out.put(
            "Q",
            block_size=self.block_size,
            packed_total=sum(len(data) for data, _ in self.blocks),
            raw_total=len(self),
        )
        sizes = [struct.pack("<QQ", len(data), size) for data, size in self.blocks]
        return b"".join([out.done(), *sizes, *(data for data, _ in self.blocks)])


@dataclass(frozen=True)
class Lazy:
    """A payload of `size` raw bytes that is made only while its file is being written."""

    size: int
    make: Callable[[], bytes | Packed]

    def __len__(self) -> int:
        return self.size


Payload = bytes | Packed | Lazy


def compress(raw: bytes, method: str) -> bytes:
    """One block as a whole stream of `method`."""
    if method in ("none", "stored"):
        return raw
    if method == "zlib":
        return zlib.compress(raw, 1)
    if method == "lzo":
        return bytes(lzallright.LZOCompressor().compress(raw))
    if method in OODLE_CODECS:
        # The encoder is compiled on first use, which most packages never need.
        from . import oodle

        return oodle.compress(raw, method)
    raise ValueError(f"unknown compression {method!r}")


def pack(
    raw: bytes, method: str, block_size: int = BLOCK_SIZE, equal_is_stored: bool = True
) -> Packed:
    """Cut `raw` into blocks and compress each."""
    blocks = []
    for start in range(0, len(raw), block_size):
        plain = raw[start : start + block_size]
        stream = compress(plain, method)
        # Except in MKX, a reader takes a stream of the raw size for the raw bytes.
        ambiguous = equal_is_stored and len(stream) == len(plain)
        blocks.append((plain if ambiguous else stream, len(plain)))
    return Packed(blocks, block_size)
