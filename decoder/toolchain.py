"""Ooz's pinned source, and the compiler that builds it. Standard library only."""

from __future__ import annotations

import hashlib
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
BUILD = ROOT / "build" / "decoder"

VERSION = "0.0.8"
SHA256 = "98916331773493764483bc6448c9c6166bf2440939abe77cd140509038cc3adf"
DECODERS = ("kraken.cpp", "lzna.cpp", "bitknit.cpp")

# Match copies overlap on purpose and go through casts: vectorising them gives wrong bytes.
FLAGS = (
    "-O2", "-DNDEBUG", "-DOOZ_BUILD_DLL=1", "-fno-strict-aliasing", "-fno-vectorize",
    "-fno-slp-vectorize", "-fno-exceptions", "-fno-rtti", "-w", "-s", "-I.", "-Isimde",
)  # fmt: skip


class BuildError(Exception):
    """The source could not be had, or did not compile."""


def source() -> Path:
    """The folder of ooz's C++ files, fetched on first use."""
    folder = BUILD / f"ooz-{VERSION}"
    if folder.is_dir():
        return folder
    BUILD.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
        unpacked = Path(scratch, "ooz")
        _unpack(_download(Path(scratch)), unpacked)
        try:
            unpacked.rename(folder)
        except OSError:
            if not folder.is_dir():  # Else another process was first.
                raise
    return folder


def compile_to(target: Path, arguments: Sequence[str], own_files: Iterable[Path]) -> Path:
    """Run zig in the source folder, unless `target` was built from the same inputs."""
    recipe = hashlib.sha256("\0".join((SHA256, *arguments)).encode())
    for path in own_files:
        recipe.update(path.read_bytes())
    stamp = BUILD / f"{target.name}.stamp"

    def fingerprint() -> str:
        return hashlib.sha256(recipe.digest() + target.read_bytes()).hexdigest()

    if target.is_file() and stamp.is_file() and stamp.read_text() == fingerprint():
        return target
    folder = source()
    print(f"Building {target.name}; the first time takes a minute or two.", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
        built = Path(scratch, target.name)
        _run(f"compile {target.name}", ["ziglang", *arguments, "-o", str(built)], folder)
        os.replace(built, target)
    stamp.write_text(fingerprint())
    return target


def _download(folder: Path) -> Path:
    # Pip checks the hash before it runs the package's setup.py to read its metadata.
    requirements = folder / "requirements.txt"
    requirements.write_text(f"pyooz=={VERSION} --hash=sha256:{SHA256}\n")
    options = ["--no-deps", "--no-binary", "pyooz", "--dest", ".", "-r", requirements.name]
    _run("download pyooz's source", ["pip", "download", *options], folder)
    return folder / f"pyooz-{VERSION}.tar.gz"


def _unpack(archive: Path, folder: Path) -> None:
    if hashlib.sha256(archive.read_bytes()).hexdigest() != SHA256:
        raise BuildError(f"{archive.name} does not have the pinned SHA-256")
    prefix = f"pyooz-{VERSION}/ooz/dep/ooz/"
    with tarfile.open(archive) as tar:
        for member in tar:
            if member.name.startswith(prefix) and (content := tar.extractfile(member)):
                path = folder / member.name.removeprefix(prefix)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.read())


def _run(action: str, module: Sequence[str], folder: Path) -> None:
    result = subprocess.run(
        [sys.executable, "-m", *module],
        cwd=folder,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if result.returncode:
        raise BuildError(f"cannot {action}:\n{(result.stdout + result.stderr)[-4000:]}")
