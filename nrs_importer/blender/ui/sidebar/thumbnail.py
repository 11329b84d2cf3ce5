"""The active texture's picture as an icon. An image data-block would end up in the user's file."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ....browser.details import Thumbnail


class _Shown:
    previews: Any = None
    thumbnail: Thumbnail | None = None


def icon_for(thumbnail: Thumbnail) -> int:
    import bpy.utils.previews

    if thumbnail is not _Shown.thumbnail:
        release()
        _Shown.previews, _Shown.thumbnail = bpy.utils.previews.new(), thumbnail
        preview = _Shown.previews.new("thumbnail")
        preview.image_size = thumbnail.width, thumbnail.height
        preview.image_pixels.foreach_set(memoryview(thumbnail.rgba).cast("i"))
    return _Shown.previews["thumbnail"].icon_id


def release() -> None:
    if _Shown.previews is not None:
        _Shown.previews.close()
    _Shown.previews = _Shown.thumbnail = None
