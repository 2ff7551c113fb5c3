"""Flink operators, sources and sinks. They hold no detection logic."""
