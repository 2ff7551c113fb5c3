"""Times `quadwatch convert` on a CSV in random order of time, beside pandas doing the same with no checks.

python benchmarks/convert.py [--rows 1000000] [--no-peer]
"""

import argparse
import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

PEER = """
import sys, pandas as pd
table = pd.read_csv(sys.argv[1], dtype={"id": str})
table["created_at"] = pd.to_datetime(table["created_at"], utc=True, format="ISO8601")
table = table.sort_values("created_at", kind="stable")
table.to_json(sys.stdout, orient="records", lines=True, date_format="iso")
"""
WORDS = ["power", "is", "out", "on", "the", "whole", "street,", "café", '"fire"', "near", "#station", "again"]
SPAN_S = 30 * 86_400


def write_table(path: Path, rows: int) -> None:
    draw = random.Random(1)
    texts = [" ".join(draw.choices(WORDS, k=draw.randint(5, 25))) for _ in range(10_000)]
    start = datetime(2025, 6, 1, tzinfo=timezone(timedelta(hours=2)))
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "created_at", "Latitude", "Longitude", "username", "caption"])
        writer.writerows(
            (
                1_900_000_000_000_000_001 + 7 * row,
                (start + timedelta(seconds=int(draw.random() * SPAN_S))).isoformat(),
                f"{52.3 + draw.random() / 10:.5f}",
                f"{4.8 + draw.random() / 5:.5f}",
                f"user_{row % 50_021}",
                texts[row % len(texts)],
            )
            for row in range(rows)
        )


def measure(name: str, command: list[str | Path], out: Path, rows: int) -> None:
    started = time.monotonic()
    with out.open("wb") as file:
        process = subprocess.Popen(command, stdout=file)
        _, status, usage = os.wait4(process.pid, 0)
    wall_s = time.monotonic() - started
    with out.open("rb") as file:
        written = sum(1 for _ in file)
    if status or written != rows:
        sys.exit(f"{name} ended with status {status} after {written:,} lines")
    peak_mb = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    print(
        f"{name}: {wall_s:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} s of CPU, {peak_mb:,.0f} MB at most"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--no-peer", action="store_true", help="pandas needs about 1 GB a million rows")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        table, out = Path(folder, "posts.csv"), Path(folder, "posts.jsonl")
        write_table(table, options.rows)
        print(f"{options.rows:,} rows, {table.stat().st_size / 1e6:,.0f} MB", flush=True)
        quadwatch = Path(sys.executable).with_name("quadwatch")
        measure("quadwatch convert", [quadwatch, "convert", table], out, options.rows)
        if not options.no_peer:
            measure("pandas", [sys.executable, "-c", PEER, table], out, options.rows)


if __name__ == "__main__":
    main()
