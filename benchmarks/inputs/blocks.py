"""Oodle blocks of 128 KiB. Only Oodle itself writes LZNA, so those cannot be made here."""

from __future__ import annotations

from functools import cache
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from decoder import native
from nrs_writer import Packed, encode_pixels, pack
from nrs_writer.segments import BLOCK_SIZE

from .pictures import material_maps

REAL = Path(__file__).resolve().parents[3] / "shared" / "real"


class Blocks(NamedTuple):
    codec: str
    streams: list[bytes]

    def payload(self, size: int, first: int = 0) -> Packed:
        """The blocks in turn, from number `first`. What does not fill a block is Kraken."""
        count, rest = divmod(size, BLOCK_SIZE)
        first %= len(self.streams)
        whole = islice(cycle(self.streams), first, first + count)
        ending = _start_of(self.streams[first], rest).blocks
        return Packed([*((stream, BLOCK_SIZE) for stream in whole), *ending])


@cache
def game_blocks() -> Blocks:
    """LZNA, as MK11 ships, where the real blocks are at hand."""
    real = [path.read_bytes() for path in sorted(REAL.glob("oodle/*-128k.lzna"))]
    return Blocks("LZNA", real) if real else kraken_blocks()


@cache
def kraken_blocks() -> Blocks:
    raw = b"".join(encode_pixels(picture, "BC7") for picture in material_maps(512).values())
    return Blocks("Kraken", [stream for stream, _ in pack(raw, "kraken").blocks])


@cache
def _start_of(stream: bytes, size: int) -> Packed:
    return pack(native.decompress(stream, BLOCK_SIZE)[:size], "kraken")
