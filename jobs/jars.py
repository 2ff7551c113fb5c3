"""The jars that flink-conf/pom.xml pins, which Maven fetches into the cache on first use."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path
from typing import Literal

from filelock import FileLock

from ..models.cache import cache_folder
from ..models.errors import InputError
from .java import find_java

Profile = Literal["connector", "broker"]

_POM = files("quadwatch.flink_conf") / "pom.xml"


def jar_folder(profile: Profile) -> Path:
    """It exists only once it is complete. A changed pom gets a new one."""
    return (
        cache_folder().absolute() / "jars" / f"{profile}-{hashlib.sha256(_POM.read_bytes()).hexdigest()[:12]}"
    )


def ensure_jars(profile: Profile) -> list[Path]:
    """The class path of Flink's Kafka connector, or of the broker."""
    folder = jar_folder(profile)
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        # Two Mavens at once can spoil each other's downloads.
        with FileLock(folder.parent / "lock"), tempfile.TemporaryDirectory(dir=folder.parent) as aside:
            if not folder.exists():  # another command may have been quicker
                _fetch(profile, Path(aside, "jars"))
                Path(aside, "jars").rename(folder)
    return sorted(folder.glob("*.jar"))


def find_maven() -> Path:
    """On the PATH, or where `make` installs it."""
    folders = [os.environ.get("PATH", os.defpath), str(Path(sys.prefix, "maven", "bin"))]
    if maven := shutil.which("mvn", path=os.pathsep.join(folders)):
        return Path(maven)
    raise InputError(
        "the Kafka jars are missing, and fetching them needs Maven: install it with "
        "`sudo apt install maven` or `brew install maven`"
    )


def _fetch(profile: Profile, folder: Path) -> None:
    command = [find_maven(), "--batch-mode", "--quiet", "--file", str(_POM), "--activate-profiles", profile]
    maven = subprocess.run(
        [*command, "dependency:copy-dependencies", f"-DoutputDirectory={folder}"],
        env=os.environ | {"JAVA_HOME": str(find_java().resolve().parents[1])},
        capture_output=True,
        text=True,
        check=False,
    )
    if maven.returncode:
        error = re.search(r"\[ERROR\] (.*)", maven.stdout)
        cause = error[1] if error else " ".join(maven.stderr.split())
        raise InputError(f"Maven could not fetch the Kafka {profile}'s jars: {cause}")
