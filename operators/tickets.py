"""Handing bytes to the next operator within one worker process, while only a ticket goes through the JVM.

A byte is copied about ten times on its way to the JVM and back. Tickets are for a job whose operators all
share one worker. No ticket outlives that worker: checkpoints are aligned, so they hold no record in flight,
and a ticket is redeemed before anything is stored.
"""

from uuid import uuid4

BYTES_PER_TICKET_BYTE = 64
"""A ticket's length follows that of its data, so that Flink's full buffers still hold back the sender."""

_MARK = b"\0"
"""Encoded data starts with its version, which is never 0."""
_NAME_BYTES = len(_MARK) + 16
_deposited: dict[bytes, bytes] = {}


def deposit(data: bytes) -> bytes:
    """A ticket, which can be redeemed once."""
    name = _MARK + uuid4().bytes
    _deposited[name] = data
    return name + bytes(len(data) // BYTES_PER_TICKET_BYTE)


def redeem(value: bytes) -> bytes:
    """The data for a ticket. Data that came by itself is returned as it is."""
    return _deposited.pop(value[:_NAME_BYTES]) if value.startswith(_MARK) else value
