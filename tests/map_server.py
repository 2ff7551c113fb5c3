"""`quadwatch serve` in a thread, and a client for it."""

import argparse
import asyncio
import json
import threading
import time
import urllib.error
import urllib.request
from concurrent.futures import Future
from contextlib import contextmanager
from urllib.parse import urlencode

from quadwatch.jobs.serve_command import add_commands
from quadwatch.jobs.serve_run import serving

_OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Client:
    def __init__(self, url):
        self.url = url

    def request(self, path, method="GET", body=None, headers=None, **parameters):
        """The status, the headers and the body."""
        url = f"{self.url}{path}?{urlencode(parameters, doseq=True)}"
        try:
            response = _OPENER.open(urllib.request.Request(url, body, headers or {}, method=method))
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, response.headers, response.read()

    def get(self, path, **parameters):
        status, _, body = self.request(f"api/{path}", **parameters)
        assert status == 200, body
        return json.loads(body)

    def ids(self, **parameters):
        return [event["id"] for event in self.get("events", **parameters)["events"]]

    def mark(self, name, right, **headers):
        return self.request(f"api/events/{name}/mark", "PUT", json.dumps({"right": right}).encode(), headers)[
            0
        ]

    def state(self):
        return self.get("status")["feed"]["state"]


def eventually(condition, patience_s=60):
    deadline = time.monotonic() + patience_s
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


@contextmanager
def served(*arguments):
    parser, ready, stop = argparse.ArgumentParser(), Future(), threading.Event()
    add_commands(lambda *_: parser)
    options = parser.parse_args(["--port", "0", *map(str, arguments)])

    async def run():
        try:
            async with serving(options) as url:
                ready.set_result(url)
                await asyncio.to_thread(stop.wait)
        except Exception as error:
            ready.set_exception(error)

    thread = threading.Thread(target=asyncio.run, args=[run()])
    thread.start()
    try:
        yield Client(ready.result())
    finally:
        stop.set()
        thread.join()
