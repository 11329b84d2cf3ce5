"""What the readers make, the same for every game: textures, models, materials and outfits."""
