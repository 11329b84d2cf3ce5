"""A material with its parents followed, and what its textures are taken to mean."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from ..package.export import Export

Color = tuple[float, float, float]
WHITE: Color = (1.0, 1.0, 1.0)


class Role(Enum):
    COLOR = "color"
    NORMAL = "normal"  # In tangent space, with green down.
    RMA = "rma"  # Roughness, metal, occlusion.
    ID = "id"  # Red is the u coordinate into the palette.
    PALETTE = "palette"
    OPACITY = "opacity"
    MASK = "mask"  # Green glows, and blue chooses between two tints.


class Tint(NamedTuple):
    color: Color = WHITE
    desaturation: float = 0.0


@dataclass(frozen=True)
class Material:
    export: Export
    textures: Mapping[str, Export]  # By parameter name.
    roles: Mapping[Role, str] = field(default_factory=dict)  # The parameter that plays each.
    normal_alpha_is_rough: bool = False  # Whether it may stand in for a roughness map.
    is_film: bool = False  # The wet shell over an eye.
    mask_cuts_out: bool = False  # Hair, whose mask holds opacity in place of tints.
    primary_tint: Tint = field(default_factory=Tint)
    alternate_tint: Tint = field(default_factory=Tint)
    glow: Color | None = None

    def texture(self, role: Role) -> Export | None:
        return self.textures[self.roles[role]] if role in self.roles else None
