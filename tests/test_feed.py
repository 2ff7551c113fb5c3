"""Reading and following updates, from folders and from a real broker."""

import time
from contextlib import closing

import msgspec
import pytest
from quadwatch.formats import feed as feed_module
from quadwatch.formats.feed import FolderFeed, read_all
from quadwatch.formats.feed_kafka import TopicFeed
from quadwatch.models.errors import InputError
from topics import new_topic, send
from updates import commit, finished_run, update


def ids(feed):
    return [each.id for each in read_all(feed)]


def test_a_finished_run_resumes_after_any_page(tmp_path, monkeypatch):
    monkeypatch.setattr(feed_module, "PAGE_BYTES", 1)
    written = [update(f"e{n}") for n in range(3)]
    feed = FolderFeed(finished_run(tmp_path, written))
    assert not feed.live
    assert feed.read().updates == written[:1]
    assert list(read_all(FolderFeed(tmp_path, feed.position()))) == written[1:]


def test_a_run_that_is_overwritten_is_read_from_its_start(tmp_path):
    feed = FolderFeed(finished_run(tmp_path, [update("old")]))
    assert not feed.read().restarted
    finished_run(tmp_path, [update("new1"), update("new2")])
    page = feed.read()
    assert page.restarted
    assert [each.id for each in page.updates] == ["new1", "new2"]
    assert not feed.read()


def test_a_live_folder_gives_committed_files_once_in_order_of_writing(tmp_path):
    commit(tmp_path, [update("b")], "2025-03-03--09", written_s=2000)
    commit(tmp_path, [update("a")], "2025-03-03--12", written_s=1000)
    (tmp_path / "updates/2025-03-03--12/.part-1.inprogress").write_text('{"half')
    feed = FolderFeed(tmp_path)
    assert feed.live
    assert ids(feed) == ["a", "b"]
    commit(tmp_path, [update("committed late")], "2025-03-03--09", written_s=1500)
    assert ids(FolderFeed(tmp_path, feed.position())) == ["committed late"]


def test_the_position_in_a_live_folder_stays_small_and_survives_retention(tmp_path):
    (tmp_path / "state").mkdir()
    position, seen = None, []
    for hour in range(48):
        part = commit(tmp_path, [update(str(hour))], f"hour-{hour}", written_s=3600 * (hour + 1))
        feed = FolderFeed(tmp_path, position)
        seen += ids(feed)
        position = feed.position()
        if hour % 2:
            part.unlink()
    assert seen == [str(hour) for hour in range(48)]
    assert len(position) < 300


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (msgspec.json.encode(update(format_version=2)), "line 2 has event format 2"),
        (b'{"format_version": 7, "revision": 1}', "line 2 has event format 7"),
        (b'{"id": "1", "text": "a post"}', "line 2 is not an event update"),
        (b'{"id": "\xff', "line 2 is not an event update"),
    ],
)
def test_a_line_that_cannot_be_read_is_named_and_not_passed_over(tmp_path, line, message):
    with (finished_run(tmp_path, [update()]) / "updates.jsonl").open("ab") as file:
        file.write(line)
    feed = FolderFeed(tmp_path)
    for _ in range(2):
        with pytest.raises(InputError, match=message):
            feed.read()


def test_what_is_not_a_run_is_refused(tmp_path):
    (tmp_path / "file").touch()
    for name, message in (("", "has no updates"), ("missing", "does not exist"), ("file", "is a file")):
        with pytest.raises(InputError, match=message):
            FolderFeed(tmp_path / name)


def test_a_topic_gives_committed_updates_skips_strays_and_resumes(broker):
    kafka = new_topic(broker, 2)
    record = lambda name: msgspec.json.encode(update(name))  # noqa: E731
    send(kafka, [(0, record("aborted"))], "abort")
    send(kafka, [(0, record("a")), (1, record("b"))], "commit")
    with closing(TopicFeed(kafka, kafka.topic)) as feed:
        assert sorted(ids(feed)) == ["a", "b"]
        position = feed.position()
    send(kafka, [(1, b"stray"), (1, record("c"))])
    with closing(TopicFeed(kafka, kafka.topic, position)) as feed:
        page = feed.read()
        assert [each.id for each in page.updates] == ["c"]
        assert "partition 1, offset 2 is not an event update" in page.problems[0]
        assert abs(page.written_s - time.time()) < 600

    other = new_topic(broker, 1)
    send(other, [(0, {"id": n, "text": "a post"}) for n in range(20)])
    with closing(TopicFeed(other, other.topic, position)) as feed, pytest.raises(InputError, match="Is this"):
        feed.read()
    with pytest.raises(InputError, match="has no topic"):
        TopicFeed(kafka, "absent")
