"""Which files a package converts to."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ... import games
from ...extract.names import distinct_names
from ...package.package import Package
from ...plan.options import ImportOptions

FORMATS = ("blend", "glb", "fbx", "usd")
ALL_OUTFITS = "all"


def targets(
    package: Package, stem: Path, to: str, options: ImportOptions
) -> dict[Path, ImportOptions]:
    if options.outfit.strip().lower() == ALL_OUTFITS:
        wardrobe = games.read_wardrobe(package)
        if names := [item.name for item in (wardrobe.distinct_outfits() if wardrobe else ())]:
            return {
                stem / f"{file_name}.{to}": replace(options, outfit=name)
                for name, file_name in zip(names, distinct_names(names), strict=True)
            }
        options = replace(options, outfit="")
    return {stem.with_name(f"{stem.name}.{to}"): options}
