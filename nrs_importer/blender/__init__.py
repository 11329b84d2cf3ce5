"""The only part that imports `bpy`. It knows no bytes."""
