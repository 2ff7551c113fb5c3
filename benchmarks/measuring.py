"""What a command costs, with all the processes that it starts."""

import contextlib
import os
import platform
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

import psutil

QUADWATCH = Path(sys.executable).with_name("quadwatch")
MACHINE = f"{platform.platform()}, {os.cpu_count()} cores"
FIRST_SAMPLE_S, SAMPLE_EVERY_S = 0.02, 0.25
"""Samples come closer together at first, or a short command would have none."""


@dataclass
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float


def measure(command: list[str | Path]) -> Cost:
    """The JVM and the workers end without anyone collecting their usage, so it is sampled too."""
    cpu_s: dict[psutil.Process, float] = {}
    peak_bytes, pause_s = 0, FIRST_SAMPLE_S
    with tempfile.TemporaryFile() as log, ThreadPoolExecutor(1) as waiter:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=log)
        root, ending = psutil.Process(process.pid), waiter.submit(os.wait4, process.pid, 0)
        while not wait([ending], pause_s).done:
            resident_bytes, pause_s = 0, min(1.1 * pause_s, SAMPLE_EVERY_S)
            with contextlib.suppress(psutil.NoSuchProcess):
                for each in [root, *root.children(recursive=True)]:
                    cpu_s[each] = sum(each.cpu_times()[:2])
                    resident_bytes += each.memory_info().rss
            peak_bytes = max(peak_bytes, resident_bytes)
        wall_s = time.perf_counter() - started
        _, process.returncode, usage = ending.result()
        # A JVM can outlive its command by some seconds, and would slow whatever is measured next.
        psutil.wait_procs(cpu_s, timeout=30)
        if process.returncode:
            log.seek(0)
            sys.exit(log.read().decode(errors="replace"))
    return Cost(wall_s, max(sum(cpu_s.values()), usage.ru_utime + usage.ru_stime), peak_bytes / 1e6)


def count_lines(path: Path) -> int:
    with path.open("rb") as lines:
        return sum(1 for _ in lines)
