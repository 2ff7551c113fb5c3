"""The address rule as a pure function, and the fetcher against servers of our own on loopback."""

import asyncio
import os
import threading
import tracemalloc
from ipaddress import IPv4Address
from urllib.parse import quote

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from photo_server import noise, serving
from quadwatch.models.photos.addresses import may_connect
from quadwatch.models.photos.fetch import KEPT_AS_IS_BYTES, Fetcher
from quadwatch.models.photos.image import decode
from quadwatch.models.photos.settings import PhotoSettings

PHOTO = noise(64)
OURS = ("127.0.0.1/32",)


@pytest.fixture
def server():
    with serving({"a": PHOTO, "large": noise(900), "junk": bytes(KEPT_AS_IS_BYTES + 1)}) as running:
        yield running


def fetch(*links, **settings):
    return list(asyncio.run(Fetcher(PhotoSettings(**settings)).fetch(links)).values())


@pytest.mark.parametrize(
    "address",
    """0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.0.0.1 127.9.9.9 169.254.1.1 172.16.0.1 172.31.255.255 192.0.0.9
    192.0.2.1 192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::8.8.8.8 ::ffff:0:8.8.8.8
    fe80::1 fe80::1%eth0 fec0::1 fd00::1 ff0e::1 64:ff9b:1::1 2001::1 2001:db8::1 2002:7f00:1::
    2130706433 127.1 0x7f.0.0.1 010.0.0.1 localhost""".split(),  # noqa: SIM905
)
def test_an_address_that_is_not_public_is_refused(address):
    assert not may_connect(address)


@pytest.mark.parametrize(
    "address", ["8.8.8.8", "172.32.0.1", "100.128.0.1", "2606:4700::1", "::ffff:8.8.8.8"]
)
def test_a_public_address_is_allowed(address):
    assert may_connect(address)


@given(st.ip_addresses(v=4), st.sampled_from(["::ffff:", "64:ff9b::"]))
def test_an_address_wrapped_in_ipv6_is_judged_as_itself(address: IPv4Address, prefix):
    assert may_connect(f"{prefix}{address}") == may_connect(str(address))


def test_the_user_can_allow_a_network_and_only_that():
    allowed = [
        may_connect(each, ["10.1.0.0/16"]) for each in ("10.1.2.3", "::ffff:10.1.2.3", "10.2.0.1", "::1")
    ]
    assert allowed == [True, True, False, False]
    with pytest.raises(msgspec.ValidationError, match="intranet"):
        msgspec.convert({"allow_networks": ["intranet"]}, PhotoSettings)


def test_loopback_is_never_asked_by_default_under_any_name(server):
    hosts = ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "user:secret@127.0.0.1"]
    assert fetch(*(f"http://{host}:{server.server_port}/file/a" for host in hosts)) == ["address"] * 4
    assert server.asked == []


def test_every_redirect_is_checked(server, tmp_path):
    (tmp_path / "a").write_bytes(PHOTO)
    with serving({"a": PHOTO}, "127.0.0.2") as other:
        targets = [f"{server.url}/file/a", f"{other.url}/file/a", (tmp_path / "a").as_uri()]
        links = [f"{server.url}/to/{quote(target, safe='')}" for target in targets]
        assert fetch(*links, allow_networks=OURS, folder=str(tmp_path)) == [PHOTO, "address", "scheme"]
        assert other.asked == []


@pytest.mark.parametrize("limit", [0, 3])
def test_redirects_are_limited(server, limit):
    within = f"{server.url}/hops/{limit}" if limit else f"{server.url}/file/a"
    fetched = fetch(within, f"{server.url}/hops/{limit + 1}", allow_networks=OURS, max_redirects=limit)
    assert fetched == [PHOTO, "too_many_redirects"]


def test_a_proxy_in_the_environment_is_not_used(server, monkeypatch):
    with serving({}) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert fetch(f"{server.url}/file/a", allow_networks=OURS) == [PHOTO]
        assert proxy.asked == []


def test_bad_links_give_reasons_and_do_not_harm_a_good_one(server):
    host = server.url.removeprefix("http:")
    expected = {
        f"{server.url}/file/a": PHOTO,
        f"{server.url}/missing": "dead_link",
        f"{server.url}/cut": "dead_link",
        f"{server.url}/endless": "too_many_bytes",
        f"{server.url}/file/large": "too_many_bytes",
        f"{server.url}/file/junk": "not_a_photo",
        f"https:{host}/file/a": "dead_link",
        f"ftp:{host}/file/a": "scheme",
        f"ws:{host}/file/a": "scheme",
        f"{host}/file/a": "scheme",
        "data:image/png;base64,AAAA": "scheme",
        "http://[": "dead_link",
        "http://": "dead_link",
    }
    assert fetch(*expected, allow_networks=OURS, max_mb=1) == list(expected.values())


def test_a_slow_drip_runs_out_of_time(server):
    assert fetch(f"{server.url}/drip", allow_networks=OURS, timeout_s=0.3) == ["timeout"]


def test_a_compressed_answer_is_cut_off_before_it_fills_memory(server):
    tracemalloc.start()
    fetched = fetch(f"{server.url}/bomb", allow_networks=OURS, max_mb=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fetched == ["too_many_bytes"]
    assert peak < 15e6


def test_a_large_file_is_shrunk_unless_it_has_too_many_pixels(server):
    [shrunk] = fetch(f"{server.url}/file/large", allow_networks=OURS)
    assert len(shrunk) < len(server.files["large"]) / 5
    assert decode(shrunk).shape == (640, 640, 3)
    assert fetch(f"{server.url}/file/large", allow_networks=OURS, max_megapixels=0.8) == ["too_many_pixels"]


def test_links_are_fetched_side_by_side(server):
    server.meeting = threading.Barrier(8)
    assert fetch(*(f"{server.url}/meeting/{n}" for n in range(8)), allow_networks=OURS) == [PHOTO] * 8


def test_the_cache_spares_the_server_and_is_bounded(server):
    server.files |= {str(n): bytes(KEPT_AS_IS_BYTES) for n in range(5)}
    fetcher = Fetcher(PhotoSettings(allow_networks=OURS, cache_mb=1))
    for names in ("aa", "a", "01234", "a"):
        asyncio.run(fetcher.fetch(f"{server.url}/file/{name}" for name in names))
    assert server.asked.count("/file/a") == 2


def test_files_are_read_only_inside_the_named_folder(tmp_path):
    folder, secret = tmp_path / "photos", tmp_path / "photos-private/secret"
    for file in (folder / "day/a #1.png", secret):
        file.parent.mkdir(parents=True)
        file.write_bytes(PHOTO)
    (folder / "link").symlink_to(secret)
    (folder / "door").symlink_to(secret.parent)
    (folder / "loop").symlink_to("loop")
    (folder / "huge").write_bytes(bytes(1_000_001))
    os.mkfifo(folder / "pipe")
    inside = ["day/a #1.png", str(folder / "day/a #1.png"), (folder / "day/a #1.png").as_uri()]
    outside = [
        "../photos-private/secret",
        "day/../../missing",
        str(secret),
        secret.as_uri(),
        "link",
        "door/secret",
    ]
    dead = ["missing", "day", "pipe", "loop", "nul\0"]
    assert fetch(*inside, *outside, *dead, "huge", folder=str(folder), max_mb=1) == [
        *[PHOTO] * 3,
        *["outside_folder"] * 6,
        *["dead_link"] * 5,
        "too_many_bytes",
    ]
    assert fetch(*inside) == ["outside_folder"] * 3
