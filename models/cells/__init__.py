"""Sliding windows and baselines in the cells of the quadtree, and the anomaly candidates that they raise."""
