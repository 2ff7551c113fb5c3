"""The commands for clusters, and `doctor`. Each imports what it needs when it runs."""

import argparse
from collections.abc import Callable
from pathlib import Path

from .options import add_run_flags, add_topic_flags, run_settings

DEFAULT_PORT = 8081


def add_commands(add: Callable[..., argparse.ArgumentParser]) -> None:
    cluster = add("cluster", _cluster, "run a standalone Flink cluster on loopback, in the foreground")
    cluster.add_argument("folder", type=Path, metavar="DIR", help="for checkpoints, savepoints and logs")
    cluster.add_argument("--port", type=int, default=DEFAULT_PORT, help="of the web page; 0 for any")
    cluster.add_argument("--slots", type=int, default=1, metavar="N", help="TaskManagers, of one slot each")

    submit = add("submit", _submit, "start detecting on a Flink cluster")
    add_job_flags(submit)
    submit.add_argument("--resume", metavar="SAVEPOINT", help="a savepoint or checkpoint to go on from")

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


def _submit(options: argparse.Namespace) -> None:
    from .cluster import Cluster
    from .progress import Status
    from .submit import Submission

    settings = run_settings(options)
    with Status() as status:
        job_id = Submission(Cluster(options.cluster), settings, dict(options.flink), status).start(
            options.resume
        )
    print(f"Started {settings.kafka.name} as job {job_id}")


def _upgrade(options: argparse.Namespace) -> None:
    from .cluster import Cluster
    from .progress import Status
    from .submit import Submission

    settings, cluster = run_settings(options), Cluster(options.cluster)
    with Status() as status:
        submission = Submission(cluster, settings, dict(options.flink), status)
        job_id = submission.replace(cluster.find(options.job), options.savepoints)
    print(f"Resumed {settings.kafka.name} as job {job_id}")


def _stop(options: argparse.Namespace) -> None:
    from .cluster import Cluster

    cluster = Cluster(options.cluster)
    job = cluster.find(options.job)
    if not options.cancel:
        print(cluster.stop(job, options.savepoints))
        return
    cluster.cancel(job.id)
    if checkpoint := cluster.last_saved(job.id):
        print(checkpoint)


def _jobs(options: argparse.Namespace) -> None:
    import json
    from datetime import UTC, datetime

    from .cluster import Cluster

    cluster = Cluster(options.cluster)
    jobs = cluster.jobs()
    for job in jobs:
        started = datetime.fromtimestamp(job.started_ms // 1000, UTC).isoformat()
        saved = cluster.last_saved(job.id)
        if options.json:
            facts = {"name": job.name, "id": job.id, "state": job.state, "parallelism": job.parallelism}
            print(json.dumps(facts | {"started": started, "last_saved": saved}))
        else:
            print(f"{job.name}  {job.state}  {job.id}  parallelism {job.parallelism}  started {started}")
            print(f"  last saved: {saved or 'never'}")
    if not jobs and not options.json:
        print(f"{cluster.url} has no Quadwatch jobs.")


def _doctor(options: argparse.Namespace) -> None:
    from .doctor import run_doctor

    run_doctor(run_settings(options), options.cluster)
