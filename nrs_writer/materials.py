"""Material instances of MK11 and MKX."""

import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from .objects import Export, Target
from .package import Package
from .properties import Fixed, Name


def add_material(
    package: Package,
    path: str,
    textures: Mapping[str, Target] | None = None,
    *,
    scalars: Mapping[str, float] | None = None,
    vectors: Mapping[str, Sequence[float]] | None = None,
    parent: Target = None,
    class_name: str = "MaterialInstanceConstant",
) -> Export:
    tags: dict[str, Any] = {"Parent": parent} if parent else {}
    kinds: dict[str, Mapping[str, Any]] = {
        "Texture": textures or {},
        "Scalar": {name: float(value) for name, value in (scalars or {}).items()},
        "Vector": {name: Fixed("FLinearColor", rgba) for name, rgba in (vectors or {}).items()},
    }
    for kind, values in kinds.items():
        if values:
            tags[f"{kind}ParameterValues"] = [
                {
                    "ParameterName": Name(name),
                    "ParameterValue": value,
                    "ExpressionGUID": uuid.uuid5(uuid.NAMESPACE_OID, name),
                }
                for name, value in values.items()
            ]
    return package.add(path, class_name, tags, package.junk.trailer())


def add_base_material(
    package: Package, path: str, defaults: Mapping[str, float | Sequence[float]] | None = None
) -> Export:
    """Add the `Material` that ends a chain of parents, with one expression for each default."""
    material = package.add(path, "Material", tail=package.junk.trailer())
    expressions = []
    for number, (name, value) in enumerate((defaults or {}).items()):
        default = Fixed("FLinearColor", value) if isinstance(value, Sequence) else float(value)
        kind = f"MaterialExpression{'Vector' if isinstance(default, Fixed) else 'Scalar'}Parameter"
        tags = {"ParameterName": Name(name), "DefaultValue": default}
        expressions.append(package.add(f"{path}.{kind}_{number}", kind, tags))
    material.properties["Expressions"] = expressions
    return material
