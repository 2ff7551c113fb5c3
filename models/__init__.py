"""The algorithms, as plain Python with no Flink import."""
