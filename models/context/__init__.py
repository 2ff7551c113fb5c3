"""What only a whole region can know: repeated ids, authors, default points, and how rare each term is."""
