"""Messages between the grader's processes: a JSON object, and a payload of bytes that a relay need not parse."""

import contextlib
import json
import socket
import struct
import threading
import time
from typing import IO, Any

MAX_HEAD = 8 * 2**20
MAX_PAYLOAD = 192 * 2**20
_SIZES = struct.Struct("!QQ")
Message = dict[str, Any]


class Closed(Exception):
    """The other end has gone, or has sent what is not a message."""


class Channel:
    def __init__(self, connection: socket.socket, *, trusted: bool = True) -> None:
        self.socket = connection
        self._trusted = trusted
        self._buffer = bytearray()

    def send(self, message: Message, payload: bytes = b"", seconds: float | None = None) -> None:
        head = json.dumps(message).encode()
        try:
            self.socket.settimeout(seconds)
            self.socket.sendall(_SIZES.pack(len(head), len(payload)) + head + payload)
        except OSError as error:
            raise Closed from error

    def receive(self, seconds: float | None = None) -> Message:
        """The next message, with its bytes under "payload". After TimeoutError it can be called again."""
        deadline = None if seconds is None else time.monotonic() + seconds
        self._fill(_SIZES.size, deadline)
        head, payload = _SIZES.unpack_from(self._buffer)
        if not self._trusted and (head > MAX_HEAD or payload > MAX_PAYLOAD):
            raise Closed
        middle, end = _SIZES.size + head, _SIZES.size + head + payload
        self._fill(end, deadline)
        message, data = parse(self._buffer[_SIZES.size : middle]), bytes(memoryview(self._buffer)[middle:end])
        del self._buffer[:end]
        if not isinstance(message, dict):
            raise Closed
        return message | {"payload": data}

    def close(self) -> None:
        self.socket.close()

    def _fill(self, size: int, deadline: float | None) -> None:
        while len(self._buffer) < size:
            if deadline is not None and deadline <= time.monotonic():
                raise TimeoutError
            try:
                self.socket.settimeout(None if deadline is None else max(deadline - time.monotonic(), 1e-3))
                data = self.socket.recv(2**17)
            except TimeoutError:
                raise
            except OSError as error:
                raise Closed from error
            if not data:
                raise Closed
            self._buffer += data


def parse(data: bytes | bytearray) -> Any:
    """JSON from a process that is not trusted, or None."""
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None


def over_pipes(reader: IO[bytes], writer: IO[bytes]) -> Channel:
    """A channel on two unbuffered pipes. Threads join them to a socket, since Windows cannot time out on a pipe."""
    near, far = socket.socketpair()

    def inward() -> None:
        with contextlib.suppress(OSError), reader:
            while data := reader.read(2**16):
                far.sendall(data)
        with contextlib.suppress(OSError):
            far.shutdown(socket.SHUT_WR)

    def outward() -> None:
        with contextlib.suppress(OSError), writer, far:
            while data := memoryview(far.recv(2**16)):
                while data:
                    data = data[writer.write(data) :]

    for pump in (inward, outward):
        threading.Thread(target=pump, daemon=True).start()
    return Channel(near)
