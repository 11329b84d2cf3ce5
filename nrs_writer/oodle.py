"""Oodle streams from ooz's encoders. There is none for LZNA or BitKnit."""

from __future__ import annotations

from decoder import native

CODECS = tuple(native.CODECS)


def compress(raw: bytes, codec: str = "kraken") -> bytes:
    """One whole stream. Bytes that do not shrink come back stored, a little longer."""
    return native.compress(bytes(raw), codec)
