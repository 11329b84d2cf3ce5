"""Injustice 2. The layouts of its meshes, skeletons and materials are not public."""

from __future__ import annotations

import re
from struct import Struct

from ..assets.texture import Texture
from ..compression.codecs import Codec, Method
from ..package.cursor import Cursor
from ..package.export import Export
from ..package.package import Package
from ..package.payloads import InCompanion, InPackage, Payload
from ..package.schema import Schema, arrays_of
from ..package.tables import ExportRow, Header, ImportRow
from ..settings import Settings
from . import bulk, headers, textures
from .game import Game

_VERSION = 732
_START = Struct("<4xHHI4xII8x")
_AFTER_TABLES = Struct("<20xIII")
_IMPORT = Struct("<8xI4xiII")
_EXPORT = Struct("<i4xiII16x16sIQI")
_METHODS = {0: Method.STORED, 1: Method.ZLIB, 2: Method.LZO, 4: Method.OODLE}
_MESH_CLASSES = frozenset({"skeletalmesh", "staticmesh"})

_STRUCT_KEYED = (("struct", "struct"), ("struct", None))
SCHEMA = Schema(
    arrays={
        **arrays_of("string", "mAssets mCompletionUnlock mCompletionUnlockAfterComplete"),
        **arrays_of("string", "mItemHashes TextureNames"),
        **arrays_of("name", "BaseLayerNames"),
        **arrays_of("i32", "WorstCaseItems Meshes"),
        **arrays_of("u8", "bytes"),
        **arrays_of("reference", "ReferencedObjects"),
        "Slots": ("struct", "preset_slot"),
    },
    maps={
        **dict.fromkeys(("mIntroTracks", "mPresets", "tweakVarMap"), (("string", "struct"),)),
        **dict.fromkeys(("mCAPInfoTable", "mHellboyHeadIndexTable"), _STRUCT_KEYED),
        "MD5HashToItemMap": _STRUCT_KEYED,
        "mColorPaletteTable": (("name", "struct"),),
    },
    texture_enums={
        "Format": textures.FORMAT_NAMES,
        "AddressX": textures.ADDRESS_NAMES,
        "AddressY": textures.ADDRESS_NAMES,
        "LODGroup": {0: "TEXTUREGROUP_World", 2: "TEXTUREGROUP_Character"},
    },
    database_classes=frozenset(
        """DCF2AssetDefinitions DCF2GearRarity DCF2CAPInfoTable DCF2CAPPresets
        DCF2MaterialPaletteTable DCF2DialogConfigData DCF2BillboardConfigData DCF2StoryData
        DCF2StoryDataShowBuild CAPAsset CAPItemPresetsAsset CAPMaterialAsset ColorPaletteAsset
        MKTweakVars UMKTweakVars""".lower().split()
    ),
)


def recognises(start: bytes) -> bool:
    return start[:6] == headers.SIGNATURE + _VERSION.to_bytes(2, "little") and (
        start[12:16] == b"DCF2"
    )


def read_header(cursor: Cursor, settings: Settings) -> Header:
    version, licensee, tables_end, team, shader = cursor.unpack(_START)
    names, imports, exports = headers.read_table_places(cursor)
    engine, cooker, compression = cursor.unpack(_AFTER_TABLES)
    chunks = headers.read_chunks(cursor)
    cursor.skip(24)
    method = headers.method_numbered(compression & 0x0F, _METHODS) if chunks else Method.STORED
    return Header(
        name=cursor.string(),
        versions={"file": version, "licensee": licensee, "team": team, "shader": shader}
        | {"engine": engine, "cooker": cooker},
        tables_end=tables_end,
        names=names,
        imports=imports,
        exports=exports,
        chunks=chunks,
        codec=Codec(method, oodle_library=settings.oodle_library),
        oddities=headers.chunk_oddities(chunks, names),
    )


def read_imports(cursor: Cursor, count: int) -> list[ImportRow]:
    return headers.imports_with_classes(cursor, count, _IMPORT)


def read_exports(cursor: Cursor, count: int) -> list[ExportRow]:
    return headers.exports_with_components(cursor, count, _EXPORT, size_after=4)


def read_texture(export: Export) -> Texture:
    codec = Codec(Method.ZLIB_OR_OODLE, oodle_library=export.package.settings.oodle_library)

    def place(record: bulk.BulkRecord) -> Payload:
        if record.flags & bulk.IN_CACHE:
            names = bulk.cache_names(export)
            return InCompanion(export, record.offset, record.size, codec, None, names)
        return InPackage(export, record.offset, record.stored_size, None, None)

    pixel_format = textures.pixel_format_of(export)
    mips = bulk.read_mips(export, bulk.IN_CACHE | bulk.NO_DATA, place)
    return textures.checked_texture(export, pixel_format, mips)


def fighter_name(package_name: str) -> str | None:
    match = re.fullmatch(r"CHAR_([A-Za-z0-9]+)_[A-Z]", package_name, re.IGNORECASE)
    return match[1] if match else None


def advice(package: Package) -> str | None:
    if any(export.class_name.lower() in _MESH_CLASSES for export in package.exports):
        return "the layout of Injustice 2's meshes is not public, so they arrive as tagged empties"
    return None


GAME = Game(
    code="IJ2",
    title="Injustice 2",
    recognises=recognises,
    read_header=read_header,
    read_imports=read_imports,
    read_exports=read_exports,
    schema=SCHEMA,
    textures={"texture2d": read_texture},
    fighter_name=fighter_name,
    advice=advice,
)
