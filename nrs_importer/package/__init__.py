"""What the games' packages have in common: the image, its tables, properties and payloads."""
