"""Past a limit the refusal is quick and clear. The caps on memory and processor time are what hold it to that."""

import resource
import socket
import struct
import zlib
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import pytest

import framegrep
from framegrep import limits
from framegrep.index import alerts
from harness.serving import Served
from tests.stored import seen, store


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (600 << 20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (8, 8))


def huge_png(path):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 15_000, 15_000, 8, 2, 0, 0, 0))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(10**6))) + chunk(b"IEND", b""))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["index", "huge.png", "--model", "builtin"], "past the limit of 134,217,728 pixels"),
        (["frame", "huge.png", "0", "-o", "a.jpg"], "past the limit of 134,217,728 pixels"),
        (["search", "a" * 100_000], "limit of 1000 characters"),
        (["search", "-f", "/dev/zero"], "limit of 16 MiB"),
        (["search", "--regex", "(a|aa)+b"], "too slow"),
        (["search", "--regex", "(?:(?:a{1000}){1000}){1000}"], "counted repeats"),
        (["search", "--regex", "a{999999999}"], "counted repeats"),
        (["clip", "a", "0", "999999", "-o", "a.mp4"], "within 300 s"),
    ],
)
def test_command_refuses(library, run, tmp_path, arguments, message):
    # No one of these lines takes a pattern long, but all of them do.
    store(library, "a", [seen("a" * 26 + f" {n} b", n / 50, n / 50 + 0.01) for n in range(900)])
    huge_png(tmp_path / "huge.png")
    assert message in run(*arguments, "--db", "db", status=2, cwd=tmp_path, preexec_fn=capped).stderr


def test_server_refuses(tmp_path):
    with Served(tmp_path / "db") as served:
        resource.prlimit(served.process.pid, resource.RLIMIT_DATA, (800 << 20,) * 2)
        resource.prlimit(served.process.pid, resource.RLIMIT_CPU, (10, 10))
        refusals = {
            "limit": served.ask("GET /api/search", q="a", limit=limits.PAGE_HITS + 1),
            "q": served.ask("GET /api/search", q="a" * (limits.QUERY_CHARACTERS + 1)),
        }
        for key, reply in refusals.items():
            assert (reply.status // 100, reply.json["error"].split(":")[0]) == (4, key)
        assert served.ask("POST /api/watches", {"query": "a" * limits.REQUEST_BYTES}).status == 413


def test_each_limit_is_in_the_manual():
    stated = Path("docs/usage.md").read_text().partition("## Limits")[2].replace(",", "")
    for name in filter(str.isupper, vars(limits)):
        value = getattr(limits, name)
        assert any(form in stated for form in (f" {value:.10g}", f"{value / 1024:g} KiB", f"{value / 2**20:g} MiB")), (
            name
        )


def test_clients_and_standing_queries(tmp_path):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with framegrep.open(tmp_path) as library:
        watches = (alerts.Watch(0, f"word{n}", None, 0.8, None, 0) for n in range(limits.WATCHES))
        library._database.write(lambda txn: [alerts.put_watch(txn, watch) for watch in watches])
    hello = (
        b"GET /ws/alerts HTTP/1.1\r\nHost: 127.0.0.1\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
        b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
    )
    with Served(tmp_path) as served, ExitStack() as stack:
        resource.prlimit(served.process.pid, resource.RLIMIT_DATA, (800 << 20,) * 2)
        resource.prlimit(served.process.pid, resource.RLIMIT_CPU, (30, 30))
        assert "the limit" in served.ask("POST /api/watches", {"query": "one more"}).json["error"]
        statuses = Counter()
        for _ in range(limits.CLIENTS + 1):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", served.port), timeout=30))
            client.sendall(hello)
            statuses[client.recv(12)[-3:]] += 1
        assert statuses == {b"101": limits.CLIENTS, b"503": 1}
