"""Tagged properties, and the JSON that a reader should make of them.

Plain Python values stand for the common types:

    bool, int, float, str    Bool, Int, Float, Str
    Export, Import, None     Object
    UUID                     the struct FGuid
    dict                     a tagged struct
    list, bytes              an array

The classes here give the rest.
"""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol
from uuid import UUID

from .fields import fstring
from .objects import Export, Import, Target

_I32 = struct.Struct("<i")
_SIZE_AND_INDEX = struct.Struct("<ii")


class Tables(Protocol):
    """What a value needs of its package."""

    game: str

    def fname(self, text: str) -> bytes: ...

    def ref(self, target: Target) -> int: ...


class Value:
    """One typed value. Arrays and maps hold its `body` alone, without a tag."""

    type_name: str

    def extra(self, tables: Tables) -> bytes:
        """The end of the tag, which the size does not count."""
        return b""

    def body(self, tables: Tables) -> bytes:
        raise NotImplementedError

    def json(self) -> Any:
        raise NotImplementedError


@dataclass
class Int(Value):
    value: int
    size: int = 4
    type_name = "IntProperty"

    def body(self, tables: Tables) -> bytes:
        return self.value.to_bytes(self.size, "little", signed=self.type_name == "IntProperty")

    def json(self) -> Any:
        return self.value


class DWord(Int):
    """Unsigned. With `size=2` it is an element of a u16 array."""

    type_name = "DWordProperty"


@dataclass
class QWord(Int):
    size: int = 8
    type_name = "QWordProperty"


@dataclass
class Enum(Int):
    size: int = 1
    type_name = "EnumProperty"


@dataclass
class Byte(Value):
    """A u8. MKX's tag also names an enum, and its value may be a member's name."""

    value: int | str
    enum: str = "None"
    type_name = "ByteProperty"

    def extra(self, tables: Tables) -> bytes:
        return tables.fname(self.enum) if tables.game == "mkx" else b""

    def body(self, tables: Tables) -> bytes:
        return tables.fname(self.value) if isinstance(self.value, str) else bytes([self.value])

    def json(self) -> Any:
        return self.value


@dataclass
class Float(Value):
    value: float
    type_name = "FloatProperty"

    def body(self, tables: Tables) -> bytes:
        return struct.pack("<f", self.value)

    def json(self) -> Any:
        return _f32(self.value)


@dataclass
class Bool(Value):
    value: int
    type_name = "BoolProperty"

    def extra(self, tables: Tables) -> bytes:
        return _I32.pack(self.value)

    def body(self, tables: Tables) -> bytes:
        return b""

    def json(self) -> Any:
        return bool(self.value)


@dataclass
class Str(Value):
    value: str
    wide: bool = False
    type_name = "StrProperty"

    def body(self, tables: Tables) -> bytes:
        return fstring(self.value, self.wide)

    def json(self) -> Any:
        return self.value


@dataclass
class Name(Value):
    value: str
    type_name = "NameProperty"

    def body(self, tables: Tables) -> bytes:
        return tables.fname(self.value)

    def json(self) -> Any:
        return self.value


@dataclass
class Ref(Value):
    target: Target
    type_name = "ObjectProperty"

    def body(self, tables: Tables) -> bytes:
        return _I32.pack(tables.ref(self.target))

    def json(self) -> Any:
        return self.target.path if self.target else None


@dataclass
class Handle(Value):
    guid: UUID
    type_name = "WeakUObjectHandleProperty"

    def body(self, tables: Tables) -> bytes:
        return self.guid.bytes_le

    def json(self) -> Any:
        return str(self.guid)


class Guid(Handle):
    type_name = "StructProperty"

    def extra(self, tables: Tables) -> bytes:
        return tables.fname("FGuid")


@dataclass
class Struct(Value):
    """A nested stream under a chosen type name."""

    struct_name: str
    fields: Mapping[str, Any]
    type_name = "StructProperty"

    def extra(self, tables: Tables) -> bytes:
        return tables.fname(self.struct_name)

    def body(self, tables: Tables) -> bytes:
        return encode(self.fields, tables)

    def json(self) -> Any:
        return {name: to_json(value) for name, value in self.fields.items()}


FIXED_STRUCTS = {
    "FVector2D": ("f", "X Y"),
    "FVector": ("f", "X Y Z"),
    "FVector4": ("f", "X Y Z W"),
    "FQuat": ("f", "X Y Z W"),
    "FPlane": ("f", "X Y Z W"),
    "FLinearColor": ("f", "R G B A"),
    "FRotator": ("i", "Pitch Yaw Roll"),
    "FColor": ("B", "B G R A"),
}


