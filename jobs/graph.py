"""The Flink job graphs: one for files and one for Kafka, with the same stages in the middle."""

from functools import partial
from pathlib import Path

from pyflink.common import Types
from pyflink.datastream import DataStream, StreamExecutionEnvironment
from pyflink.table import StreamTableEnvironment

from ..formats.kafka_client import find_span
from ..operators.batch import spooled_parts, timed_part_type, with_stream_time
from ..operators.clock import RunClock
from ..operators.gather import gather, ticks
from ..operators.kafka import kafka_records, write_topic
from ..operators.parse import Parse
from ..operators.photo_signal import update_lines
from ..operators.records import NOTES, PROGRESS, Wrap, by_key, envelope_type, envelopes
from ..operators.rejections import rejected_lines
from ..operators.retention import Expire
from ..operators.sinks import line_sink
from ..operators.stage import CollectAndRunStage, RunStage
from ..operators.tickets import deposit
from ..operators.uids import with_source_uid, with_uids
from .guard import source_uid
from .jars import ensure_jars
from .settings import RunSettings
from .workspace import Workspace


def build_job(env: StreamExecutionEnvironment, settings: RunSettings, workspace: Workspace) -> None:
    """spool -> the stages -> files of updates and of notes."""
    wrap = _wrap(settings, is_embedded=True)
    updates, notes, _ = _stages(spooled_parts(env, workspace.spool, wrap), settings, wrap)
    _write_files(updates, workspace.updates)
    _write_files(notes, workspace.notes)


def build_live_job(env: StreamExecutionEnvironment, settings: RunSettings, is_embedded: bool = False) -> None:
    """Kafka -> gather -> clock -> the stages -> updates and rejections, to topics, files or both."""
    kafka, output, span = settings.kafka, settings.live_output(), find_span(settings.kafka)
    env.add_jars(*(jar.as_uri() for jar in ensure_jars("connector")))
    tables = StreamTableEnvironment.create(env)

    chunks = gather(tables, kafka_records(tables, kafka, span))
    chunks = with_uids(with_source_uid(chunks, source_uid(settings, kafka.require_topic())), "gather")
    if not kafka.until_end:
        chunks = chunks.union(with_uids(ticks(tables), "ticks"))
    clock = RunClock(settings.clock(span.starts, span.ends), kafka)
    parts = by_key(chunks).process(clock, timed_part_type()).name("clock").uid("clock").set_parallelism(1)
    updates, notes, progress = _stages(parts, settings, _wrap(settings, is_embedded))
    notes = notes.union(with_uids(parts.get_side_output(NOTES), "clock"))
    rejected = notes.flat_map(partial(rejected_lines, kafka.require_topic()), Types.STRING()).name(
        "rejections"
    )
    with_uids(rejected, "rejections")

    for name, lines, topic in (
        ("updates", updates, output.updates_topic),
        ("rejected", rejected, output.rejected_topic),
    ):
        if topic:
            write_topic(tables, lines, kafka, topic, name)
        if output.folder:
            _write_files(lines, Path(output.folder, name))
    if output.folder and output.retention_days:
        expire = Expire(
            [Path(output.folder, name) for name in ("updates", "rejected")], output.retention_days
        )
        progress.process(expire, Types.STRING()).name("expire").uid("expire").set_parallelism(1)
    if output.folder and kafka.until_end:
        _write_files(notes, Workspace(Path(output.folder)).notes)


def _wrap(settings: RunSettings, is_embedded: bool) -> Wrap:
    """One slot has one worker. A cluster's options are not ours, and could store records in flight."""
    return deposit if is_embedded and settings.job.parallelism == 1 else bytes


def _stages(
    parts: DataStream, settings: RunSettings, wrap: Wrap
) -> tuple[DataStream, DataStream, DataStream]:
    """parse -> the method's stages. Gives the updates, the notes, and the stamp of each batch."""
    letters = partial(envelopes, wrap)
    parse = Parse(settings, settings.job.max_text_chars, letters)
    stream = (
        with_uids(with_stream_time(parts), "batch").process(parse, envelope_type()).name("parse").uid("parse")
    )
    progress = with_uids(stream.get_side_output(PROGRESS), "progress")
    progress.print("progress").uid("progress")
    notes = [with_uids(stream.get_side_output(NOTES), "parse")]

    for name in settings.stage_names:
        send, sent_type = (
            (update_lines, Types.STRING()) if name == settings.stage_names[-1] else (letters, envelope_type())
        )
        # Each key of the second stage belongs to one region, and so hears from one key of the first.
        run = RunStage if name == settings.stage_names[1] else CollectAndRunStage
        stream = by_key(stream).process(run(name, settings, send), sent_type).name(name).uid(name)
        notes.append(with_uids(stream.get_side_output(NOTES), name))
    with_uids(stream.get_side_output(PROGRESS), "photos").print("photos").uid("photos")
    return stream, DataStream.union(*notes), progress


def _write_files(lines: DataStream, folder: Path) -> None:
    lines.sink_to(line_sink(folder)).name(folder.name).uid(folder.name)
