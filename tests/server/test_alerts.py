"""Alerts, through real websockets and webhooks."""

import asyncio
import http.server
import json
import shutil
import socket as sockets
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import framegrep
from footage.render import Text, film, plain, write_video
from framegrep.index import alerts as stored
from harness.cameras import Mjpeg, Scene
from harness.serving import Served, receive, until
from tests.stored import seen, store


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    texts = [
        Text("Gate 12 open", 60, 60, 0.4, 1.2),
        Text("Gate 13 open", 60, 60, 1.2, 2),
        Text("Gate 12", 60, 200, 2.4),
    ]
    return write_video(tmp_path_factory.mktemp("video") / "a.mp4", film(texts, plain(480, 270), 3.2))


@contextmanager
def webhook(statuses):
    """Answers with those statuses, and then with the last for ever."""
    posts = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            status = statuses.pop(0) if len(statuses) > 1 else statuses[0]
            posts.append((status, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.send_response(status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/hook", posts
        server.shutdown()


def test_since_and_webhooks_lose_nothing_across_a_kill(tmp_path):
    db, statuses = tmp_path / "db", [200, 503]
    with Mjpeg(Scene()) as camera, webhook(statuses) as (url, posts):

        def show(served, number):
            camera.scene.show(*[""] * (number % 3), f"platform {number}")
            until(lambda: served.get("/api/search", q=f"platform {number}")["hits"])

        with Served(db, f"cam={camera.url}") as served:
            watch = served.ask("POST /api/watches", {"query": "platform", "webhook": url}).json
            with served.alerts() as standing, served.alerts(q="platform") as own:
                show(served, 1)
                firsts = receive(standing), receive(own)
            assert firsts[0] == {**firsts[1], "id": firsts[0]["id"], "watch": watch["id"]}
            show(served, 2)
            show(served, 3)
            until(lambda: len(posts) >= 3)
            served.process.kill()
        statuses[:] = [200]
        with Served(db) as served:
            served.wait_for("cam", "live")
            with (
                served.alerts(since=firsts[0]["id"]) as standing,
                served.alerts(q="platform", since=firsts[1]["id"]) as own,
            ):
                show(served, 4)
                for first, socket in zip(firsts, (standing, own), strict=True):
                    alerts = [first, *(receive(socket) for _ in range(3))]
                    assert [each["text"][-1] for each in alerts] == list("1234")
                    assert [each["id"] for each in alerts] == sorted({each["id"] for each in alerts})
            until(lambda: posts[-1][1]["text"].endswith("4"))
            assert [alert for status, alert in posts if status == 200] == served.get("/api/alerts")["alerts"]
            assert served.ask(f"DELETE /api/watches/{watch['id']}").status == 204
            assert served.get("/api/watches") == {"watches": []}


def test_only_a_file_that_arrives_whole_after_the_watch_raises_alerts(tmp_path, video):
    (folder := tmp_path / "videos").mkdir()
    shutil.copy(video, folder / "old.mp4")
    (tmp_path / "shoot").mkdir()
    shutil.copy(video, tmp_path / "shoot/marker.mp4")
    with Served(tmp_path / "db", folder) as served:
        served.ask("POST /api/watches", {"query": "gate 12"})
        with served.alerts() as standing, served.alerts(q="gate 12") as own:
            with (folder / "new.mp4").open("wb") as file:
                file.write(video.read_bytes()[:2000])
                file.flush()
                (tmp_path / "shoot").rename(folder / "shoot")
                served.wait_for(folder / "shoot/marker.mp4", "indexed")
                assert served.source(folder / "new.mp4")["state"] == "waiting"
                file.write(video.read_bytes()[2000:])
            for socket in (standing, own):
                alerts = [receive(socket) for _ in range(4)]
                wanted = [
                    (str(folder / name), *times)
                    for name in ("shoot/marker.mp4", "new.mp4")
                    for times in ((0.4, 1.2), (2.4, 3.2))
                ]
                assert [(each["source"], each["start"], each["end"]) for each in alerts] == wanted
        served.wait_for(folder / "old.mp4", "indexed")
        served.ask("PATCH /api/sources", {"ignore": [[0, 0, 480, 150]]}, name=folder / "new.mp4")
        until(lambda: len(served.get("/api/search", q="gate 12", source="new.mp4")["hits"]) == 1)
        (folder / "old.mp4").touch()
        (folder / "shoot").rename(folder / "moved")
        served.wait_for(folder / "moved/marker.mp4", "indexed")
        served.wait_for(folder / "old.mp4", "indexed")
        assert len(served.get("/api/alerts")["alerts"]) == 4
        assert served.ask("DELETE /api/sources", name=folder / "old.mp4").status == 204
    with Served(tmp_path / "db") as served:
        shutil.copy(video, folder / "later.mp4")
        served.wait_for(folder / "later.mp4", "indexed")
        assert (served.source(folder / "old.mp4"), served.source(folder / "new.mp4")["ignore"]) == (
            {},
            [[0, 0, 480, 150]],
        )
        assert len(served.get("/api/alerts")["alerts"]) == 6


def test_a_client_that_reads_nothing_is_dropped_and_slows_nobody(tmp_path):
    count = 8000
    with framegrep.open(tmp_path / "db") as library:
        run = store(library, "a", [seen("word " * 200)])
        hit, watch = library.search("word")[0], stored.Watch(1, "word", None, 0.8, None, 0)
        library._database.write(lambda txn: [stored.add(txn, watch, run, hit) for _ in range(count)])
    with Served(tmp_path / "db") as served, sockets.socket() as deaf:
        deaf.setsockopt(sockets.SOL_SOCKET, sockets.SO_RCVBUF, 4096)
        deaf.connect(("127.0.0.1", served.port))
        deaf.sendall(
            b"GET /ws/alerts?since=0 HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
        )
        with served.alerts(since=0) as socket:
            assert [receive(socket)["id"] for _ in range(count)] == list(range(1, count + 1))
            until(lambda: b"framegrep_slow_clients_total 1.0" in served.ask("GET /metrics").body)
            until(lambda: b"framegrep_clients 1.0" in served.ask("GET /metrics").body)


def test_watch_command_plays_a_file(video, run, model, tmp_path):
    done = run("watch", "--live", video, "gate 12", "open", "北京", "--json", "--model", model)
    assert "cannot read CJK" in done.stderr
    lines = done.stdout.splitlines()
    hits = [json.loads(line) for line in lines]
    assert [(hit["query"], round(hit["start"] - hits[0]["start"], 1), hit["end"]) for hit in hits] == [
        ("gate 12", 0, None),
        ("open", 0, None),
        ("gate 12", 2, None),
    ]
    assert "--live" in run("watch", video, "gate", "--model", model, status=2).stderr
    (tmp_path / "notes.txt").write_text("words")
    assert "not a video" in run("watch", "--live", tmp_path / "notes.txt", "gate", "--model", model, status=2).stderr


def test_watch_from_python(model):
    async def first(url):
        async for hit in framegrep.watch(url, ["mind the gap"], model=model):
            return hit

    # On a thread, since Playwright may be running a loop on this one.
    with Mjpeg(Scene("Please mind the gap")) as camera, ThreadPoolExecutor(1) as thread:
        hit = thread.submit(asyncio.run, asyncio.wait_for(first(f"cam={camera.url}"), 60)).result()
    assert (hit.source, hit.query, hit.end) == ("cam", "mind the gap", None)
