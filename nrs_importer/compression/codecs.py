"""One packed block to its raw bytes."""

from __future__ import annotations

import zlib
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from .. import limits
from ..errors import BlockError, SetupError
from . import oodle, oodle_library

Bytes = bytes | bytearray | memoryview


class Method(Enum):
    STORED = "stored"
    ZLIB = "zlib"
    LZO = "LZO"
    OODLE = "Oodle"
    ZLIB_OR_OODLE = "zlib or Oodle"  # For files that do not state their method.


class Codec(NamedTuple):
    method: Method
    equal_sizes_mean_stored: bool = True
    oodle_library: Path | None = None

    def method_of(self, packed: Bytes, packed_size: int, raw_size: int) -> Method:
        if self.equal_sizes_mean_stored and packed_size == raw_size:
            return Method.STORED
        if self.method is Method.ZLIB_OR_OODLE:
            return Method.ZLIB if packed[0] & 0x0F == 8 else Method.OODLE
        return self.method

    def name_of(self, start: bytes, packed_size: int, raw_size: int) -> str:
        """The codec of the block that begins with `start`."""
        method = self.method_of(start, packed_size, raw_size)
        return oodle.codec_name(start) if method is Method.OODLE else method.value

    def decode(self, packed: bytes, raw_size: int) -> Bytes:
        method = self.method_of(packed, len(packed), raw_size)
        raw: Bytes = packed
        if method is Method.OODLE:
            raw = self._decode_oodle(packed, raw_size)
        elif method is Method.ZLIB:
            raw = _decode_zlib(packed, raw_size)
        elif method is Method.LZO:
            raw = _decode_lzo(packed, raw_size)
        if len(raw) != raw_size:
            found = "more" if len(raw) > raw_size else f"{len(raw):,}"
            raise BlockError(f"a {method.value} block of {raw_size:,} bytes unpacks to {found}")
        return raw

    def _decode_oodle(self, packed: bytes, raw_size: int) -> Bytes:
        try:
            return oodle.unpack(packed, raw_size)
        except BlockError as error:
            if self.oodle_library is None:
                raise
            raw = bytearray(raw_size)
            if not oodle_library.decode(self.oodle_library, packed, raw):
                raise BlockError(f"{error.cause}; the game's library refuses it too") from error
            return raw


def _decode_zlib(packed: bytes, raw_size: int) -> bytes:
    decoder = zlib.decompressobj()
    try:
        raw = decoder.decompress(packed, raw_size + 1)
    except zlib.error as error:
        raise BlockError(f"a zlib block does not unpack ({error})") from error
    if len(raw) == raw_size and not decoder.eof:
        raise BlockError("a zlib block ends before its checksum")
    return raw


def _decode_lzo(packed: bytes, raw_size: int) -> bytes:
    try:
        import lzallright
    except ImportError as error:
        raise SetupError(
            "this package is packed with LZO, and the LZO decoder (lzallright) is not available "
            "on this system. Packages that use other codecs still open"
        ) from error
    limits.LZO_BLOCK_BYTES.check(len(packed))
    try:
        return lzallright.LZOCompressor.decompress(packed, raw_size)
    except lzallright.LZOError as error:
        raise BlockError(f"an LZO block does not unpack ({error.args[0]})") from error
