"""Build the decoder that ships: `python -m decoder.wasm`."""

from __future__ import annotations

import sys
from pathlib import Path

from .toolchain import DECODERS, FLAGS, HERE, ROOT, BuildError, compile_to

TARGET = ROOT / "nrs_importer" / "compression" / "ooz.wasm"


def build() -> Path:
    shim, entry = HERE / "wasm_shim.h", HERE / "wasm_entry.cpp"
    arguments = [
        "cc", "-x", "c++", "-target", "wasm32-wasi", "-mexec-model=reactor", "-msimd128",
        "-mbulk-memory", *FLAGS, "-include", str(shim), *DECODERS, str(entry),
    ]  # fmt: skip
    return compile_to(TARGET, arguments, [shim, entry])


if __name__ == "__main__":
    try:
        build()
    except BuildError as error:
        sys.exit(str(error))
