"""Time on a live stream, with no Flink and no broker."""

import json
from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st
from quadwatch.formats.clock import Clock, ClockState
from quadwatch.formats.silence import Question, Silence
from quadwatch.models.codec import decode, encode

START_S = 1_427_446_800
LATENESS_S = 30
QUIET_S = 10


def line(second):
    time = datetime.fromtimestamp(START_S + second, UTC).isoformat()
    return json.dumps({"id": str(second), "time": time, "lat": 1, "lon": 1, "user": "u", "text": ""}).encode()


class Timeline:
    """Times are seconds from START_S. The state goes through its codec at every call, as in a restart."""

    def __init__(self, partitions, batch_posts=1000, ends=None):
        self.clock = Clock(
            lateness_ms=LATENESS_S * 1000,
            future_tolerance_ms=60_000,
            batch_posts=batch_posts,
            batch_bytes=1 << 20,
            max_text_chars=100,
            starts=dict.fromkeys(range(partitions), 0),
            ends=ends,
        )
        self.state, self.shelf, self.silence = self.clock.start(), {}, Silence(QUIET_S * 1000)
        self.offsets, self.rejected, self.batches, self.wall_s = {}, {}, [], 0

    def read(self, *posts, written_s=10**6, only_full=False):
        records = []
        for partition, post in posts:
            offset = self.offsets[partition] = self.offsets.get(partition, -1) + 1
            value = post if isinstance(post, bytes) else line(post)
            records.append((partition, offset, (START_S + written_s) * 1000, value))
        output = self.clock.take(self.state, self.shelf, records)
        assert output.counts["read"] == len(posts)
        self.rejected |= {each.origin: each.reason for each in output.rejections}
        return self.release(only_full)

    def wait(self, seconds, drained):
        """The broker gives this answer once a second."""
        for _ in range(seconds):
            self.wall_s += 1
            self.silence.hear(self.state, Question.about(self.state, self.wall_s * 1000), drained)
        return self.release()

    def finish(self):
        self.clock.finish(self.state)
        return self.release()

    def release(self, only_full=False):
        seconds = []
        while batch := self.clock.release(self.state, self.shelf, only_full):
            self.batches.append(batch)
            seconds += seconds_in(batch)
        self.state = decode(encode(self.state), ClockState)
        return sorted(seconds)


def seconds_in(batch):
    return [int(json.loads(each.partition(b" ")[2])["id"]) for each in batch.lines]


def test_a_step_is_released_once_every_partition_has_passed_it_by_the_lateness():
    timeline = Timeline(2)
    assert timeline.read((0, 10), (0, 500), (1, 59), (1, 89)) == []
    assert timeline.read((1, 90)) == [10, 59]
    assert timeline.finish() == [89, 90, 500]
    assert timeline.shelf == timeline.state.bundles == {}


def test_a_post_is_late_only_against_its_own_partition():
    timeline = Timeline(2)
    timeline.read((0, 1000), (0, 970), (0, 969), (1, 5))
    assert timeline.rejected == {"0:2": "late"}


def test_a_post_from_the_future_is_rejected_and_makes_no_other_late():
    timeline = Timeline(1)
    timeline.read((0, 161), (0, 160), (0, 70), written_s=100)
    assert timeline.rejected == {"0:0": "future_time"}
    assert timeline.finish() == [70, 160]


def test_a_record_with_no_time_is_rejected_at_once_and_one_that_only_the_slow_parser_reads_counts():
    timeline = Timeline(1)
    timeline.read((0, b""), (0, b'{"id": 1}'), (0, line(5)[:-1] + b', "extra": NaN}'))
    assert timeline.rejected == {"0:0": "broken_json", "0:1": "missing_time"}
    assert timeline.finish() == [5]


def test_a_backlog_is_released_in_full_batches():
    timeline = Timeline(1, batch_posts=8)
    for minute in range(100):
        timeline.read((0, minute * 60), only_full=True)
    assert [len(batch.lines) for batch in timeline.batches] == [8] * 12


