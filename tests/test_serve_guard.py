import signal
import subprocess
from urllib.parse import urlsplit

import pytest
from commands import QUADWATCH
from map_server import Client, served
from quadwatch.dashboard.guard import check_exposure
from quadwatch.jobs.cli import main
from quadwatch.models.errors import InputError
from updates import finished_run, update

TOKEN = "0123456789abcdef"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.delenv("QUADWATCH_TOKEN", raising=False)
    return finished_run(tmp_path, [update()])


def test_another_sites_name_for_this_machine_is_refused(run):
    hosts = {"localhost:1": 200, "[::1]": 200, "rebound.example": 403, "127.0.0.1.example": 403, "[": 403}
    with served(run) as client:
        assert {host: client.request("api/status", headers={"Host": host})[0] for host in hosts} == hosts


def test_another_site_cannot_mark_an_event(run):
    with served(run) as client:
        for header in (
            {"Origin": "http://other.example"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "same-site"},
        ):
            assert client.mark("e1", True, **header) == 403
        assert not (run / "labels.jsonl").exists()
        assert client.mark("e1", True, Origin=client.url.rstrip("/")) == 200


def test_every_answer_forbids_foreign_and_inline_scripts(run):
    with served(run) as client:
        answers = [client.request(path) for path in ("", "page/main.js", "api/status", "page/../api.py")]
    assert [status for status, _, _ in answers] == [200, 200, 200, 404]
    for _, headers, _ in answers:
        assert headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
        assert "unsafe" not in headers["Content-Security-Policy"]


def test_with_a_token_the_api_needs_it_or_its_cookie(run, monkeypatch):
    monkeypatch.setenv("QUADWATCH_TOKEN", TOKEN)
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    with served(run) as client:
        for headers in ({}, {"Authorization": "Bearer é"}, {"Cookie": f"quadwatch={TOKEN}"}):
            assert client.request("api/events", headers=headers)[0] == 401
        assert client.request("%61pi/events")[0] == client.request("api/session", "POST")[0] == 401
        cookie = client.request("api/session", "POST", headers=bearer)[1]["Set-Cookie"]
        assert "HttpOnly" in cookie and "SameSite=Strict" in cookie and TOKEN not in cookie
        for headers in (bearer | {"Host": "map.example"}, {"Cookie": cookie.partition(";")[0]}):
            assert client.request("api/events", headers=headers)[0] == 200


@pytest.mark.parametrize(
    ("host", "token"), [("0.0.0.0", None), ("", None), ("::", None), ("0.0.0.0", "short")]
)
def test_listening_elsewhere_needs_a_good_token(host, token):
    check_exposure(host, TOKEN)
    with pytest.raises(InputError, match="QUADWATCH_TOKEN"):
        check_exposure(host, token)


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (["--port", "70000"], "--port"),
        (["--silence-minutes", "nan"], "--silence-minutes"),
        (["--tiles", "https://a; script-src */{z}/{x}/{y}"], "--tiles"),
        (["--labels", "no/such/folder/labels.jsonl"], "--labels"),
        (["--savepoint", "no/such/folder"], "no/such/folder"),
    ],
)
def test_a_mistake_gives_one_line(run, capsys, flags, reason):
    assert main(["serve", str(run), *flags]) == 2
    assert reason in capsys.readouterr().err.splitlines()[-1]


def test_the_command_listens_on_loopback_until_it_is_stopped(run, capsys):
    command = [QUADWATCH, "serve", run, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            assert urlsplit(url).hostname == "127.0.0.1"
            assert Client(url).ids() == ["e1"]
            assert main(["serve", str(run), "--port", str(urlsplit(url).port)]) == 2
            assert "already in use" in capsys.readouterr().err
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0
