"""The photo operators on a timeline, against a stand-in for Flink that shows the state left behind."""

import msgspec
from apache_beam.coders import BytesCoder
from quadwatch.models.codec import decode, encode
from quadwatch.models.photos.album import Album, Request
from quadwatch.models.photos.collect import Collected
from quadwatch.models.photos.review import Reviewer
from quadwatch.models.photos.settings import PhotoSettings
from quadwatch.models.settings import Settings
from quadwatch.models.stage import Output
from quadwatch.operators import photo_folder
from quadwatch.operators.photo_albums import KeepAlbums
from quadwatch.operators.photo_folder import FollowFolder
from quadwatch.operators.photo_review import ReviewPhotos
from test_photo_review import photo_update, post, update
from test_stage_operator import Slot
from updates import commit

HOUR_MS = 3_600_000


class Map(dict):
    put, remove = dict.__setitem__, dict.__delitem__


class Flink:
    """Runtime context, timer service and function context in one. Its state outlives its operators."""

    def __init__(self):
        self.state, self.timers, self.end_timers, self.now_ms = {}, set(), set(), 0
        self.register_processing_time_timer = self.timers.add
        self.register_event_time_timer = self.end_timers.add

    def get_state(self, descriptor):
        return self.state.setdefault(descriptor.name, Slot(BytesCoder()))

    def get_list_state(self, descriptor):
        return self.state.setdefault(descriptor.name, Slot(BytesCoder()))

    def get_map_state(self, descriptor):
        return self.state.setdefault(descriptor.name, Map())

    def get_metrics_group(self):
        return None

    def timer_service(self):
        return self

    def current_processing_time(self):
        return self.now_ms

    def start(self, operator):
        self.operator = operator
        operator.open(self)

    def send(self, *values):
        return [sent for value in values for sent in self.operator.process_element(value, self)]

    def advance(self, now_ms):
        self.now_ms, due = now_ms, sorted(timer for timer in self.timers if timer <= now_ms)
        self.timers.difference_update(due)
        return [sent for timer in due for sent in self.operator.on_timer(timer, self) or ()]


def test_albums_are_freed_by_timers_soon_after_a_close_and_later_if_none_comes():
    flink = Flink()
    flink.start(KeepAlbums(Settings(), live=True))
    updates = [update(1, post(1, "a"), id="open"), update(1, post(2, "b"), id="closed", status="closed")]
    requests = flink.send(*map(msgspec.json.encode, updates))
    assert [decode(each, Request).update.id for each in requests] == ["open", "closed"]
    flink.advance(2 * HOUR_MS)
    assert list(flink.state["albums"]) == ["open"]
    flink.advance(33 * HOUR_MS)
    assert not any(flink.state.values()) and not flink.timers


def test_a_folder_is_read_once_across_restarts_with_state_that_does_not_grow(tmp_path):
    flink, asked, sizes = Flink(), [], []
    for hour in range(48):
        commit(tmp_path, [update(1, post(hour, "a"), id=str(hour))], f"hour-{hour}", 3600 * (hour + 1))
        flink.start(FollowFolder(Settings(), tmp_path / "updates"))
        asked += [decode(each, Request).update.id for each in flink.send(b"")]
        sizes.append(len(flink.state["cursor"].value()))
    assert asked == [str(hour) for hour in range(48)]
    assert decode(flink.state["albums"]["0"], Album).revisions == 1
    assert max(sizes) < 2 * sizes[1]


def test_a_backlog_of_files_is_spread_over_ticks_and_none_is_lost(tmp_path, monkeypatch):
    monkeypatch.setattr(photo_folder, "BYTES_PER_TICK", 1)
    for day in range(3):
        commit(tmp_path, [update(1, post(day, "a"), id=str(day))], f"day-{day}", 86_400 * (day + 1))
    flink = Flink()
    flink.start(FollowFolder(Settings(), tmp_path / "updates"))
    asked = [[decode(each, Request).update.id for each in flink.send(b"")] for _ in range(4)]
    assert asked == [["0"], ["1"], ["2"], []]


def test_the_jobs_own_output_and_junk_in_the_topic_are_passed_over():
    flink, text = Flink(), update(1, post(1, "a"))
    flink.start(KeepAlbums(Settings(), live=True))
    others = [photo_update(text, 1, 0), msgspec.structs.replace(text, format_version=99)]
    assert flink.send(b"", b"[]", b'{"id": "\xff"}', *map(msgspec.json.encode, others)) == []
    assert not any(flink.state.values())


def test_events_wait_in_flinks_state_for_a_full_batch_or_for_a_tick(monkeypatch):
    def event(name):
        return bytes(encode(Collected(update(1, id=name), 1, [])))

    def review(_, batch):
        batches.append("".join(each.update.id for each in batch))
        return Output()

    monkeypatch.setattr(Reviewer, "review", review)
    batches, flink, settings = [], Flink(), Settings(photos=PhotoSettings(batch_events=3, batch_wait_s=2))
    flink.start(ReviewPhotos(settings, live=True))
    flink.send(event("a"), event("b"), b"")
    flink.start(ReviewPhotos(settings, live=True))
    flink.send(event("c"), event("d"))
    flink.advance(1999)
    flink.send(b"")
    assert batches == ["abc"]
    flink.advance(2000)
    flink.send(b"", b"")
    assert batches == ["abc", "d"]
    assert not any(slot.held for slot in flink.state.values())
