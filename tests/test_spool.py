import gzip
import json
import math
import tracemalloc
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from quadwatch.formats import parts
from quadwatch.formats.batches import cut_batches
from quadwatch.formats.lines import MAX_LINE_BYTES, read_lines
from quadwatch.formats.readers.reader import Reader
from quadwatch.formats.readers.settings import DEFAULT_INPUT
from quadwatch.formats.spool import Spool, read_spool_line
from quadwatch.models.errors import InputError
from quadwatch.models.post import Rejection
from quadwatch.models.stage import STEP_MS, step_end_ms


def line(second, **changes):
    time = datetime.fromtimestamp(second, UTC).isoformat()
    post = {"id": second, "time": time, "lat": 1, "lon": 2, "user": "u", "text": "a b"}
    return json.dumps(post | changes).encode()


CLEAN = line(1) + b"\n" + line(2) + b"\n"


def spooled(folder, *contents, batch_posts=1000, batch_bytes=1 << 20):
    """The spool, and each of its lines as (stamp, part, origin, original)."""
    files = [folder / f"{index}.jsonl" for index in range(len(contents))]
    for file, content in zip(files, contents, strict=True):
        file.write_bytes(content)
    path = folder / "spool"
    spool = Spool(Reader(files, DEFAULT_INPUT, 100))
    spool.write(path, batch_posts, batch_bytes, on_read=lambda _: None)
    read = (parts.read_part(read_spool_line(each)[0]) for each in path.read_text().splitlines())
    return spool, [(stamp, part, *each) for part, (stamp, lines) in enumerate(read) for each in lines]


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + CLEAN,
        CLEAN.replace(b"\n", b"\r\n"),
        b"\n" + CLEAN.replace(b"\n", b"\n \t\n"),
        CLEAN.rstrip(),
        CLEAN.replace(b"\n", b"\r"),
        CLEAN.decode().encode("utf-16"),
        gzip.compress(CLEAN, mtime=0),
        gzip.compress(CLEAN[:50], mtime=0) + gzip.compress(CLEAN[50:], mtime=0),
    ],
    ids=["bom", "crlf", "blank lines", "no last newline", "cr", "utf-16", "gzip", "two gzip members"],
)
def test_a_file_as_other_tools_save_it_reads_like_the_clean_one(tmp_path, content):
    spool, lines = spooled(tmp_path, content)
    assert [original for *_, original in lines] == CLEAN.splitlines()
    assert (spool.read, spool.rejections) == (2, [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(CLEAN)[:-12], "truncated"),
        (gzip.compress(CLEAN)[:-8] + bytes(8), "damaged"),
        (b"id,time,lat,lon\n1,2015-03-27T09:38:52Z,52,4\n", "no column for user"),
        (CLEAN.decode().encode("utf-16-le"), "UTF-16"),
        (b"PAR1\x00\x15\xff,", "Parquet file is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_names_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=rf"1\.jsonl.*{cause}"):
        spooled(tmp_path, CLEAN, content)


def test_a_missing_file_and_a_folder_name_the_cause(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        list(read_lines(tmp_path / "nothing"))
    with pytest.raises(InputError, match="Is a directory"):
        list(read_lines(tmp_path))


def test_a_bad_first_line_does_not_lose_the_file(tmp_path):
    spool, lines = spooled(tmp_path, b"[export of 27 March]\n" + CLEAN)
    assert (spool.read, len(lines), [each.origin for each in spool.rejections]) == (3, 2, ["0:1"])


def test_an_endless_line_takes_little_memory_and_spares_the_next(tmp_path):
    path = tmp_path / "long.gz"
    path.write_bytes(gzip.compress(b"x" * 50 * MAX_LINE_BYTES + b"\nnext", compresslevel=1))
    tracemalloc.start()
    lines = [(number, len(text)) for number, text in read_lines(path)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert lines == [(1, MAX_LINE_BYTES + 1), (2, 4)]
    assert peak < 10 * MAX_LINE_BYTES


def test_files_are_merged_by_time_into_batches_of_whole_minutes(tmp_path):
    first = b"\n".join([line(600), line(10), line(5, time="never"), line(30, accuracy_m=math.nan)])
    spool, lines = spooled(tmp_path, first, b"\n".join([line(130), line(20)]), batch_posts=2)
    assert [(stamp, origin) for stamp, _, origin, _ in lines] == [
        (60_000, "0:2"),
        (60_000, "1:2"),
        (60_000, "0:4"),
        (180_000, "1:1"),
        (180_000, "0:1"),
    ]
    assert spool.share_through == {60_000: 0.6, 180_000: 1.0}
    assert (spool.read, [each.reason for each in spool.rejections]) == (6, ["impossible_time"])


def test_other_formats_are_spooled_as_posts_and_each_rejection_keeps_its_own_place(tmp_path):
    page = b'{"posts": [%b, %b, %b]}' % (line(3), line(4, lat=None), line(1))
    table = b"time,lat,lon,user,text,id\n1970-01-01T00:00:02Z,1,2,u,hi,t\n,1,2,u,hi,v\n"
    spool, lines = spooled(tmp_path, b"", page, table)
    assert [json.loads(original)["id"] for *_, original in lines] == ["1", "t", "3"]
    repeated = Rejection("1", lines[0][2], "repeated_id", "")
    assert [(rejection.id, *place.values()) for rejection, place in spool.placed([repeated, repeated])] == [
        ("4", str(tmp_path / "1.jsonl"), 1, 2),
        ("1", str(tmp_path / "1.jsonl"), 1, 3),
        ("v", str(tmp_path / "2.jsonl"), 3),
    ]
    assert spool.read == 5


def test_bytes_bound_a_batch_too(tmp_path):
    spool, _ = spooled(tmp_path, b"\n".join(line(60 * minute) for minute in range(10)), batch_bytes=150)
    assert len(spool.share_through) == 5


def test_one_huge_minute_is_one_batch_in_many_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "PART_BYTES", 1000)
    _, lines = spooled(tmp_path, b"\n".join([line(1)] * 100), batch_posts=10)
    assert {stamp for stamp, *_ in lines} == {60_000}
    assert len({part for _, part, *_ in lines}) >= 10


def test_only_the_last_part_of_a_batch_lets_the_watermark_reach_its_stamp(monkeypatch):
    monkeypatch.setattr(parts, "PART_BYTES", 10)
    timed = list(parts.timed_parts(60, 180, [b"0:1 \xff\n\r two", b"0:2 " + bytes(9), b"0:3 "]))
    assert [time_ms for _, time_ms in timed] == [60, 60, 181]
    assert list(parts.read_part(timed[0][0])[1]) == [("0:1", b"\xff\n\r two")]


@given(st.lists(st.integers(0, 20 * STEP_MS)), st.integers(1, 10))
def test_batches_cover_the_stream_and_never_split_a_step(times, batch_posts):
    times.sort()
    batches = list(cut_batches(np.array(times, np.int64), np.full(len(times), 1 / batch_posts)))
    assert [index for _, first, end in batches for index in range(first, end)] == list(range(len(times)))
    for stamp, first, end in batches:
        assert stamp == step_end_ms(times[first])
        assert first == 0 or times[first - 1] < stamp - STEP_MS
        assert sum(time // STEP_MS < times[end - 1] // STEP_MS for time in times[first:end]) <= batch_posts
