"""Starting the job on a cluster, and replacing a running one."""

import re
import tempfile
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

import msgspec

from ..models.codec import STATE_VERSION
from ..models.errors import InputError, JobError
from ..models.privacy_key import with_key
from .cluster import SOURCE_UID_PARAMETER, STATE_VERSION_PARAMETER, Cluster, Job
from .guard import check_change, check_savepoint, source_uid
from .java import QUICK_JVM_OPTIONS, find_java
from .photo_source import photo_job_name, photo_job_parameters
from .preflight import check_kafka
from .prepare import prepare_run
from .processes import FLINK_HOME, failure, flink_environment, kill_group, start_group
from .progress import Status
from .settings import RunSettings

_CHECKPOINT_FOLDER = "execution.checkpointing.dir"
_SUBMITTED = re.compile(r"Job has been submitted with JobID (\w+)")
_PROGRAM_FAILED = "org.apache.flink.client.program.ProgramAbortException"
"""After the cause, Flink's client adds this error, which says only that Python has exited."""
_UNREAD_STATE = "Cannot map checkpoint/savepoint state"


class Submission:
    """A job that is to run on a cluster, with its photo job. `flink` overrides their Flink options."""

    def __init__(
        self,
        cluster: Cluster,
        settings: RunSettings,
        flink: Mapping[str, str],
        status: Status,
        photo_cluster: Cluster | None = None,
    ) -> None:
        self._cluster, self._settings, self._flink, self._status = cluster, with_key(settings), flink, status
        self._photo_cluster = photo_cluster or cluster
        self._topic, self._name = settings.kafka.require_topic(), settings.kafka.name
        # A photo job has no end, so it would outlive a job that has one.
        self._with_photos = settings.photos.enabled and not settings.kafka.until_end

    def start(self, savepoint: str | None, photo_savepoint: str | None = None) -> str:
        """Returns the job's id once it works, and its photo job too."""
        # One that only the cluster can read is left to Flink, which refuses it with less to say.
        if savepoint is not None and (path := Path(savepoint.removeprefix("file:"))).exists():
            check_savepoint(path, self._settings, self._topic)
            savepoint = str(path.absolute())
        if photo_savepoint is not None and (path := Path(photo_savepoint.removeprefix("file:"))).exists():
            photo_savepoint = str(path.absolute())
        old_photo_job = self._check(resumes=savepoint is not None, replaced=None)
        job_id = self._run(savepoint)
        if self._settings.photos.enabled and not self._with_photos:
            self._status.say("A job with an end gets no photo job here: `quadwatch detect` scores its photos")
        self._renew_photo_job(old_photo_job, None, photo_savepoint)
        return job_id

    def replace(self, name_or_id: str | None, savepoint_folder: str | None) -> None:
        """Whatever can be checked is checked before the old job is touched."""
        job = self._cluster.find(name_or_id)
        if job.is_for_photos:
            raise InputError(f"{job.name} is a photo job: `submit` or `upgrade` of its own job renews it")
        try:
            check_change(job.parameters[SOURCE_UID_PARAMETER], source_uid(self._settings, self._topic))
            if (saved_version := job.parameters[STATE_VERSION_PARAMETER]) != str(STATE_VERSION):
                raise InputError(f"this release reads state format {STATE_VERSION}, not {saved_version}")
            old_photo_job = self._check(resumes=True, replaced=job)
        except InputError as error:
            raise InputError(f"{job.name} goes on unchanged: {error}") from None
        self._status.begin(f"Stopping {job.name} with a savepoint")
        savepoint = self._cluster.stop(job, savepoint_folder)
        # Printed now, so that it is on the screen even if this command is killed.
        print(f"Stopped {job.name}. Savepoint: {savepoint}", flush=True)
        try:
            self._run(savepoint)
        except (InputError, JobError) as error:
            photos = "" if self._shares_cluster else f"--photo-cluster {self._photo_cluster.url} "
            raise JobError(
                f"{error}. Nothing is lost: resume with `quadwatch submit --cluster {self._cluster.url} "
                f"{photos}--resume {savepoint}` and the old or corrected settings"
            ) from None
        self._renew_photo_job(old_photo_job, savepoint_folder, None)

    @property
    def _shares_cluster(self) -> bool:
        return self._photo_cluster.url == self._cluster.url

    def _check(self, resumes: bool, replaced: Job | None) -> Job | None:
        """Returns the photo job that runs now, which is to be renewed."""
        cluster, settings = self._cluster, self._settings
        if resumes and settings.kafka.until_end:
            raise InputError("a job that is resumed cannot be given an end")
        self._status.begin("Checking the cluster and the broker")
        check_cluster(cluster, self._flink)
        if (namesake := cluster.running(self._name)) and not (replaced and replaced.id == namesake.id):
            raise InputError(
                f"{self._name} is already running: use `quadwatch upgrade`, or give this job another --group"
            )
        needed = settings.job.parallelism
        slots = cluster.free_slots() + (replaced.parallelism if replaced else 0)
        if slots < needed:
            raise InputError(
                f"a parallelism of {needed} needs as many slots, and the cluster has {slots} to give"
            )
        old_photo_job = self._photo_cluster.running(photo_job_name(replaced.name if replaced else self._name))
        if self._with_photos:
            check_cluster(self._photo_cluster, self._flink)
            left = slots - needed if self._shares_cluster else self._photo_cluster.free_slots()
            left += old_photo_job.parallelism if old_photo_job else 0
            if left < settings.photos.parallelism:
                raise InputError(
                    f"the photo job needs {settings.photos.parallelism} of the slots, and {left} would be "
                    "left: add some, or give --photo-cluster or --no-photos"
                )
        check_kafka(settings)
        prepare_run(settings, self._status)
        return old_photo_job

    def _renew_photo_job(self, old: Job | None, folder: str | None, savepoint: str | None) -> None:
        """After the other job, so that no alert waits for this."""
        cluster = self._photo_cluster
        try:
            if old is not None:
                self._status.begin(f"Stopping {old.name}")
                saved = cluster.end(old, folder, cancel=old.state != "RUNNING")
                print(f"Stopped {old.name}. Savepoint: {saved}", flush=True)
                if old.parameters.items() >= photo_job_parameters(self._settings).items():
                    savepoint = savepoint or saved
            if self._with_photos:
                self._run(savepoint, for_photos=True)
        except (InputError, JobError) as error:
            raise JobError(
                f"{self._name} runs, but with no photo job: {error}. `quadwatch upgrade` tries again"
            ) from None

    def _run(self, savepoint: str | None, for_photos: bool = False) -> str:
        cluster, name = self._cluster, self._name
        if for_photos:
            cluster, name = self._photo_cluster, photo_job_name(name)
        self._status.begin(f"Submitting {name}")
        job_id = self._submit(cluster, savepoint, for_photos)
        self._status.begin("Waiting for its first checkpoint")
        cluster.wait_until_working(job_id)
        print(f"{'Resumed' if savepoint else 'Started'} {name} as job {job_id}", flush=True)
        return job_id

    def _submit(self, cluster: Cluster, savepoint: str | None, for_photos: bool) -> str:
        with tempfile.TemporaryDirectory(prefix="quadwatch-", ignore_cleanup_errors=True) as folder:
            settings, log = Path(folder, "settings.json"), Path(folder, "client.log")
            settings.write_bytes(msgspec.json.encode(self._settings))
            command = [
                *(FLINK_HOME / "bin/flink", "run", "--detached", "--jobmanager", cluster.url),
                *(() if savepoint is None else ("--fromSavepoint", savepoint)),
                *("--pyModule", "quadwatch.jobs.application", "--config", settings),
                *(["--photo-job"] if for_photos else []),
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
            deciding = "updates topic" if for_photos else "topic, method, regions or tile level"
            raise InputError(f"{savepoint} was saved by another kind of job, or under another {deciding}")
        raise failure("the job was not accepted", output)


def check_cluster(cluster: Cluster, flink: Mapping[str, str]) -> None:
    ours, theirs = version("apache-flink"), cluster.version()
    if ours.split(".")[:2] != theirs.split(".")[:2]:
        raise InputError(f"{cluster.url} runs Flink {theirs}, and Quadwatch is built on Flink {ours}")
    if _CHECKPOINT_FOLDER not in {*cluster.options(), *flink}:
        raise InputError(
            f"the cluster has no place for checkpoints: set {_CHECKPOINT_FOLDER} there, or with --flink"
        )
