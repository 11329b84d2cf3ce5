"""The one browser, the timer that brings in its jobs' results, and Esc, which stops them.

It lives in Python alone, so neither a saved file nor the undo history knows of it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Operator

from ....browser.controller import Browser

if TYPE_CHECKING:
    from ....browser.opened import Opened

_POLL_SECONDS = 0.03
_POLLS_A_REDRAW = 5  # Of a progress bar.


class _State:
    browser = Browser()
    polls = 0
    shortcut: Any = None


def browser() -> Browser:
    return _State.browser


class WithPackage:
    """For an Operator or a Panel."""

    @classmethod
    def poll(cls, context: Context) -> bool:
        return browser().opened is not None

    @property
    def opened(self) -> Opened:
        opened = browser().opened
        assert opened, "poll has seen to it"
        return opened


def redraw() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            shown_in = {"VIEW_3D": "UI", "PREFERENCES": "WINDOW"}.get(area.type)
            for region in area.regions:
                if region.type == shown_in:
                    region.tag_redraw()


def redraw_soon() -> None:
    """Unlike `redraw`, this also works while drawing."""
    _State.polls = 0
    if not bpy.app.timers.is_registered(_poll):
        bpy.app.timers.register(_poll, first_interval=0.01, persistent=True)


def _poll() -> float | None:
    jobs = browser().jobs
    if jobs.collect() or not jobs.running or not _State.polls % _POLLS_A_REDRAW:
        redraw()
    _State.polls += 1
    return _POLL_SECONDS if jobs.running else None


class NRS_OT_stop(Operator):
    """Stop this work. What is done stays done"""

    bl_idname = "nrs.stop"
    bl_label = "Stop"
    bl_options = {"INTERNAL"}

    topic: StringProperty(description="Empty is all that is running", options={"SKIP_SAVE"})

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(browser().jobs.running)  # Or else Esc is not ours.

    def execute(self, context: Context) -> set[Any]:
        browser().cancel(*([self.topic] if self.topic else browser().jobs.running))
        redraw()
        return {"FINISHED"}


class NRS_OT_dismiss(Operator):
    """Put this message away"""

    bl_idname = "nrs.dismiss"
    bl_label = "Dismiss"
    bl_options = {"INTERNAL"}

    topic: StringProperty()

    def execute(self, context: Context) -> set[Any]:
        browser().cancel(self.topic)
        return {"FINISHED"}


CLASSES = (NRS_OT_stop, NRS_OT_dismiss)


def register() -> None:
    browser().jobs.on_start = redraw_soon
    if configuration := bpy.context.window_manager.keyconfigs.addon:
        items = configuration.keymaps.new(name="Window").keymap_items
        _State.shortcut = items, items.new(NRS_OT_stop.bl_idname, "ESC", "PRESS")


def unregister() -> None:
    if _State.shortcut:
        items, item = _State.shortcut
        items.remove(item)
    if bpy.app.timers.is_registered(_poll):
        bpy.app.timers.unregister(_poll)
    browser().jobs.stop()
    _State.browser, _State.shortcut = Browser(), None
