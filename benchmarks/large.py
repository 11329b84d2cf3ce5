"""A fighter's whole wardrobe: 3,700 records and 4 GB raw in one .psf."""

from __future__ import annotations

import os
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from decoder import native
from nrs_writer import Mip, Package, add_mips
from nrs_writer.segments import BLOCK_SIZE

from . import baseline, product
from .case import Bench, Row, at_least, at_most, require
from .inputs.blocks import game_blocks
from .inputs.packages import write_textures
from .measure import MB, Meter, best_in_child, in_child
from .report import against, duration, megabytes

_COUNTS = {4096: 40, 2048: 508, 1024: 230}  # Of textures, by their side.
_QUICK_COUNTS = {1024: 1, 512: 3, 256: 4}
_SMALLEST_SIDE = 128
_SAMPLE_STEP = 17  # Shares no factor with the number of different blocks.


def run(bench: Bench) -> Iterator[Row]:
    counts = _QUICK_COUNTS if bench.quick else _COUNTS
    path, side = _write(bench.folder, counts), list(counts)[1]
    chains = baseline.mips_by_name(path)
    records = [mip.payload.size for chain in chains.values() for mip in chain]
    stored = sum(file.stat().st_size for file in bench.folder.iterdir())
    what = f"{len(records):,} records and {megabytes(sum(records))} raw, {game_blocks().codec}"
    name = next(name for name, chain in chains.items() if chain[0].width == side)

    small = write_textures(bench.folder / "small", 1, 4, [game_blocks().payload(16)])
    out, choice = bench.folder / "one", ("--exports", f"*.{name}")
    rounds = bench.size(5, quick=1)
    ours = best_in_child(rounds, product.extract, path, out, *choice)
    loaded = best_in_child(rounds, product.extract_after, small, path, out, *choice)
    part, saving = in_child(_unpack_a_part, path), in_child(_save_default_png, path, name)
    (file,) = (out / path.stem).glob("*.png")
    require(baseline.same_pixels(file, saving.result), "the files' pixels differ")
    seconds = part.seconds * sum(records) / part.result + saving.seconds
    yield Row(
        f"extract one texture of {side}² out of {what}",
        seconds / loaded.seconds,
        "× the baseline's speed",
        at_least(100),
        f"{against(loaded.seconds, seconds)}, scaled from every {_SAMPLE_STEP}th block",
    )
    yield Row(
        "the same, with the loading of modules and of the decoder",
        seconds / ours.seconds,
        "× the baseline's speed",
        at_least(100),
        against(ours.seconds, seconds),
    )
    yield Row(
        "what that reads",
        100 * ours.bytes_read / stored,
        "% of the files",
        at_most(1),
        f"{megabytes(ours.bytes_read)} of {megabytes(stored)}, with Python's own modules",
    )
    yield Row("its peak memory", ours.peak / MB, " MB", at_most(150))

    out = bench.folder / "all"
    with _emptying_pngs(out):
        whole = in_child(product.extract, path, out)
    require(len(list(out.rglob("*.png"))) == len(chains), "some textures are missing")
    yield Row(
        "peak memory to extract all of that package as PNG",
        whole.peak / MB,
        " MB",
        at_most(600),
        f"{len(chains):,} textures of up to {max(counts)}² in {duration(whole.seconds)}",
    )


def _write(folder: Path, counts: dict[int, int]) -> Path:
    package, blocks = Package("mk11", "Wardrobe", "kraken"), game_blocks()
    sides = [side for side, count in counts.items() for _ in range(count)]
    random.Random(1).shuffle(sides)
    for number, side in enumerate(sides):
        levels = [side >> level for level in range((side // _SMALLEST_SIDE).bit_length())]
        mips = [Mip(n, n, blocks.payload(n * n, number), "companion") for n in levels]
        add_mips(package, f"Textures.Map{number}", mips)
    return package.write(folder)


def _unpack_a_part(meter: Meter, path: Path) -> int:
    """Returns how many bytes that was. They are not kept, which favours the baseline."""
    mips = [mip for chain in baseline.mips_by_name(path).values() for mip in chain]
    blocks = [block for mip in mips for block in baseline.blocks_of(mip)][::_SAMPLE_STEP]
    out = bytearray(BLOCK_SIZE + native.SLACK)
    baseline.unpack(path, blocks[:1], out)  # Loads the library.
    with meter:
        for block in blocks:
            baseline.unpack(path, [block], out)
    return sum(block.raw_size for block in blocks)


def _save_default_png(meter: Meter, path: Path, name: str) -> Path:
    mip, file = baseline.mips_by_name(path)[name][0], path.with_name(f"{name}.png")
    with meter:
        baseline.picture(path, mip).save(file)
    return file


@contextmanager
def _emptying_pngs(folder: Path) -> Iterator[None]:
    """Cut each finished file to nothing. Together they would take more disk than all the rest."""
    done = threading.Event()

    def empty() -> None:
        while not done.wait(2):
            with suppress(FileNotFoundError):  # They are moved when the last one is written.
                for file in folder.rglob("*.png"):
                    os.truncate(file, 0)

    thread = threading.Thread(target=empty)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
