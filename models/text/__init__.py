"""From text to terms, vectors and categories, in any script."""
