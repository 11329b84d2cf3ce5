"""`scripts/convert.py` and `blender -c nrs convert`."""

from __future__ import annotations

import argparse
import importlib.util
import sys
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

from ... import games
from ...batch.catalogs import write_catalogs
from ...batch.memory import companion_size, size_of
from ...batch.task import Task
from ...cli import run_parser
from ...cli.arguments import Command, whole_number
from ...cli.batching import add_batch_arguments, run_batch
from ...cli.console import say
from ...errors import SetupError
from ...games import Kind
from ...limits import MIB
from ...plan.choice import choose
from ...plan.options import ImportOptions
from ...settings import Settings
from .targets import FORMATS, targets


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    add_batch_arguments(parser)
    add = parser.add_argument
    add("--to", choices=FORMATS, default="blend", help="the format (default: blend)")
    add("--assets", action="store_true", help="make OUT a Blender asset library")
    add("--outfit", default="", metavar="NAME", help="an outfit, or all for one file for each")
    add("--gear", default="", metavar="NAMES", help="gear items, with commas, or none")
    add("--lod", type=whole_number, default=0, metavar="N", help="0 is the most detailed")
    add(
        "--bone-axes",
        type=str.upper,
        choices=("LIMBS", "GAME"),
        default="LIMBS",
        help="point bones along the limbs (the default), or keep the game's axes",
    )
    add(
        "--memory-budget",
        type=whole_number,
        metavar="MB",
        help="fail a package whose textures would take more; 0 is no limit "
        "(default: half of the machine's memory)",
    )


def _convert(arguments: argparse.Namespace, settings: Settings) -> int:
    if arguments.assets and arguments.to != "blend":
        say("error: --assets needs --to blend: an asset library is a folder of .blend files")
        return 2
    if not arguments.dry_run and "bpy" not in sys.modules and not importlib.util.find_spec("bpy"):
        raise SetupError(
            "converting needs Blender. Run `blender -b --python scripts/convert.py -- …`, or "
            "`python scripts/dev.py setup` and then the Python in .venv"
        )
    names = {field.name for field in fields(ImportOptions)}
    chosen = {name: value for name, value in vars(arguments).items() if name in names}
    options = ImportOptions(**chosen)

    def preview(path: Path, stem: Path) -> list[Path]:
        def holds_something(options: ImportOptions) -> bool:
            kinds = {games.kind_of(export) for export in choose(package, options).exports}
            return bool(kinds if arguments.to == "blend" else kinds - {Kind.OTHER, Kind.MATERIAL})

        with games.open_package(path, settings) as package:
            files = targets(package, stem, arguments.to, options)
            return [file for file, each in files.items() if holds_something(each)]

    def memory(path: Path) -> int:
        """Blender, then objects and tags, then packed textures, which other formats decode too."""
        textures = 3 * companion_size(path) * (1 if arguments.to == "blend" else 2)
        if not options.exports or options.max_texture_size:
            textures = min(textures, 3000 * MIB)  # One fighter is a small part of its package.
        return 500 * MIB + min(20 * size_of(path), 2000 * MIB + 3 * size_of(path)) + textures

    job_options = {"import": chosen, "to": arguments.to, "assets": arguments.assets}
    task = Task(arguments.to, "blender.convert.job", job_options, settings, preview, memory, True)
    try:
        return run_batch(task, arguments)
    finally:
        if arguments.assets and not arguments.dry_run:
            write_catalogs(arguments.out.expanduser())


CONVERT = Command(
    "convert", "convert packages to .blend, .glb, .fbx or .usd", _add_arguments, _convert
)


def main(argv: Sequence[str], settings: Settings | None = None) -> int:
    return run_parser(CONVERT.fill(argparse.ArgumentParser("convert.py")), argv, settings)
