"""Ten times the exports, textures or entries: as files, and into Blender."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from nrs_importer import open_package
from nrs_writer import encode_pixels, pack

from . import product
from .case import Bench, Row, at_most, require
from .inputs.packages import write_database, write_exports, write_textures
from .inputs.pictures import material_maps
from .measure import Measured, Meter, best_in_child, empty_blender
from .report import against, megabytes

_SIDE = 128
_WARM_UP = 4  # What is paid only once would make any growth look slower than it is.


def run(bench: Bench) -> Iterator[Row]:
    payloads = [pack(encode_pixels(m, "BC7"), "kraken") for m in material_maps(_SIDE).values()]
    textures = partial(write_textures, side=_SIDE, payloads=payloads)
    yield from _rows(bench, "exports", write_exports, bench.size(50_000, quick=100))
    yield from _rows(bench, "textures", textures, bench.size(3000, quick=50))
    yield from _rows(bench, "database entries", write_database, bench.size(20_000, quick=100))


def _rows(bench: Bench, what: str, write: Callable[[Path, int], Path], count: int) -> Iterator[Row]:
    warm_up, *paths = (write(bench.folder, n) for n in (_WARM_UP, count // 10, count))
    for verb, work in (("extract", _extract), ("import", _import)):
        small, large = (best_in_child(bench.size(2, quick=1), work, warm_up, p) for p in paths)
        yield from _compare(f"{verb} {count:,} {what}, against {count // 10:,}", small, large)


def _compare(work: str, small: Measured[None], large: Measured[None]) -> Iterator[Row]:
    times = against(large.seconds, small.seconds)
    yield Row(work, large.seconds / small.seconds, "× the time", at_most(12), times)
    yield Row(
        "the memory that this adds",
        large.growth / max(small.growth, 1),
        "× as much",
        at_most(12),
        f"{megabytes(large.growth)} against {megabytes(small.growth)}",
    )


def _extract(meter: Meter, warm_up: Path, path: Path) -> None:
    product.extract_after(meter, warm_up, path, path.parent / "out")


def _import(meter: Meter, warm_up: Path, path: Path) -> None:
    bpy = empty_blender()
    import_package = product.importer()
    import_package(warm_up)
    before = len(bpy.data.objects)
    with meter:
        import_package(path)
        bpy.context.view_layer.update()
    made = len(bpy.data.objects) - before
    require(made == len(open_package(path).exports), "some exports are missing")
