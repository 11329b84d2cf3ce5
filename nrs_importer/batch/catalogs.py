"""An asset library's catalogue file. Made from the stamps, it holds no state of its own."""

from __future__ import annotations

import re
import uuid
from contextlib import suppress
from pathlib import Path

from ..errors import printable
from ..extract.files import write_whole
from .outputs import STAMP_SUFFIX, read_stamp

FILE_NAME = "blender_assets.cats.txt"
_NAMESPACE = uuid.UUID("7d3f0c52-5b1e-4c8a-9a67-2e41c9b0d6f3")


def catalog_path(*parts: str) -> str:
    return "/".join(re.sub(r"[:/\\]", "_", printable(part)).strip() or "_" for part in parts)


def catalog_id(path: str) -> str:
    """The same on every machine, so that workers need not agree on anything."""
    return str(uuid.uuid5(_NAMESPACE, path))


def write_catalogs(out: Path) -> None:
    """Catalogues that the user has added or renamed stay as they are."""
    paths = set()
    for stamp in out.rglob(f".*{STAMP_SUFFIX}"):
        for path in read_stamp(stamp).get("outcome", {}).get("catalogs", ()):
            paths |= {path, path.partition("/")[0]}
    lines = {
        catalog_id(path): f"{catalog_id(path)}:{path}:{path.replace('/', '-')[:63]}"
        for path in paths
    }
    with suppress(FileNotFoundError):
        old = (out / FILE_NAME).read_text("utf-8-sig", errors="replace").splitlines()
        lines |= {line[:36]: line for line in old if line[36:37] == ":" and line[0] != "#"}
    if lines:
        ordered = sorted(lines.values(), key=lambda line: line[37:])
        write_whole(out / FILE_NAME, ["\n".join(["VERSION 1", "", *ordered, ""]).encode()])
