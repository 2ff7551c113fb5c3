"""The commands under `quadwatch photos witness`."""
