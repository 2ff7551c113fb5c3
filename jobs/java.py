"""Finding a Java that Flink runs on."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from ..models.errors import InputError

JAVA_VERSION = 17
QUICK_JVM_OPTIONS = (
    # On a few cores, a concurrent collector and the optimising compiler take more time than they save.
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:+ExitOnOutOfMemoryError",
    "-XX:-UsePerfData",  # a killed JVM would leave its file behind
    "-Xms256m",
    "-Djava.net.preferIPv4Stack=true",
)


def find_java() -> Path:
    """The first that is new enough: in JAVA_HOME, on the PATH, or where `make` installs one."""
    folders = [os.environ.get("PATH", os.defpath), Path(sys.prefix, "java", "bin")]
    if home := os.environ.get("JAVA_HOME"):
        folders.insert(0, Path(home, "bin"))
    for folder in folders:
        if (java := shutil.which("java", path=folder)) and _major_version(java) >= JAVA_VERSION:
            return Path(java).absolute()
    raise InputError(
        f"Flink needs Java {JAVA_VERSION} or later: install it with `sudo apt install "
        f"openjdk-{JAVA_VERSION}-jre-headless` or `brew install openjdk@{JAVA_VERSION}`, or set JAVA_HOME"
    )


def _major_version(java: str) -> int:
    banner = subprocess.run([java, "-version"], capture_output=True, text=True, check=False).stderr
    version = re.search(r'version "(\d+)', banner)
    return int(version[1]) if version else 0
