"""The rows of a package's tables, before they have numbers and offsets."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from .segments import Payload


@dataclass(eq=False)
class Import:
    """An object of another package. Fields for `faults`: outer, name."""

    path: str
    name: str
    class_name: str
    outer: Import | None
    faults: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Tail:
    """Native bytes that hold u64 image offsets, which are known only at the very end."""

    data: bytes
    own_offsets: tuple[int, ...] = ()
    """Where `data` holds an offset that counts from its own start."""
    bulk_offsets: tuple[int, ...] = ()
    """Where `data` holds an offset that counts from the start of the package's bulk data."""


@dataclass(eq=False)
class Export:
    """An object of this package; it may be changed until the package is written.

    Fields for `faults`: class_ref, outer, name, size, offset, and but for MK11 component_count.
    `edit` gets the finished data and returns what to store in its place.
    """

    path: str
    name: str
    class_object: Import | Export | None
    outer: Import | Export | None
    guid: UUID
    properties: dict[str, Any] = field(default_factory=dict)
    tail: bytes | Callable[[], Tail] = b""
    components: Mapping[str, Export] = field(default_factory=dict)
    faults: dict[str, Any] = field(default_factory=dict)
    edit: Callable[[bytes], bytes] | None = None

    @property
    def class_name(self) -> str:
        return self.class_object.name if self.class_object else "Class"


@dataclass(eq=False)
class Record:
    """A payload outside the exports; `offset` and `stored_size` are set when it is written.

    Fields for `faults`, in MK11's key tables: raw_size, packed_size, offset.
    """

    payload: Payload
    index: int = 0
    offset: int = 0
    stored_size: int = 0
    faults: dict[str, Any] = field(default_factory=dict)


@dataclass
class Owner:
    """The records under one key of MK11's PSF or bulk table."""

    group: str
    records: list[Record] = field(default_factory=list)


Target = Export | Import | None
