"""The plain way, for comparison: PyFlink record by record, and a transformer on every post.

    python benchmarks/plain_job.py POSTS.jsonl OUT

It stops at each cell's count and coherence in a sliding window, so it does less than Quadwatch does.
"""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from datetime import datetime

import numpy as np
from pyflink.common import Encoder, Time, Types, WatermarkStrategy
from pyflink.common.watermark_strategy import TimestampAssigner
from pyflink.datastream import MapFunction, ProcessWindowFunction, RuntimeContext, StreamExecutionEnvironment
from pyflink.datastream.connectors.file_system import FileSink, FileSource, StreamFormat
from pyflink.datastream.window import SlidingEventTimeWindows
from quadwatch.jobs.client import listen_on_loopback_only
from quadwatch.models.text.table import MODEL_NAME

CELL_DEGREES = 0.01
WINDOW_MINUTES = 60
SLIDE_MINUTES = 10

Embedded = tuple[str, int, bytes]


class Embed(MapFunction):
    def open(self, runtime_context: RuntimeContext) -> None:
        from sentence_transformers import SentenceTransformer

        self._model = SentenceTransformer(MODEL_NAME, device="cpu")

    def map(self, value: str) -> Embedded:
        post = json.loads(value)
        vector = self._model.encode(post["text"], normalize_embeddings=True, show_progress_bar=False)
        cell = f"{post['lat'] // CELL_DEGREES}/{post['lon'] // CELL_DEGREES}"
        return cell, int(datetime.fromisoformat(post["time"]).timestamp() * 1000), vector.tobytes()


class PostTime(TimestampAssigner):
    def extract_timestamp(self, value: Embedded, record_timestamp: int) -> int:
        return value[1]


class Coherence(ProcessWindowFunction):
    def process(
        self, key: str, context: ProcessWindowFunction.Context, elements: Iterable[Embedded]
    ) -> Iterator[str]:
        vectors = np.array([np.frombuffer(vector, np.float32) for _, _, vector in elements])
        yield f"{key} {context.window().end} {len(vectors)} {np.linalg.norm(vectors.mean(axis=0)):.3f}"


def main(posts: str, out: str) -> None:
    # One thread, as in Quadwatch's workers. On two idle cores a second adds 15%; on busy ones it is
    # many times slower, which would flatter Quadwatch.
    os.environ.update(_python_worker_execution_mode="process", OMP_NUM_THREADS="1")
    listen_on_loopback_only()
    env = StreamExecutionEnvironment.get_execution_environment()
    env.set_parallelism(1)
    env.set_python_executable(sys.executable)
    source = FileSource.for_record_stream_format(StreamFormat.text_line_format(), posts).build()
    (
        env.from_source(source, WatermarkStrategy.no_watermarks(), "posts")
        .map(Embed(), Types.TUPLE([Types.STRING(), Types.LONG(), Types.PRIMITIVE_ARRAY(Types.BYTE())]))
        .assign_timestamps_and_watermarks(
            WatermarkStrategy.for_monotonous_timestamps().with_timestamp_assigner(PostTime())
        )
        .key_by(lambda post: post[0], Types.STRING())
        .window(SlidingEventTimeWindows.of(Time.minutes(WINDOW_MINUTES), Time.minutes(SLIDE_MINUTES)))
        .process(Coherence(), Types.STRING())
        .sink_to(FileSink.for_row_format(out, Encoder.simple_string_encoder()).build())
    )
    env.execute("plain")


if __name__ == "__main__":
    main(*sys.argv[1:])
