"""Assets to files, with no Blender."""
