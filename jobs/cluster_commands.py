"""The commands for clusters, and `doctor`. Each imports what it needs when it runs."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from .options import add_run_flags, add_topic_flags, run_settings

if TYPE_CHECKING:
    from .progress import Status
    from .submit import Submission

DEFAULT_PORT = 8081


def add_commands(add: Callable[..., argparse.ArgumentParser]) -> None:
    cluster = add("cluster", _cluster, "run a standalone Flink cluster on loopback, in the foreground")
    cluster.add_argument("folder", type=Path, metavar="DIR", help="for checkpoints, savepoints and logs")
    cluster.add_argument("--port", type=int, default=DEFAULT_PORT, help="of the web page; 0 for any")
    cluster.add_argument(
        "--slots", type=int, default=2, metavar="N", help="TaskManagers, of one slot each; photos take one"
    )

    submit = add("submit", _submit, "start detecting on a Flink cluster")
    add_job_flags(submit)
    submit.add_argument("--resume", metavar="SAVEPOINT", help="a savepoint or checkpoint to go on from")
    submit.add_argument("--resume-photos", metavar="SAVEPOINT", help="the same for the photo job")

    jobs = add("jobs", _jobs, "list the Quadwatch jobs of a cluster")
    jobs.add_argument("--json", action="store_true", help="print JSON lines")

    stop = add("stop", _stop, "stop a job with a savepoint, and print its path")
    upgrade = add("upgrade", _upgrade, "stop a job with a savepoint, and resume it with new code or settings")
    add_job_flags(upgrade)

    stop.add_argument("--cancel", action="store_true", help="take no savepoint; print the last checkpoint")
    for command in (stop, upgrade):
        command.add_argument("job", nargs="?", metavar="JOB", help="its name or id, if several are running")
        command.add_argument("--savepoints", metavar="URI", help="folder to save in, if not the cluster's")
    for command in (submit, jobs, stop, upgrade):
        command.add_argument(
            "--cluster", default=f"localhost:{DEFAULT_PORT}", metavar="URL", help="default: %(default)s"
        )
        command.add_argument("--photo-cluster", metavar="URL", help="of the photo job, if it has its own")

    doctor = add(
        "doctor", _doctor, "check Java, jars, models, GPU, broker and cluster, and say how to mend each"
    )
    add_topic_flags(doctor)
    doctor.add_argument("--cluster", metavar="URL", help="also check this cluster")


def add_job_flags(parser: argparse.ArgumentParser) -> None:
    add_run_flags(parser)
    parser.add_argument(
        "--flink", type=_option, action="append", default=[], metavar="NAME=VALUE", help="a Flink option"
    )


def _option(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text}")
    return name, value


def _cluster(options: argparse.Namespace) -> None:
    from .local_cluster import local_cluster

    with local_cluster(options.folder, options.port, options.slots) as cluster:
        print(f"Flink is running at {cluster.url}. Ctrl-C stops it.", flush=True)
        cluster.serve()


def _submission(options: argparse.Namespace, status: "Status") -> "Submission":
    from .cluster import Cluster
    from .submit import Submission

    cluster, photo_cluster = Cluster(options.cluster), Cluster(options.photo_cluster or options.cluster)
    return Submission(cluster, run_settings(options), dict(options.flink), status, photo_cluster)


def _submit(options: argparse.Namespace) -> None:
    from .progress import Status

    with Status() as status:
        _submission(options, status).start(options.resume, options.resume_photos)


def _upgrade(options: argparse.Namespace) -> None:
    from .progress import Status

    with Status() as status:
        _submission(options, status).replace(options.job, options.savepoints)


def _stop(options: argparse.Namespace) -> None:
    """Standard output has one path, so that a script can pass it to `submit --resume`."""
    from .cluster import Cluster
    from .photo_source import photo_job_name

    cluster, photo_cluster = Cluster(options.cluster), Cluster(options.photo_cluster or options.cluster)
    job = cluster.find(options.job)
    photo_job = photo_cluster.running(photo_job_name(job.name))
    if saved := cluster.end(job, options.savepoints, options.cancel):
        print(saved, flush=True)
    if photo_job:
        saved = photo_cluster.end(
            photo_job, options.savepoints, options.cancel or photo_job.state != "RUNNING"
        )
        resume = f": resume it with --resume-photos {saved}" if saved else ""
        print(f"Stopped {photo_job.name} too{resume}", file=sys.stderr)


def _jobs(options: argparse.Namespace) -> None:
    import json
    from datetime import UTC, datetime

    from .cluster import Cluster

    clusters = {
        each.url: each for each in map(Cluster, filter(None, (options.cluster, options.photo_cluster)))
    }
    jobs = [(cluster, job) for cluster in clusters.values() for job in cluster.jobs()]
    for cluster, job in jobs:
        started = datetime.fromtimestamp(job.started_ms // 1000, UTC).isoformat()
        saved = cluster.last_saved(job.id)
        if options.json:
            facts = {"name": job.name, "id": job.id, "state": job.state, "parallelism": job.parallelism}
            print(json.dumps(facts | {"started": started, "last_saved": saved}))
        else:
            print(f"{job.name}  {job.state}  {job.id}  parallelism {job.parallelism}  started {started}")
            print(f"  last saved: {saved or 'never'}")
    if not jobs and not options.json:
        print(f"No Quadwatch job is on {' or '.join(clusters)}.")


def _doctor(options: argparse.Namespace) -> None:
    from .doctor import run_doctor

    run_doctor(run_settings(options), options.cluster)
