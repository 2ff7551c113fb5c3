"""The program that Flink runs to get the job: under `quadwatch submit`, or in an application cluster."""

import argparse
import tempfile
import time
import zipfile
from pathlib import Path

from msgspec.structs import replace

from ..models.codec import STATE_VERSION
from ..models.errors import InputError
from ..models.fitted import MANIFEST_FILE, part_path, read_manifest
from ..models.privacy_key import with_key
from ..models.text.table import ensure_table
from .client import environment
from .cluster import SOURCE_UID_PARAMETER, STATE_VERSION_PARAMETER
from .cluster_commands import add_job_flags
from .flink_options import job_options, photo_job_options
from .graph import build_live_job
from .guard import source_uid
from .options import run_settings
from .photo_graph import build_live_photo_job
from .photo_source import photo_job_name, photo_job_parameters
from .preflight import check_kafka
from .settings import RunSettings

_RETRY_S = 10
_SHIPPED_MODEL = "model"
"""Flink unpacks the model under this name in each worker's working folder."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_job_flags(parser)
    parser.add_argument("--wait-for-kafka", action="store_true", help="and create the output topics")
    parser.add_argument("--photo-job", action="store_true", help="the photo job, not the one for the text")
    options = parser.parse_args()
    settings = run_settings(options)
    if options.wait_for_kafka:
        _wait_for_kafka(settings)

    if options.photo_job:
        name, build, flink = (
            photo_job_name(settings.kafka.name),
            build_live_photo_job,
            photo_job_options(settings),
        )
        parameters = photo_job_parameters(settings)
    else:
        settings, name, build, flink = with_key(settings), settings.kafka.name, build_live_job, {}
        # The cluster shows these, so that an upgrade can be refused while the job still runs.
        parameters = {
            SOURCE_UID_PARAMETER: source_uid(settings, settings.kafka.require_topic()),
            STATE_VERSION_PARAMETER: str(STATE_VERSION),
        }
    env = environment(job_options(settings) | flink | dict(options.flink))
    env.get_config().set_global_job_parameters(parameters)
    env.add_python_file(str(ensure_table()))
    with tempfile.TemporaryDirectory(prefix="quadwatch-") as scratch:
        if settings.model:
            env.add_python_archive(_archive(Path(settings.model), Path(scratch, "model.zip")), _SHIPPED_MODEL)
            settings = replace(settings, model=_SHIPPED_MODEL)
        build(env, settings)
        env.execute_async(name)


def _archive(model: Path, path: Path) -> str:
    """Only the model's own files: a user may keep much else in its folder."""
    with zipfile.ZipFile(path, "w", strict_timestamps=False) as archive:
        for file in (model / MANIFEST_FILE, *(part_path(model, part) for part in read_manifest(model).parts)):
            archive.write(file, file.name)
    return str(path)


def _wait_for_kafka(settings: RunSettings) -> None:
    """An application cluster runs this program again whenever its JobManager starts, and ends if it fails."""
    while True:
        try:
            return check_kafka(settings)
        except InputError as error:
            print(f"Waiting for Kafka: {error}", flush=True)
            time.sleep(_RETRY_S)


if __name__ == "__main__":
    main()
