"""What the sidebar shows and does, with no Blender.

`controller` and what it imports load with the add-on, so they leave the readers to their jobs.
"""
