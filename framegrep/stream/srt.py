"""Receiving SRT through the system's libsrt, which PyAV's wheels are built without."""

import ctypes
import ctypes.util
import io
import socket
import struct
import sys
from functools import cache
from typing import Any
from urllib.parse import unquote, urlsplit

from framegrep.errors import SourceError, cause
from framegrep.stream import urls

LIBRARIES = ("srt", "srt-gnutls")
RECEIVE_TIMEOUT, LATENCY, PASSPHRASE, CONNECT_TIMEOUT, STREAM_ID = 14, 23, 26, 36, 46  # SRT_SOCKOPT in srt.h
LARGEST_MESSAGE = 1500


def library_name() -> str | None:
    return next(filter(None, map(ctypes.util.find_library, LIBRARIES)), None)


@cache
def _library() -> ctypes.CDLL:
    if not (name := library_name()):
        raise SourceError("SRT needs libsrt: install libsrt1.5-gnutls (Debian, Ubuntu) or srt (Homebrew, conda-forge)")
    library = ctypes.CDLL(name)
    library.srt_getlasterror_str.restype = ctypes.c_char_p
    library.srt_setloglevel(0)  # its log may repeat the stream id
    library.srt_startup()
    return library


class Caller(io.RawIOBase):
    """A connection to a listener. It reads as a file that ends when the sender stops or falls silent."""

    _socket, _ended = None, False

    def __init__(self, url: str, patience: float) -> None:
        self._srt = _library()
        _, _, address, rest = urls.split(url)
        # Split by hand: a stream id may begin with #, and a + is no space.
        query = {
            name: unquote(value) for name, _, value in (p.partition("=") for p in rest.partition("?")[2].split("&"))
        }
        if query.get("mode", "caller") != "caller":
            raise SourceError("only SRT's caller mode is supported: the camera or a server must listen")
        self._socket = self._srt.srt_create_socket()
        self._message, self._left = ctypes.create_string_buffer(LARGEST_MESSAGE), b""
        options = {RECEIVE_TIMEOUT: _integer(patience * 1000), CONNECT_TIMEOUT: _integer(2000)}
        options |= {STREAM_ID: query.get("streamid", "").encode(), PASSPHRASE: query.get("passphrase", "").encode()}
        if query.get("latency", "").isdecimal():
            options[LATENCY] = _integer(min(int(query["latency"]) / 1000, 60_000))  # in microseconds, as for FFmpeg
        for option, value in options.items():
            self._check(self._srt.srt_setsockflag(self._socket, option, value, len(value)) if value else 0)
        peer = _socket_address(address)
        self._check(self._srt.srt_connect(self._socket, peer, len(peer)))

    def _check(self, result: int) -> None:
        if result < 0:
            raise SourceError(self._srt.srt_getlasterror_str().decode())

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._left and not self._ended:
            size = self._srt.srt_recvmsg(self._socket, self._message, LARGEST_MESSAGE)
            self._left, self._ended = self._message.raw[: max(size, 0)], size <= 0  # FFmpeg would ask, and wait, again
        data, self._left = self._left[: len(buffer)], self._left[len(buffer) :]
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        if self._socket is not None and not self.closed:
            self._srt.srt_close(self._socket)
        super().close()


def _integer(value: float) -> bytes:
    return struct.pack("i", round(value))


def _socket_address(address: str) -> bytes:
    """C's sockaddr_in or sockaddr_in6."""
    parts = urlsplit(f"//{address}")
    if not parts.port:
        raise SourceError("an SRT URL needs a port")
    try:
        family, *_, (host, *_) = min(socket.getaddrinfo(parts.hostname, parts.port, type=socket.SOCK_DGRAM))
    except OSError as error:
        raise SourceError(cause(error)) from None
    packed = socket.inet_pton(family, str(host))
    body = struct.pack("!H4s8x" if family == socket.AF_INET else "!H4x16s4x", parts.port, packed)
    return (struct.pack("H", family) if sys.platform == "linux" else bytes([len(body) + 2, family])) + body
