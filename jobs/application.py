"""The program that Flink runs to get the job: under `quadwatch submit`, or in an application cluster."""

import argparse
import time

from ..models.codec import STATE_VERSION
from ..models.errors import InputError
from ..models.text.table import ensure_table
from .client import environment
from .cluster import SOURCE_UID_PARAMETER, STATE_VERSION_PARAMETER
from .cluster_commands import add_job_flags
from .flink_options import job_options
from .graph import build_live_job
from .guard import source_uid
from .options import run_settings
from .preflight import check_kafka
from .settings import RunSettings

_RETRY_S = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_job_flags(parser)
    parser.add_argument("--wait-for-kafka", action="store_true", help="and create the output topics")
    options = parser.parse_args()
    settings = run_settings(options)
    if options.wait_for_kafka:
        _wait_for_kafka(settings)

    env = environment(job_options(settings) | dict(options.flink))
    # The cluster shows these, so that an upgrade can be refused while the job still runs.
    env.get_config().set_global_job_parameters(
        {
            SOURCE_UID_PARAMETER: source_uid(settings, settings.kafka.require_topic()),
            STATE_VERSION_PARAMETER: str(STATE_VERSION),
        }
    )
    env.add_python_file(str(ensure_table()))
    build_live_job(env, settings)
    env.execute_async(settings.kafka.name)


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
