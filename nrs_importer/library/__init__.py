"""Many packages: a game folder's index, and references from one package into another."""
