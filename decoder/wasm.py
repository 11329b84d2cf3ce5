"""Build the decoder that ships: `python -m decoder.wasm`."""

from __future__ import annotations

import sys
from pathlib import Path

from .toolchain import BUILD, FLAGS, HERE, ROOT, BuildError, compile_to, source

TARGET = ROOT / "nrs_importer" / "compression" / "ooz.wasm"
MEMORY = 36 << 20  # A size that cannot change makes each bounds check a constant.


def build() -> Path:
    shim, entry = HERE / "wasm_shim.h", HERE / "wasm_entry.cpp"
    symbols, lzna = HERE / "wasm_lzna_symbols.h", _tuned_lzna()
    arguments = [
        "cc", "-x", "c++", "-target", "wasm32-wasi", "-mexec-model=reactor", "-msimd128",
        "-mbulk-memory", *FLAGS, "-fno-unroll-loops", f"-I{HERE}", "-include", str(shim),
        f"-Wl,--initial-memory={MEMORY},--max-memory={MEMORY},-z,stack-size={1 << 20}",
        "kraken.cpp", "bitknit.cpp", str(lzna), str(entry),
    ]  # fmt: skip
    return compile_to(TARGET, arguments, [shim, entry, symbols, lzna])


def _tuned_lzna() -> Path:
    """Ooz's LZNA decoder with its symbol readers swapped for this project's."""
    code = (source() / "lzna.cpp").read_bytes()
    start, end = code.index(b"// Renormalize by filling"), code.index(b"// Read a far distance")
    tuned = code[:start] + b'#include "wasm_lzna_symbols.h"\n' + code[end:]
    path = BUILD / "lzna_tuned.cpp"
    if not path.is_file() or path.read_bytes() != tuned:
        path.write_bytes(tuned)
    return path


if __name__ == "__main__":
    try:
        build()
    except BuildError as error:
        sys.exit(str(error))
