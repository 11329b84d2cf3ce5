"""Blender's list widget over rows that Python holds.

The widget needs a collection, so it gets one of blanks that know only their position. Those are
on the window manager, which Blender neither saves nor undoes, and which may change while drawing.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from bpy.props import IntProperty, StringProperty
from bpy.types import Context, UILayout

from .state import redraw_soon
from .widgets import UNIT, controls_of

_BLANKS_A_REDRAW = 2000  # 50,000 at once take 0.2 s.
_INDENT, _ARROW, _DEEPEST = 7, 15, 8


class Blank:
    position: IntProperty()


class RowList:
    """For a UIList, with `rows` and `draw_row`."""

    def rows(self) -> Sequence[Any]:
        raise NotImplementedError

    def draw_row(self, layout: UILayout, row: Any, blank: Any) -> None:
        raise NotImplementedError

    def draw_item(
        self,
        context: Context,
        layout: UILayout,
        data: Any,
        item: Any,
        icon: int,
        active_data: Any,
        active_property: str,
        index: int,
    ) -> None:
        rows = self.rows()
        if index < len(rows):
            self.draw_row(layout.row(align=True), rows[index], item)

    def draw_filter(self, context: Context, layout: UILayout) -> None:
        """The panel has its own filter: Blender's would sort and filter the blanks."""


def tooltip(rows: Callable[[], Sequence[Any]], describe: Callable[[Any], str]) -> Any:
    """The `tip` property of a blank."""

    def get(blank: Any) -> str:
        return "".join(map(describe, rows()[blank.position : blank.position + 1]))

    return StringProperty(get=get)


def draw_list(layout: UILayout, context: Context, name: str, count: int, height: int) -> None:
    """The controls have the blanks as `name`, and the active one's position as `name_active`."""
    controls = controls_of(context)
    if not fit(getattr(controls, name), count):
        redraw_soon()
    layout.template_list(
        f"NRS_UL_{name}",
        "",
        controls,
        name,
        controls,
        f"{name}_active",
        item_dyntip_propname="tip",
        rows=height,
        maxrows=height,
    )


def fit(blanks: Any, count: int) -> bool:
    """Go one step toward that many blanks, and say whether that was the last."""
    if len(blanks) - count > max(count, _BLANKS_A_REDRAW):
        blanks.clear()
    present = len(blanks)
    for position in range(present, min(count, present + _BLANKS_A_REDRAW)):
        blanks.add().position = position
    for position in range(present - 1, max(count, present - _BLANKS_A_REDRAW) - 1, -1):
        blanks.remove(position)
    return len(blanks) == count


def draw_branch(layout: UILayout, depth: int, operator: str = "", is_unfolded: bool = False) -> Any:
    """A row's indent, and with an operator its arrow, whose properties are returned."""
    if indent := _INDENT * min(depth, _DEEPEST) + (0 if operator else _ARROW):
        _cell(layout, indent).label(text="")
    if not operator:
        return None
    icon: Any = "DOWNARROW_HLT" if is_unfolded else "RIGHTARROW"
    return _cell(layout, _ARROW).operator(operator, text="", icon=icon, emboss=False)


def branch_width(depth: int) -> int:
    return _INDENT * min(depth, _DEEPEST) + _ARROW


def _cell(layout: UILayout, pixels: int) -> UILayout:
    cell = layout.row(align=True)
    cell.ui_units_x = pixels / UNIT
    return cell
