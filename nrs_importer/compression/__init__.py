"""Segments, their blocks, and the codecs that unpack them."""
