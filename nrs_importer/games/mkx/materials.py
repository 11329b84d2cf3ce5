"""What a material's parameters are taken to mean."""

from __future__ import annotations

from ...assets.material import WHITE, Material, Role, Tint
from ...package.export import Export
from ..game import Follow
from ..parameters import Parameters, read_parameters

_PARAMETERS = {Role.COLOR: "DiffuseMap", Role.NORMAL: "NormalMap", Role.MASK: "Pmsk"}


def read_material(export: Export, follow: Follow, slot_name: str) -> Material:
    found = read_parameters(export, follow)
    roles = {role: found.texture_named(name) for role, name in _PARAMETERS.items()}
    return Material(
        export,
        found.textures,
        {role: name for role, name in roles.items() if name},
        is_film=found.descends_from("EyeFilm"),
        mask_cuts_out=found.descends_from("HairTransparent"),
        primary_tint=_tint(found, "PRIMARY"),
        alternate_tint=_tint(found, "ALTERNATE"),
        glow=found.colors.get("GLOW_Color") if found.descends_from("Glow") else None,
    )


def _tint(found: Parameters, side: str) -> Tint:
    desaturation = found.scalars.get(f"{side}_AlbedoTintDesaturate", 0.0)
    return Tint(found.colors.get(f"{side}_AlbedoTint", WHITE), min(max(desaturation, 0.0), 1.0))
