"""The installed command, and waiting on it while it runs in a process of its own."""

import sys
import time
from pathlib import Path

QUADWATCH = Path(sys.executable).with_name("quadwatch")
PATIENCE_S = 600


def wait_for(condition, command):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert command.poll() is None, command.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.3)


def finish(command, number=None, status=0):
    if number:
        command.send_signal(number)
    stdout, stderr = command.communicate(timeout=PATIENCE_S)
    assert command.returncode == status, stderr
    return stdout, stderr
