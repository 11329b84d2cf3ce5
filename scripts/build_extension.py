"""Build the zips that Blender installs: dist/nrs_importer-VERSION-PLATFORM.zip."""

from __future__ import annotations

import argparse
import importlib.util
import json
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import dev
import pinned_wheels
from dev import ROOT
from pinned_wheels import PLATFORMS, Platform, WheelError

PACKAGE = ROOT / "nrs_importer"
MANIFEST = ROOT / "blender_manifest.toml"
WHEEL_CACHE = ROOT / "build" / "wheels"


class ExtensionError(Exception):
    """A zip cannot be built or installed."""


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    if not all(importlib.util.find_spec(tool) for tool in ("bpy", "ziglang")):
        dev.setup()
        return subprocess.call([str(dev.PYTHON), __file__, *arguments])
    try:
        here = pinned_wheels.this_platform()
        names = options.platform or ([here] if options.install else list(PLATFORMS))
        blender = _find_blender(options.install, here, names) if options.install else None
        if subprocess.call([sys.executable, "-m", "decoder.wasm"], cwd=ROOT):
            raise ExtensionError("the decoder was not built")
        for name in names:
            path = build(PLATFORMS[name], options.output)
            print(path, flush=True)
            if blender and name == here:
                install(path, blender)
    except (ExtensionError, WheelError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


def build(platform: Platform, output: Path) -> Path:
    import tomllib  # Not at the top: an older Python must get as far as setting up.

    manifest = tomllib.loads(MANIFEST.read_text(encoding="utf-8"))
    name = f"{manifest['id']}-{manifest['version']}-{platform.name.replace('-', '_')}.zip"
    wheels = pinned_wheels.fetch(platform, WHEEL_CACHE)
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output) as scratch:
        path = Path(scratch, name)
        with zipfile.ZipFile(path, "w") as archive:
            for member, content in sorted(dict(_members(platform, wheels)).items()):
                # With the default date, the same sources give the same zip.
                info = zipfile.ZipInfo(member)
                info.external_attr = 0o100644 << 16
                method = zipfile.ZIP_STORED if member.endswith(".whl") else zipfile.ZIP_DEFLATED
                archive.writestr(info, content, method)
        _validate(path)
        return path.replace(output / name)


def install(path: Path, blender: str) -> None:
    command = ["--command", "extension", "install-file", "--repo", "user_default", "--enable"]
    if subprocess.call([blender, *command, str(path.resolve())]):
        raise ExtensionError(f"{blender} did not install {path.name}; it must be 4.2 or later")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--platform",
        action="append",
        choices=PLATFORMS,
        type=lambda name: name.replace("_", "-"),
        help="build only this one; may be repeated",
    )
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "dist", help="the zips' folder")
    parser.add_argument(
        "--install",
        nargs="?",
        const="blender",
        metavar="BLENDER",
        help="install this system's zip into the Blender on the PATH, or into this one",
    )
    return parser


def _find_blender(name: str, here: str, platforms: list[str]) -> str:
    if here not in PLATFORMS or here not in platforms:
        raise ExtensionError(f"--install needs a zip for this system, {here}")
    program = shutil.which(name)
    if program is None:
        raise ExtensionError(f"{name} was not found: give --install the path of Blender's program")
    return program


def _members(platform: Platform, wheels: list[Path]) -> Iterator[tuple[str, bytes]]:
    for path in PACKAGE.rglob("*"):
        relative = path.relative_to(PACKAGE)
        if path.is_file() and not any(part.startswith((".", "__pyc")) for part in relative.parts):
            yield relative.as_posix(), path.read_bytes()
    for path in (ROOT / "LICENSE", *(ROOT / "licenses").iterdir()):
        yield path.relative_to(ROOT).as_posix(), path.read_bytes()
    for wheel in wheels:
        yield _wheel_member(wheel), wheel.read_bytes()
        yield from _licences(wheel)
    keys = {"platforms": [platform.name], "wheels": [f"./{_wheel_member(w)}" for w in wheels]}
    head = "".join(f"{key} = {json.dumps(value, indent=2)}\n" for key, value in keys.items())
    yield MANIFEST.name, head.encode() + MANIFEST.read_bytes()


def _wheel_member(wheel: Path) -> str:
    # Blender 4.2.0 ignores Python tags, and of two wheels takes the one whose name sorts last.
    # A build number sorts the wheel for 3.13 ahead of the one for 3.11, which 4.2.0 needs.
    return "wheels/" + wheel.name.replace("-cp313-cp313-", "-0-cp313-cp313-")


def _licences(wheel: Path) -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if ".dist-info/licenses/" in name]
        files = [name for name in names if not name.endswith("/")]
        if not files:
            raise ExtensionError(f"{wheel.name} holds no licence")
        for name in files:
            project = wheel.name.partition("-")[0]
            yield f"licenses/{project}/{PurePosixPath(name).name}", archive.read(name)


def _validate(path: Path) -> None:
    """Ask Blender's own validator, which the bpy wheel carries."""
    spec = importlib.util.find_spec("bpy")
    folders = (spec and spec.submodule_search_locations) or []
    pattern = "*/scripts/addons_core/bl_pkg/cli/blender_ext.py"
    validator = next((found for folder in folders for found in Path(folder).glob(pattern)), None)
    if validator is None:
        raise ExtensionError("the bpy package lacks Blender's validator, blender_ext.py")
    command = [sys.executable, str(validator), "validate", str(path)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise ExtensionError(f"Blender refuses {path.name}:\n{result.stdout}{result.stderr}")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
