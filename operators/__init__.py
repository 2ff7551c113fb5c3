"""Flink operators, sources and sinks. They hold no detection logic."""

import builtins

# PyFlink's worker swaps `print` for a method, which numba cannot load with. Output is still logged.
builtins.print = getattr(getattr(builtins.print, "__self__", None), "_print", builtins.print)
