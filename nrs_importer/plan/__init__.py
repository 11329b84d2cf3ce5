"""All of an import that needs no Blender: what to take, how to rig and shade it, what it costs."""
