"""`quadwatch doctor`: what this machine has, what it lacks, and how to mend it. It fetches nothing."""

import os
import shutil
from collections.abc import Callable
from functools import partial

from ..models.cache import cache_folder
from ..models.errors import InputError, JobError
from ..models.photos.addresses import check_photo_folder
from ..models.photos.settings import PhotoSettings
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
        "Photo models": partial(_photo_models, settings.photos),
        "Connector jar": partial(_jars, "connector"),
        "Broker jars": partial(_jars, "broker"),
        "GPU": partial(_gpu, settings.photos),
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


def _photo_models(settings: PhotoSettings) -> str:
    if not settings.enabled:
        return "not needed, since photos are off"
    from huggingface_hub import try_to_load_from_cache

    from ..models.photos import embedding, people

    check_photo_folder(settings)
    names = [embedding.MODEL_NAME, people.MODEL_NAME]
    if missing := [
        name for name in names if not isinstance(try_to_load_from_cache(name, "model.safetensors"), str)
    ]:
        return f"the first photo will fetch {' and '.join(missing)}: `quadwatch setup` does so now"
    return ", ".join(names)


def _jars(profile: Profile) -> str:
    folder = jar_folder(profile)
    return str(folder) if folder.exists() else f"{find_maven()} will fetch them on first use"


def _gpu(settings: PhotoSettings) -> str:
    if not settings.enabled:
        return "not needed, since photos are off"
    import torch

    from ..models.photos.device import choose_device

    if (device := choose_device(settings.coherence.device)).type == "cuda":
        return f"{torch.cuda.get_device_name(device)} scores the photos"
    if shutil.which("nvidia-smi") and settings.coherence.device == "auto":
        return "PyTorch cannot use the card, so the CPU scores the photos: match its CUDA build to the driver"
    return "none in use: the CPU scores the photos"


def _kafka(settings: RunSettings) -> str:
    check_source(settings)
    return f"{settings.kafka.brokers} has the topic {settings.kafka.topic}"


def _cluster(cluster: Cluster) -> str:
    check_cluster(cluster, {})
    return f"Flink {cluster.version()} at {cluster.url}, free slots: {cluster.free_slots()}"
