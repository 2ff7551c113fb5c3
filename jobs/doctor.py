"""`quadwatch doctor`: what this machine has, what it lacks, and how to mend it. It fetches nothing."""

import os
import shutil
import subprocess
from collections.abc import Callable
from functools import partial

from ..models.cache import cache_folder
from ..models.errors import InputError, JobError
from ..models.text.table import table_path
from .cluster import Cluster
from .jars import Profile, find_maven, jar_folder
from .java import find_java
from .preflight import check_source
from .settings import RunSettings
from .submit import check_cluster


def run_doctor(settings: RunSettings, cluster_address: str | None) -> None:
    """Every check runs, so that one visit shows all the problems."""
    checks: dict[str, Callable[[], str]] = {
        "Java": lambda: str(find_java()),
        "Cache": _cache,
        "Model": _model,
        "Connector jar": partial(_jars, "connector"),
        "Broker jars": partial(_jars, "broker"),
        "GPU": _gpu,
    }
    if settings.kafka.brokers or settings.kafka.topic:
        checks["Kafka"] = partial(_kafka, settings)
    if cluster_address:
        checks["Cluster"] = partial(_cluster, Cluster(cluster_address))

    width, failed = max(map(len, checks)), []
    for name, check in checks.items():
        try:
            verdict, detail = "ok", check()
        except (InputError, JobError) as error:
            verdict, detail = "FAIL", str(error)
            failed.append(name)
        print(f"{verdict:4}  {name:{width}}  {detail}", flush=True)
    if failed:
        raise InputError(f"to be mended: {', '.join(failed)}")


def _cache() -> str:
    folder = cache_folder().absolute()
    nearest = next(each for each in (folder, *folder.parents) if each.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"{folder} cannot be written: set QUADWATCH_CACHE to a folder that can")
    return str(folder)


def _model() -> str:
    if not table_path().exists():
        raise InputError(
            f"{table_path()} is missing: run `quadwatch setup`, or copy it from a machine that has it"
        )
    return str(table_path())


def _jars(profile: Profile) -> str:
    folder = jar_folder(profile)
    return str(folder) if folder.exists() else f"{find_maven()} will fetch them on first use"


def _gpu() -> str:
    if not (tool := shutil.which("nvidia-smi")):
        return "none, and detection needs none"
    query = [tool, "--query-gpu=name", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True, check=False)
    if answer.returncode:
        return "nvidia-smi finds no working driver, and detection needs none"
    return ", ".join(answer.stdout.splitlines())


def _kafka(settings: RunSettings) -> str:
    check_source(settings)
    return f"{settings.kafka.brokers} has the topic {settings.kafka.topic}"


def _cluster(cluster: Cluster) -> str:
    check_cluster(cluster, {})
    return f"Flink {cluster.version()} at {cluster.url}, free slots: {cluster.free_slots()}"
