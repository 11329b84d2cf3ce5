"""Builds ooz, the open Oodle decoder: to WebAssembly for the add-on, natively for development."""
