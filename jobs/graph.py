"""The Flink job graph."""

from pyflink.common import Types
from pyflink.datastream import DataStream, StreamExecutionEnvironment

from ..models.settings import STAGE_NAMES
from ..operators.batch import spool_batches
from ..operators.parse import Parse
from ..operators.records import NOTES, PROGRESS, by_key, envelope_type, envelopes, json_lines
from ..operators.sinks import line_sink
from ..operators.stage import RunStage
from ..operators.uids import with_uids
from .settings import RunSettings
from .workspace import Workspace


def build_job(env: StreamExecutionEnvironment, settings: RunSettings, workspace: Workspace) -> None:
    """spool -> batch -> parse -> context -> cells -> track -> updates, with notes on the side."""
    batches = with_uids(spool_batches(env, workspace.spool), "batch")

    parse = Parse(settings, settings.job.max_text_chars)
    stream = batches.process(parse, envelope_type()).name("parse").uid("parse")
    with_uids(stream.get_side_output(PROGRESS), "progress").print("progress").uid("progress")
    notes = [with_uids(stream.get_side_output(NOTES), "parse")]

    for name in STAGE_NAMES:
        send, sent_type = (
            (json_lines, Types.STRING()) if name == STAGE_NAMES[-1] else (envelopes, envelope_type())
        )
        stream = by_key(stream).process(RunStage(name, settings, send), sent_type).name(name).uid(name)
        notes.append(with_uids(stream.get_side_output(NOTES), name))

    stream.sink_to(line_sink(workspace.updates)).name("updates").uid("updates")
    DataStream.union(*notes).sink_to(line_sink(workspace.notes)).name("notes").uid("notes")