def test_a_partition_at_its_end_holds_nothing_back():
    assert Timeline(3, ends={0: 9, 1: 1, 2: 0}).read((1, 0), (0, 100), (0, 500)) == [0, 100]


def test_an_idle_partition_follows_the_others_and_its_old_posts_are_then_late():
    timeline = Timeline(2)
    assert timeline.read((0, 10), (0, 100)) == []
    assert timeline.wait(QUIET_S, {0: False, 1: True}) == []
    assert timeline.wait(1, {0: False, 1: True}) == [10]
    timeline.read((1, 59), (1, 60))
    assert timeline.rejected == {"1:0": "late"}


def test_an_idle_partition_does_not_follow_posts_read_after_the_broker_was_asked():
    timeline = Timeline(2)
    timeline.read((0, 10))
    timeline.wait(QUIET_S + 1, {0: False, 1: True})
    question = Question.about(timeline.state, 20_000)
    timeline.read((0, 5000))
    timeline.silence.hear(timeline.state, question, {0: False, 1: True})
    assert timeline.release() == []
    timeline.read((1, 20))
    assert timeline.rejected == {}


def test_in_a_quiet_topic_time_runs_on_from_the_newest_post():
    timeline = Timeline(2)
    timeline.read((0, 10), (1, 50))
    assert timeline.wait(40, {0: True, 1: True}) == []
    assert timeline.wait(1, {0: True, 1: True}) == [10, 50]
    timeline.wait(600, {0: True, 1: True})
    assert (timeline.batches[-1].until_ms, timeline.batches[-1].lines) == ((START_S + 660) * 1000, [])


def test_a_backlog_a_stopped_broker_and_an_empty_topic_are_not_quiet():
    timeline = Timeline(2)
    timeline.wait(1000, {0: True, 1: True})
    assert timeline.batches == []
    timeline.read((0, 50))
    for drained in ({0: True, 1: False}, None):
        assert timeline.wait(1000, drained) == []
        assert timeline.wait(QUIET_S, {0: True, 1: True}) == []
        timeline.wait(1, None)
    timeline.read((0, 20), (1, 0))
    assert timeline.rejected == {}


def test_a_new_partition_is_waited_for():
    timeline = Timeline(1)
    timeline.wait(1, {0: True, 1: False})
    assert timeline.read((0, 10), (0, 500)) == []
    assert timeline.read((1, 20), (1, 100)) == [10, 20]


@given(
    st.lists(st.lists(st.integers(-45, 200), max_size=30), min_size=1, max_size=4),
    st.integers(1, 20),
    st.randoms(use_true_random=False),
)
def test_any_interleaving_gives_the_same_posts_in_whole_steps(gaps, batch_posts, draw):
    queues = [[sum(each[: i + 1]) for i in range(len(each))] for each in gaps]
    late = {
        f"{number}:{offset}": second
        for number, queue in enumerate(queues)
        for offset, second in enumerate(queue)
        if second < max(queue[: offset + 1]) - LATENESS_S
    }
    posts = [second for queue in queues for second in queue]
    turns = draw.sample([number for number, queue in enumerate(queues) for _ in queue], len(posts))
    timeline = Timeline(len(queues), batch_posts)
    while turns:
        size = draw.randint(1, 8)
        chunk, turns = turns[:size], turns[size:]
        timeline.read(*((number, queues[number].pop(0)) for number in chunk), only_full=draw.random() < 0.5)
    timeline.finish()

    assert timeline.rejected == dict.fromkeys(late, "late")
    released = [second for batch in timeline.batches for second in seconds_in(batch)]
    assert sorted([*released, *late.values()]) == sorted(posts)
    assert timeline.shelf == {}
    done_ms = 0
    for batch in timeline.batches:
        times = [(START_S + second) * 1000 for second in seconds_in(batch)]
        assert done_ms < batch.stamp_ms <= batch.until_ms
        assert batch.stamp_ms % 60_000 == batch.until_ms % 60_000 == 0
        assert not times or batch.stamp_ms - 60_000 <= min(times) < batch.stamp_ms
        assert all(time < batch.until_ms for time in times)
        done_ms = batch.until_ms
