"""Files that appear whole or not at all."""

from __future__ import annotations

import os
import secrets
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..errors import file_errors


def write_whole(path: Path, pieces: Iterable[bytes]) -> None:
    partial = path.with_name(f".{secrets.token_hex(8)}.nrs-part")
    try:
        with file_errors("write", path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as stream:
                stream.writelines(pieces)
            os.replace(partial, path)
    finally:
        with suppress(OSError):
            partial.unlink()
