"""A web server on loopback that behaves as badly as any on the internet, and photos for it to serve."""

import contextlib
import io
import threading
import time
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import numpy as np
from PIL import Image


def noise(side, kind="PNG"):
    data = io.BytesIO()
    Image.fromarray(np.random.default_rng(0).integers(256, size=(side, side, 3), dtype=np.uint8)).save(
        data, kind
    )
    return data.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        _, what, rest = [*self.path.split("/", 2), ""][:3]
        with contextlib.suppress(OSError):
            getattr(self, f"send_{what}", self.send_missing)(rest)

    def begin(self, status=200, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()

    def send_missing(self, _):
        self.begin(404)

    def send_file(self, name):
        self.begin(Content_Length=len(self.server.files[name]))
        self.wfile.write(self.server.files[name])

    def send_to(self, link):
        self.begin(302, Location=unquote(link))

    def send_hops(self, count):
        self.begin(302, Location=f"/hops/{int(count) - 1}" if int(count) > 1 else "/file/a")

    def send_drip(self, _):
        self.begin()
        while True:
            self.wfile.write(b"x")
            time.sleep(0.02)

    def send_endless(self, _):
        self.begin()
        while True:
            self.wfile.write(bytes(1 << 16))

    def send_bomb(self, _):
        packer = zlib.compressobj(wbits=31)
        data = b"".join(packer.compress(bytes(1 << 20)) for _ in range(60)) + packer.flush()
        self.begin(Content_Encoding="gzip", Content_Length=len(data))
        self.wfile.write(data)

    def send_cut(self, _):
        self.begin(Content_Length=1000)
        self.wfile.write(b"short")

    def send_meeting(self, _):
        self.server.meeting.wait()
        self.send_file("a")

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(files, host="127.0.0.1"):
    """The server has `url`, and `asked`, the paths of its requests so far."""
    with ThreadingHTTPServer((host, 0), Handler) as server:
        server.files, server.asked, server.url = files, [], f"http://{host}:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
