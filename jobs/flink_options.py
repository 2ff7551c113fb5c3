"""The Flink options that travel with a job, wherever it runs."""

from importlib.resources import files

import yaml

from .settings import RunSettings

FLINK_CONF = files("quadwatch.flink_conf")


def job_options(settings: RunSettings) -> dict[str, str]:
    return {
        **read_options("job.yaml"),
        **(read_options("live.yaml") if settings.kafka.brokers else {}),
        "parallelism.default": str(settings.job.parallelism),
        "execution.checkpointing.interval": f"{round(settings.checkpoint_interval_s * 1000)} ms",
    }


def photo_job_options(settings: RunSettings) -> dict[str, str]:
    """What the photo job has on top of `job_options`."""
    return read_options("photos.yaml") | {"parallelism.default": str(settings.photos.parallelism)}


def read_options(file: str) -> dict[str, str]:
    """One of the files in flink-conf."""
    return {name: str(value) for name, value in yaml.safe_load((FLINK_CONF / file).read_bytes()).items()}
