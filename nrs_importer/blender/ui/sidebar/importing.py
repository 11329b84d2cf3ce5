"""The sidebar's way into the one import operator."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
from bpy.types import Operator

from .state import browser


def start_import(caller: Operator, path: Path, **options: Any) -> set[Any]:
    """In a window it goes on in slices, and pushes its own undo step."""
    options.setdefault("max_texture_size", browser().max_texture_size)
    operators: Any = bpy.ops.import_scene
    try:
        operators.nrs("INVOKE_DEFAULT", filepath=str(path), show_dialog=False, **options)
    except RuntimeError as error:  # How an operator's error report reaches a script.
        caller.report({"ERROR"}, str(error).removeprefix("Error: ").strip())
        return {"CANCELLED"}
    return {"FINISHED"}
