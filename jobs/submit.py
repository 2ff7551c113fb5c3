"""Starting the job on a cluster, and replacing a running one."""

import re
import tempfile
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

import msgspec

from ..models.codec import STATE_VERSION
from ..models.errors import InputError, JobError
from .cluster import SOURCE_UID_PARAMETER, STATE_VERSION_PARAMETER, Cluster, Job
from .guard import check_change, check_savepoint, source_uid
from .java import QUICK_JVM_OPTIONS, find_java
from .preflight import check_kafka
from .prepare import prepare_models
from .processes import FLINK_HOME, failure, flink_environment, kill_group, start_group
from .progress import Status
from .settings import RunSettings

_CHECKPOINT_FOLDER = "execution.checkpointing.dir"
_SUBMITTED = re.compile(r"Job has been submitted with JobID (\w+)")
_PROGRAM_FAILED = "org.apache.flink.client.program.ProgramAbortException"
"""After the cause, Flink's client adds this error, which says only that Python has exited."""
_UNREAD_STATE = "Cannot map checkpoint/savepoint state"


class Submission:
    """A job that is to run on a cluster. `flink` holds Flink options that override the job's own."""

    def __init__(
        self, cluster: Cluster, settings: RunSettings, flink: Mapping[str, str], status: Status
    ) -> None:
        self._cluster, self._settings, self._flink, self._status = cluster, settings, flink, status
        self._topic = settings.kafka.require_topic()

    def start(self, savepoint: str | None) -> str:
        """Returns the job's id once the job works."""
        # One that only the cluster can read is left to Flink, which refuses it with less to say.
        if savepoint is not None and (path := Path(savepoint.removeprefix("file:"))).exists():
            check_savepoint(path, self._settings, self._topic)
            savepoint = str(path.absolute())
        self._check(resumes=savepoint is not None, replaced=None)
        return self._run(savepoint)

    def replace(self, job: Job, savepoint_folder: str | None) -> str:
        """Whatever can be checked is checked before the old job is touched."""
        try:
            check_change(job.parameters[SOURCE_UID_PARAMETER], source_uid(self._settings, self._topic))
            if (saved_version := job.parameters[STATE_VERSION_PARAMETER]) != str(STATE_VERSION):
                raise InputError(f"this release reads state format {STATE_VERSION}, not {saved_version}")
            self._check(resumes=True, replaced=job)
        except InputError as error:
            raise InputError(f"{job.name} goes on unchanged: {error}") from None
        self._status.begin(f"Stopping {job.name} with a savepoint")
        savepoint = self._cluster.stop(job, savepoint_folder)
        # Printed now, so that it is on the screen even if this command is killed.
        print(f"Stopped {job.name}. Savepoint: {savepoint}", flush=True)
        try:
            return self._run(savepoint)
        except (InputError, JobError) as error:
            raise JobError(
                f"{error}. Nothing is lost: resume with `quadwatch submit --cluster {self._cluster.url} "
                f"--resume {savepoint}` and the old or corrected settings"
            ) from None

    def _check(self, resumes: bool, replaced: Job | None) -> None:
        cluster, job, kafka = self._cluster, self._settings.job, self._settings.kafka
        if resumes and kafka.until_end:
            raise InputError("a job that is resumed cannot be given an end")
        self._status.begin("Checking the cluster and the broker")
        check_cluster(cluster, self._flink)
        others = [each for each in cluster.jobs() if replaced is None or each.id != replaced.id]
        if any(each.name == kafka.name and not each.has_ended for each in others):
            raise InputError(
                f"{kafka.name} is already running: use `quadwatch upgrade`, or give this job another --group"
            )
        slots = cluster.free_slots() + (replaced.parallelism if replaced else 0)
        if slots < job.parallelism:
            raise InputError(
                f"a parallelism of {job.parallelism} needs as many slots, and the cluster has {slots} to give"
            )
        check_kafka(self._settings)
        prepare_models(self._status)

    def _run(self, savepoint: str | None) -> str:
        self._status.begin("Submitting the job")
        job_id = self._submit(savepoint)
        self._status.begin("Waiting for the job's first checkpoint")
        self._cluster.wait_until_working(job_id)
        return job_id

    def _submit(self, savepoint: str | None) -> str:
        with tempfile.TemporaryDirectory(prefix="quadwatch-", ignore_cleanup_errors=True) as folder:
            settings, log = Path(folder, "settings.json"), Path(folder, "client.log")
            settings.write_bytes(msgspec.json.encode(self._settings))
            command = [
                *(FLINK_HOME / "bin/flink", "run", "--detached", "--jobmanager", self._cluster.url),
                *(() if savepoint is None else ("--fromSavepoint", savepoint)),
                *("--pyModule", "quadwatch.jobs.application", "--config", settings),
                *(f"--flink={name}={value}" for name, value in self._flink.items()),
            ]
            environment = flink_environment(find_java()) | {
                "FLINK_LOG_DIR": folder,
                "JVM_ARGS": " ".join(QUICK_JVM_OPTIONS),
            }
            client = start_group(command, log, environment)
            try:
                client.wait()
            finally:
                kill_group(client)
            output = log.read_text(errors="replace").partition(_PROGRAM_FAILED)[0]
        if submitted := _SUBMITTED.search(output):
            return submitted[1]
        if _UNREAD_STATE in output:
            raise InputError(f"{savepoint} was saved under another kafka.topic, regions or cells.tile_level")
        raise failure("the job was not accepted", output)


def check_cluster(cluster: Cluster, flink: Mapping[str, str]) -> None:
    ours, theirs = version("apache-flink"), cluster.version()
    if ours.split(".")[:2] != theirs.split(".")[:2]:
        raise InputError(f"{cluster.url} runs Flink {theirs}, and Quadwatch is built on Flink {ours}")
    if _CHECKPOINT_FOLDER not in {*cluster.options(), *flink}:
        raise InputError(
            f"the cluster has no place for checkpoints: set {_CHECKPOINT_FOLDER} there, or with --flink"
        )
