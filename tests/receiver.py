"""A webhook receiver on loopback, which checks signatures with the reference library of Standard Webhooks."""

import base64
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

SECRET = "whsec_" + base64.b64encode(b"a secret for tests, and no more!").decode()


class Receiver(ThreadingHTTPServer):
    """`answer(payload)` gives the status of each request, and may take its time."""

    def __init__(self, answer=lambda payload: 200):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.answer, self.attempts, self.accepted = answer, [], []
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def events(self):
        return [alert["event"]["id"] for _, payload in self.accepted for alert in payload["data"]["alerts"]]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        received = self.headers["webhook-id"], Webhook(SECRET).verify(body, dict(self.headers))
        status = self.server.answer(received[1])
        self.server.attempts.append(received)
        if status == 200:
            self.server.accepted.append(received)
        self.send_response(status)
        self.send_header("location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


def wait_until(condition, timeout_s=60):
    deadline_s = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline_s, "waited in vain"
        time.sleep(0.02)
