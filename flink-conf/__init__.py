"""Flink settings, shipped with the package."""
