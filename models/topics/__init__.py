"""Topics, and the ensemble that ranks posts by them."""
