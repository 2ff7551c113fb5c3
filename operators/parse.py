"""The stateless operator: lines become posts, and posts become terms."""

from typing import Any

from pyflink.datastream import ProcessFunction, RuntimeContext

from ..formats.parts import read_part
from ..formats.posts import parse_line
from ..models.post import Post
from ..models.settings import Settings
from .metrics import StageMetrics
from .records import PROGRESS, Send, notes
from .tickets import redeem
from .worker import load_pipeline


class Parse(ProcessFunction):
    def __init__(self, settings: Settings, max_text_chars: int, send: Send) -> None:
        self._settings = settings
        self._max_text_chars = max_text_chars
        self._send = send

    def open(self, runtime_context: RuntimeContext) -> None:
        self._terms = load_pipeline(self._settings).terms
        self._metrics = StageMetrics(runtime_context.get_metrics_group(), "parse")

    def process_element(self, value: bytes, ctx: ProcessFunction.Context) -> Any:
        with self._metrics.timed():
            stamp_ms, lines = read_part(redeem(value))
            posts, rejections = [], []
            for origin, line in lines:
                post = parse_line(line, origin, self._max_text_chars)
                (posts if isinstance(post, Post) else rejections).append(post)
            output = self._terms(posts)
        output.rejections += rejections
        self._metrics.add("posts", len(posts) + len(rejections))
        self._metrics.count(output)
        yield from self._send(output, stamp_ms)
        yield from notes("terms", output)
        yield PROGRESS, str(stamp_ms)
