"""The Active Object panel: what an imported object's tags say, with or without its package."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from bpy.types import Context, Operator, Panel

from ....wording import sentence
from ... import tags
from ..preferences import absolute, current_settings
from . import property_list
from .importing import start_import
from .state import browser
from .widgets import InSidebar, dimmed, paragraph


def _active(context: Context) -> Any:
    return context.active_object or {}


class _WithTaggedObject:
    @classmethod
    def poll(cls, context: Context) -> bool:
        return tags.PATH in _active(context)


class _WithSource:
    bl_options: Any = {"INTERNAL"}

    @classmethod
    def poll(cls: Any, context: Context) -> bool:
        cls.poll_message_set("This object does not say which file it came from")
        return tags.PATH in _active(context) and tags.SOURCE in _active(context)

    def source(self, context: Context) -> tuple[Path, str]:
        obj = _active(context)
        return absolute(str(obj[tags.SOURCE])), str(obj[tags.PATH])


class NRS_OT_show_in_browser(_WithSource, Operator):
    """Open this object's package in the sidebar, at its export"""

    bl_idname = "nrs.show_in_browser"
    bl_label = "Show in Browser"

    def execute(self, context: Context) -> set[Any]:
        path, export_path = self.source(context)
        browser().go_to(path, current_settings(), export_path)
        return {"FINISHED"}


class NRS_OT_import_again(_WithSource, Operator):
    """Refresh this object and its children from their package. Transforms and poses stay"""

    bl_idname = "nrs.import_again"
    bl_label = "Import Again"

    def execute(self, context: Context) -> set[Any]:
        from ....browser.opened import globs_for

        path, export_path = self.source(context)
        obj = _active(context)
        family = (c for c in obj.children_recursive if c.get(tags.SOURCE) == obj[tags.SOURCE])
        paths = [export_path, *tags.by_path(family)]
        return start_import(self, path, exports=globs_for(paths), existing="UPDATE")


class VIEW3D_PT_nrs_object(InSidebar, _WithTaggedObject, Panel):
    bl_label = "Active Object"

    def draw(self, context: Context) -> None:
        layout: Any = self.layout
        obj = _active(context)
        column = layout.column(align=True)
        paragraph(column, str(obj[tags.PATH]), "OBJECT_DATA")
        paragraph(dimmed(column), f"{obj.get(tags.CLASS, '')}, {obj.get(tags.GAME, '')}", "BLANK1")
        paragraph(dimmed(column), str(obj.get(tags.PACKAGE, "")), "PACKAGE")
        if error := obj.get(tags.ERROR):
            paragraph(layout.box(), sentence(str(error)), "ERROR", inset=10)
        column = layout.column(align=True)
        column.operator(NRS_OT_show_in_browser.bl_idname, icon="VIEWZOOM")
        column.operator(NRS_OT_import_again.bl_idname, icon="FILE_REFRESH")
        property_list.draw_tree(layout, context, property_list.OBJECT)


CLASSES = (NRS_OT_show_in_browser, NRS_OT_import_again, VIEW3D_PT_nrs_object)
