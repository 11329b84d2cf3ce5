"""The add-on's module name: `nrs_importer`, or `bl_ext.<repository>.nrs_importer` once installed."""

ADDON = __name__.removesuffix(".blender.names")
