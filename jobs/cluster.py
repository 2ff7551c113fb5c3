"""A Flink cluster's REST interface."""

import http.client
import time
import urllib.error
import urllib.request
from dataclasses import dataclass
from typing import Any

import msgspec

from ..models.errors import InputError, JobError
from .processes import failure

POLL_S = 0.5
REQUEST_TIMEOUT_S = 30
_STALE_S = 3
"""How old Flink's list of a job's checkpoints can be: the default of its `web.refresh-interval`."""

SOURCE_UID_PARAMETER = "quadwatch.source-uid"
STATE_VERSION_PARAMETER = "quadwatch.state-version"
PHOTO_SOURCE_PARAMETER = "quadwatch.photo-source"
"""A photo job has this in place of the source uid."""
_ENDED = ("FINISHED", "CANCELED", "FAILED")


@dataclass(frozen=True)
class Job:
    id: str
    name: str
    state: str
    started_ms: int
    parallelism: int
    parameters: dict[str, str]

    @property
    def has_ended(self) -> bool:
        return self.state in _ENDED

    @property
    def is_for_photos(self) -> bool:
        return PHOTO_SOURCE_PARAMETER in self.parameters


class Cluster:
    def __init__(self, address: str) -> None:
        """`address` is HOST:PORT or a URL."""
        self.url = (address if "://" in address else f"http://{address}").rstrip("/")

    def version(self) -> str:
        return self._call("overview")["flink-version"]

    def free_slots(self) -> int:
        return self._call("overview")["slots-available"]

    def options(self) -> dict[str, str]:
        return {option["key"]: option["value"] for option in self._call("jobmanager/config")}

    def jobs(self) -> list[Job]:
        """Quadwatch's jobs, oldest first."""
        jobs = []
        for job in self._call("jobs/overview")["jobs"]:
            # A job that is still starting has no settings to show yet.
            config = self._call(f"jobs/{job['jid']}/config").get("execution-config") or {}
            if STATE_VERSION_PARAMETER in (parameters := config.get("user-config", {})):
                facts = job["jid"], job["name"], job["state"], job["start-time"], config["job-parallelism"]
                jobs.append(Job(*facts, parameters))
        return sorted(jobs, key=lambda job: job.started_ms)

    def find(self, name_or_id: str | None) -> Job:
        """The job with that name or id, among those that have not ended. With none given, the only one.

        A photo job goes with the job whose updates it reads, and is found only by name, or if it is alone.
        """
        jobs = [job for job in self.jobs() if not job.has_ended and name_or_id in (None, job.name, job.id)]
        jobs = [job for job in jobs if not job.is_for_photos] or jobs
        if not jobs:
            which = "no Quadwatch job" if name_or_id is None else f"no Quadwatch job called {name_or_id}"
            raise InputError(f"{which} is running on {self.url} (see `quadwatch jobs`)")
        if len(jobs) > 1:
            raise InputError(f"several jobs are running: name one of {', '.join(job.name for job in jobs)}")
        return jobs[0]

    def running(self, name: str) -> Job | None:
        return next((job for job in self.jobs() if job.name == name and not job.has_ended), None)

    def last_saved(self, job_id: str) -> str | None:
        """The newest savepoint or checkpoint that the job wrote, or else the one that it resumed."""
        latest = self._call(f"jobs/{job_id}/checkpoints")["latest"]
        written = [latest[kind] for kind in ("completed", "savepoint") if latest[kind]]
        newest = max(written, key=lambda each: each["id"], default=latest["restored"])
        return newest and newest["external_path"]

    def stop(self, job: Job, folder: str | None) -> str:
        """End the job with a savepoint, and return its path. Open events stay open in it."""
        if job.state != "RUNNING":
            raise InputError(
                f"{job.name} is {job.state.lower()}, and cannot take a savepoint: "
                "`quadwatch stop --cancel` ends it and prints its last checkpoint"
            )
        request = {"drain": False, "formatType": "CANONICAL", "targetDirectory": folder}
        trigger = self._call(f"jobs/{job.id}/stop", request)["request-id"]
        while not (outcome := self._call(f"jobs/{job.id}/savepoints/{trigger}").get("operation")):
            time.sleep(POLL_S)
        if "location" not in outcome:
            raise failure(f"{job.name} could not be stopped", outcome["failure-cause"]["stack-trace"])
        time.sleep(_STALE_S)  # or `last_saved` could still name the checkpoint before it
        return outcome["location"]

    def cancel(self, job_id: str) -> None:
        """End the job at once. Its checkpoints stay, and `last_saved` then gives the very last."""
        self._call(f"jobs/{job_id}?mode=cancel", method="PATCH")
        while self._state(job_id) not in _ENDED:
            time.sleep(POLL_S)
        time.sleep(_STALE_S)

    def end(self, job: Job, folder: str | None, cancel: bool) -> str | None:
        """Stop or cancel the job, and return what it can be resumed from."""
        if not cancel:
            return self.stop(job, folder)
        self.cancel(job.id)
        return self.last_saved(job.id)

    def wait_until_working(self, job_id: str) -> None:
        """Until the job's first checkpoint. One that fails before that has written nothing, and is cancelled.

        That a job runs proves little: a worker's missing package or unreadable state shows only later.
        """
        while (state := self._state(job_id)) != "FINISHED":
            if state != "INITIALIZING" and self._has_checkpoint(job_id):
                return
            if failures := self._call(f"jobs/{job_id}/exceptions")["exceptionHistory"]["entries"]:
                time.sleep(_STALE_S)
                if state not in _ENDED:
                    if self._has_checkpoint(job_id):
                        return
                    self.cancel(job_id)
                raise failure("the job failed as it started", failures[-1]["stacktrace"])
            if state == "CANCELED":
                raise JobError("the job was cancelled as it started")
            time.sleep(POLL_S)

    def _has_checkpoint(self, job_id: str) -> bool:
        return self._call(f"jobs/{job_id}/checkpoints")["counts"]["completed"] > 0

    def _state(self, job_id: str) -> str:
        return self._call(f"jobs/{job_id}/status")["status"]

    def _call(self, path: str, body: object = None, method: str | None = None) -> Any:
        try:
            request = urllib.request.Request(
                f"{self.url}/{path}",
                data=None if body is None else msgspec.json.encode(body),
                headers={"Content-Type": "application/json"},
                method=method,
            )
            with urllib.request.urlopen(request, timeout=REQUEST_TIMEOUT_S) as response:
                return msgspec.json.decode(response.read())
        except urllib.error.HTTPError as error:
            if error.headers.get_content_type() != "application/json":
                raise InputError(f"no Flink cluster answers at {self.url}: {error}") from None
            trace = "\n".join(msgspec.json.decode(error.read()).get("errors", []))
            raise failure(f"{self.url} refused a request", trace) from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            cause = error.reason if isinstance(error, urllib.error.URLError) else error
            raise InputError(f"no Flink cluster answers at {self.url}: {cause}") from None
