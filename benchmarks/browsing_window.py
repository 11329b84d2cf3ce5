"""Run inside Blender's window: print how long the sidebar takes to lay out and draw PACKAGE."""

import os
import statistics
import sys
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

ROOT = Path(__file__).resolve().parents[1]
sys.path += [str(ROOT), str(ROOT / "build" / "site" / "cp{}{}".format(*sys.version_info))]
_REDRAWS = 25


def measuring(blender: Any) -> Iterator[None]:
    import nrs_importer
    from nrs_importer.blender.ui.sidebar.state import browser

    nrs_importer.register()
    manager = blender.context.window_manager
    area = next(area for area in manager.windows[0].screen.areas if area.type == "VIEW_3D")
    region = next(region for region in area.regions if region.type == "UI")
    area.spaces.active.show_region_ui = True
    blender.ops.nrs.open_package(filepath=sys.argv[-1])
    while region.active_panel_category in ("", "UNSUPPORTED") or not (opened := browser().opened):
        yield
    region.active_panel_category = "NRS"
    manager.nrs_browser.is_tree = False
    manager.nrs_browser.exports_active = 0
    while browser().jobs.running or len(manager.nrs_browser.exports) < len(opened.listing.rows):
        region.tag_redraw()
        yield

    starts: list[float] = []
    times: list[float] = []
    blender.types.VIEW3D_PT_nrs_game.prepend(lambda *_: starts.append(time.perf_counter()))
    blender.types.SpaceView3D.draw_handler_add(
        lambda: times.append(time.perf_counter() - starts[-1]), (), "UI", "POST_PIXEL"
    )
    while len(times) < _REDRAWS:
        region.tag_redraw()
        yield
    print("Redraw:", statistics.median(times), flush=True)


def step() -> float:
    try:
        next(_steps)
    except StopIteration:
        os._exit(0)
    except Exception:
        traceback.print_exc()
        os._exit(1)
    return 0.02


_steps = measuring(bpy)
bpy.app.timers.register(step, first_interval=0.5)