@dataclass
class Fixed(Value):
    """One of `FIXED_STRUCTS`, with its values in file order."""

    struct_name: str
    values: Sequence[float]
    type_name = "StructProperty"

    def extra(self, tables: Tables) -> bytes:
        return tables.fname(self.struct_name)

    def body(self, tables: Tables) -> bytes:
        code, names = FIXED_STRUCTS[self.struct_name]
        return struct.pack(f"<{len(names.split())}{code}", *self.values)

    def json(self) -> Any:
        code, names = FIXED_STRUCTS[self.struct_name]
        values = map(_f32, self.values) if code == "f" else self.values
        return dict(zip(names.split(), values, strict=True))


@dataclass
class Bounds(Value):
    origin: Sequence[float]
    extent: Sequence[float]
    radius: float
    struct_name: str = "FBoxSphereBounds"
    type_name = "StructProperty"

    def extra(self, tables: Tables) -> bytes:
        return tables.fname(self.struct_name)

    def body(self, tables: Tables) -> bytes:
        return struct.pack("<7f", *self.origin, *self.extent, self.radius)

    def json(self) -> Any:
        return {
            "Origin": Fixed("FVector", self.origin).json(),
            "BoxExtent": Fixed("FVector", self.extent).json(),
            "SphereRadius": _f32(self.radius),
        }


@dataclass
class Array(Value):
    """An array; `count` replaces the true count."""

    items: Sequence[Any]
    count: int | None = None
    type_name = "ArrayProperty"

    def body(self, tables: Tables) -> bytes:
        count = _I32.pack(len(self.items) if self.count is None else self.count)
        if isinstance(self.items, bytes):
            return count + self.items
        return count + b"".join([typed(item).body(tables) for item in self.items])

    def json(self) -> Any:
        if isinstance(self.items, bytes):
            return self.items.hex()
        return [to_json(item) for item in self.items]


@dataclass
class Pair(Value):
    """Two u32 side by side: a value of `mUnlockNameMap`."""

    first: int
    second: int
    type_name = "QWordProperty"

    def body(self, tables: Tables) -> bytes:
        return struct.pack("<II", self.first, self.second)

    def json(self) -> Any:
        return [self.first, self.second]


@dataclass
class Map(Value):
    """(key, value) pairs, whose keys may repeat; `count` replaces the true count."""

    pairs: Sequence[tuple[Any, Any]]
    count: int | None = None
    type_name = "MapProperty"

    def body(self, tables: Tables) -> bytes:
        count = _I32.pack(len(self.pairs) if self.count is None else self.count)
        return count + b"".join([typed(part).body(tables) for pair in self.pairs for part in pair])

    def json(self) -> Any:
        if not all(isinstance(typed(key), Str | Name) for key, _ in self.pairs):
            return [{"key": to_json(key), "value": to_json(value)} for key, value in self.pairs]
        grouped: dict[str, list[Any]] = {}
        for key, value in self.pairs:
            grouped.setdefault(to_json(key), []).append(to_json(value))
        return {key: found if len(found) > 1 else found[0] for key, found in grouped.items()}


@dataclass
class Raw(Value):
    """Any bytes under any type name. `size` replaces the tag's true size."""

    type_name: str
    data: bytes
    struct_name: str | None = None
    size: int | None = None

    def extra(self, tables: Tables) -> bytes:
        return tables.fname(self.struct_name) if self.struct_name else b""

    def body(self, tables: Tables) -> bytes:
        return self.data

    def json(self) -> Any:
        return self.data.hex()


@dataclass
class Static:
    """A static array: one tag for each array index."""

    items: Mapping[int, Any]

    def json(self) -> Any:
        if set(self.items) == {0}:
            return to_json(self.items[0])
        return [to_json(self.items.get(index)) for index in range(max(self.items) + 1)]


_PLAIN: dict[type, Any] = {
    bool: Bool,
    int: Int,
    float: Float,
    str: Str,
    Export: Ref,
    Import: Ref,
    type(None): Ref,
    UUID: Guid,
    dict: lambda fields: Struct("FData", fields),
    list: Array,
    tuple: Array,
    bytes: Array,
}


def typed(value: Any) -> Value:
    if isinstance(value, Value):
        return value
    wrapped: Value = _PLAIN[type(value)](value)
    return wrapped


def encode(properties: Mapping[str, Any], tables: Tables) -> bytes:
    """A property stream with its closing `None`."""
    fname = tables.fname
    parts: list[bytes] = []
    for name, given in properties.items():
        for index, item in given.items.items() if isinstance(given, Static) else ((0, given),):
            value = typed(item)
            body = value.body(tables)
            size = value.size if isinstance(value, Raw) and value.size is not None else len(body)
            parts += (
                fname(name),
                fname(value.type_name),
                _SIZE_AND_INDEX.pack(size, index),
                value.extra(tables),
                body,
            )
    parts.append(fname("None"))
    return b"".join(parts)


def to_json(value: Any) -> Any:
    """The JSON form of a value, or of a whole dict of properties, with enums as numbers."""
    return value.json() if isinstance(value, Static) else typed(value).json()


def _f32(value: float) -> float:
    return float(struct.unpack("<f", struct.pack("<f", value))[0])
