"""The pixel formats whose layout is known."""

from __future__ import annotations

from typing import NamedTuple


class PixelFormat(NamedTuple):
    name: str
    block_side: int
    block_bytes: int
    dxgi: int  # Its number in a DDS file's DX10 header.
    dxgi_srgb: int | None = None
    blender_reads_dds: bool = True
    holds_data: bool = False  # Never colour, whatever the texture says.

    def size_of(self, width: int, height: int) -> int:
        return -(-width // self.block_side) * -(-height // self.block_side) * self.block_bytes


BC1 = PixelFormat("BC1", 4, 8, 71, 72)
BC2 = PixelFormat("BC2", 4, 16, 74, 75)
BC3 = PixelFormat("BC3", 4, 16, 77, 78)
BC4 = PixelFormat("BC4", 4, 8, 80)
BC5 = PixelFormat("BC5", 4, 16, 83, holds_data=True)
BC6H = PixelFormat("BC6H", 4, 16, 95)
BC7 = PixelFormat("BC7", 4, 16, 98, 99)
RGBA8 = PixelFormat("RGBA8", 1, 4, 28, 29)
BGRA8 = PixelFormat("BGRA8", 1, 4, 87, 91)
G8 = PixelFormat("G8", 1, 1, 61, blender_reads_dds=False)
G16 = PixelFormat("G16", 1, 2, 56, blender_reads_dds=False, holds_data=True)
V8U8 = PixelFormat("V8U8", 1, 2, 51, blender_reads_dds=False, holds_data=True)
JPEG = PixelFormat("JPEG", 1, 0, 0, blender_reads_dds=False)
