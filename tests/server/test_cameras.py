"""Live sources, through a real server."""

import base64
import functools
import http.server
import itertools
import os
import signal
import stat
import subprocess
import threading
import time
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from framegrep.stream import srt
from harness.cameras import PASSWORD, USER, Camera, MediaMtx, Mjpeg, Scene
from harness.serving import Served, receive, until
from tests.programs import program, require


def has_text(jpeg):
    return bool((cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE) > 200).any())


def camera_workers(served):
    """They alone have loaded a model."""
    children = [
        int(each)
        for file in Path(f"/proc/{served.process.pid}/task").glob("*/children")
        for each in file.read_text().split()
    ]
    return [pid for pid in children if "openvino" in Path(f"/proc/{pid}/maps").read_text()]


@pytest.mark.parametrize(
    ("protocol", "codec", "options"),
    [
        ("rtsp", "libx264", {"bf": "2", "tune": "film", "rc-lookahead": "0"}),
        ("rtsp", "libx265", {}),
        ("rtmp", "libx264", {}),
        ("srt", "libx265", {}),
        ("hls", "libx264", {}),
    ],
)
def test_alert_and_exact_frame(mediamtx, tmp_path, protocol, codec, options):
    if protocol == "srt":
        require(srt.library_name(), "libsrt")
    scene = Scene()
    with (
        Camera(mediamtx.url("a"), scene, codec, **options),
        Served(tmp_path / "db", f"cam={mediamtx.url('a', protocol)}") as served,
        served.alerts(q="gate 12") as socket,
    ):
        served.wait_for("cam", "live")
        shown = scene.show("Now boarding at Gate 12")
        alert = receive(socket)
        assert (alert["source"], alert["query"], alert["end"]) == ("cam", "gate 12", None)
        assert alert["text"].startswith("Now boarding")
        assert shown - 2 < alert["start"] <= time.time()
        first, before = (served.ask("GET /api/frame", source="cam", t=alert["start"] - early) for early in (0, 0.0011))
        assert (has_text(first.body), has_text(before.body)) == (True, False)
        assert float(first.headers["X-Frame-Time"]) == alert["start"]
        assert [hit["start"] for hit in served.get("/api/search", q="boarding")["hits"]] == [alert["start"]]


def test_a_camera_that_is_late_drops_freezes_jumps_and_loses_its_worker(mediamtx, tmp_path):
    scene, camera_url = Scene("LOADING DOCK"), mediamtx.url("a")
    with (
        Mjpeg(Scene("other")) as other,
        Served(tmp_path / "db", f"cam={camera_url}", f"other={other.url}") as served,
        served.alerts(q=["dock", *(f"truck {number}" for number in range(1, 5))]) as socket,
    ):

        def shows(number):
            """And the words that were there all along raise nothing."""
            served.wait_for("cam", "live")
            shown = scene.show("LOADING DOCK", *[""] * (number % 2), f"TRUCK {number}")
            alert = receive(socket)
            assert alert["query"] == f"truck {number}"
            assert shown - 1 < alert["start"] <= time.time()

        served.wait_for("other", "live")
        assert served.wait_for("cam", "offline")["error"]
        with Camera(camera_url, scene):
            assert receive(socket)["query"] == "dock"
        served.wait_for("cam", "offline")
        down = time.time()
        with Camera(camera_url, scene) as camera:
            shows(1)
            camera.frozen = True
            served.wait_for("cam", "offline")
            camera.frozen = False
            shows(2)
            camera.jump = 15 * 3600
            shows(3)
            assert served.source("other")["reconnects"] == 0
            for worker in camera_workers(served):
                os.kill(worker, signal.SIGKILL)
            until(lambda: served.source("cam")["reconnects"] >= 3)
            shows(4)
        gap = served.get("/api/search", q="word", source="cam", from_=down, to=down + 0.3)["unread"][0]
        assert (gap["source"], gap["cause"]) == ("cam", "offline")
        assert 'framegrep_reconnects_total{source="cam"} 3.0' in served.ask("GET /metrics").body.decode()


def test_packets_without_frames_are_noticed(tmp_path):
    with Mjpeg(Scene()) as camera, Served(tmp_path / "db", f"cam={camera.url}") as served:
        served.wait_for("cam", "live")
        camera.garbled = True
        until(lambda: "hold no frames" in served.log)
        camera.garbled = False
        camera.scene.show("back again")
        until(lambda: served.get("/api/search", q="back again")["hits"])


def test_secrets_connect_and_are_never_shown(mediamtx, tmp_path):
    scene, typed = Scene("private yard"), "p/a#s@s?w0rd"
    right = mediamtx.url("private").replace("//", f"//{USER}:{PASSWORD}@")
    with Camera(mediamtx.url("private"), scene), Mjpeg(scene) as web:
        web.login = "Basic " + base64.b64encode(f"admin:{typed}".encode()).decode()
        urls = right, web.url.replace("//", f"//admin:{typed}@") + "?token=t0ken", right.replace(PASSWORD, "wr@ng#pw")
        with Served(tmp_path / "db", *urls, f"{mediamtx.url('none', 'rtmp')}/str3amkey") as served:
            until(lambda: len(served.get("/api/search", q="yard")["hits"]) == 2)
            until(lambda: sum(each["state"] == "offline" for each in served.get("/api/sources")["sources"]) == 2)
            replies = [
                served.ask(
                    "POST /api/watches", {"query": "x1", "webhook": "http://u:h00k@127.0.0.1:9/s3cret.png?k=t0ken"}
                ),
                served.ask("POST /api/sources", {"url": f"ftp://admin:{typed}@127.0.0.1/"}),
                served.ask("POST /api/sources", {"url": right, "regions": typed}),
                served.ask("GET /api/frame", source=right.replace("private", "other"), t=1),
                served.ask("GET /api/frame", source="x", t=right),
                *(
                    served.ask(f"GET {path}")
                    for path in ("/api/sources", "/api/watches", "/metrics", "/api/search?q=yard")
                ),
            ]
            assert [reply.status for reply in replies] == [201, 400, 400, 404, 400, 200, 200, 200, 200]
    said = served.log + b"".join(reply.body for reply in replies).decode()
    assert "401" in said
    assert not [each for each in ("s3c", "t!pw", "w0rd", "p/a", "ng#pw", "t0ken", "str3amkey", "h00k") if each in said]
    assert not [
        path for path in [tmp_path / "db", *(tmp_path / "db").rglob("*")] if stat.S_IMODE(path.stat().st_mode) & 0o077
    ]


def test_thumbnail_outlasts_the_video_and_retention_deletes_sightings(tmp_path):
    (config := tmp_path / "config.toml").write_text('[recording]\nmax_age = "2s"\n')
    with Mjpeg(Scene("brief notice")) as camera:
        with Served(tmp_path / "db", f"cam={camera.url}", "--config", config) as served:
            (hit,) = until(lambda: served.get("/api/search", q="notice")["hits"])
            camera.scene.show()
            until(lambda: served.ask("GET /api/frame", source="cam", t=hit["time"]).status == 404)
            small = served.ask("GET /api/thumbnail", sighting=hit["sighting"])
            x0, y0, x1, y1 = map(int, small.headers["X-Crop"].split(","))
            assert has_text(small.body)
            assert x0 <= hit["box"][0] < hit["box"][2] <= x1 and y0 <= hit["box"][1] < hit["box"][3] <= y1
        config.write_text('retention = "1s"')
        with Served(tmp_path / "db", "--config", config) as served:
            until(lambda: not served.get("/api/search", q="notice")["hits"])


def test_sources_are_changed_and_survive_a_restart(tmp_path, run):
    db = tmp_path / "db"
    with Mjpeg(Scene("upper words", "", "lower words")) as camera:
        with Served(db) as served:
            added = served.ask("POST /api/sources", {"url": camera.url, "name": "yard", "regions": [[0, 0, 640, 150]]})
            assert (added.status, added.json["kind"]) == (201, "live")
            assert served.ask("POST /api/sources", {"url": camera.url + "2", "name": "yard"}).status == 409
            assert served.ask("POST /api/watches", {"query": "lower", "source": "yard"}).status == 201
            until(lambda: served.get("/api/search", q="upper")["hits"])
            assert (
                served.ask("PATCH /api/sources", {"name": "gate", "paused": True}, name="yard").json["state"]
                == "paused"
            )
            assert "being served already" in run("serve", "--db", db, "--port", 0, status=2).stderr
            assert served.stop() == 0
        with Served(db) as served, served.alerts() as socket:
            assert [served.source("gate")[key] for key in ("state", "regions")] == ["paused", [[0, 0, 640, 150]]]
            assert [hit["source"] for hit in served.get("/api/search", q="words")["hits"]] == ["gate"]
            served.ask("PATCH /api/sources", {"paused": False, "regions": []}, name="gate")
            alert = receive(socket)
            assert (alert["source"], alert["text"]) == ("gate", "lower words")

            assert "not read" in run("search", "lower", "--from", "1h", "--db", db).stderr
            run("frame", "gate", alert["time"], "-o", tmp_path / "a.jpg", "--db", db)
            run("clip", "gate", alert["time"], alert["time"] + 1, "-o", tmp_path / "a.mp4", "--db", db)
            assert has_text((tmp_path / "a.jpg").read_bytes())
            run("search", "lower words", tmp_path / "a.mp4", "--model", "builtin", "--db", tmp_path / "other")
            run("sources", "remove", "gate", "--db", db)
            served.wait_for("gate", "stopped")
            assert served.get("/api/search", q="lower")["hits"]
            assert served.ask("DELETE /api/sources", name="gate", purge="true").status == 204
            assert (served.get("/api/sources")["sources"], served.get("/api/alerts")["alerts"]) == ([], [])
            until(lambda: not list(db.rglob("*.rec")))
    run("check", "--db", db)


def test_a_camera_may_return_at_another_size_and_keeps_a_new_name(tmp_path):
    with Mjpeg(Scene("first")) as camera:
        given = f"gate={camera.url}", camera.url + "/KEY123.flv"
        with Served(tmp_path, *given) as served:
            served.ask("POST /api/watches", {"query": "second", "source": "gate"})
            served.wait_for("gate", "live")
            camera.garbled = True
            served.wait_for("gate", "offline")
            camera.scene, camera.garbled = Scene("second", size=(480, 270)), False
            until(lambda: served.get("/api/alerts")["alerts"])
            assert served.ask("PATCH /api/sources", {"name": "door"}, name="gate").status == 200
            assert "KEY123" not in served.log + str(served.get("/api/sources"))
        with Served(tmp_path, given[0]) as served:
            assert [each["name"] for each in served.get("/api/sources")["sources"]] == ["door"]
            assert served.get("/api/watches")["watches"][0]["source"] == "door"
            assert served.get("/api/alerts")["alerts"][0]["source"] == "door"


def test_a_playlist_that_ends_is_not_replayed_and_is_read_when_it_starts_again(tmp_path):
    def broadcast(words):
        with av.open(str(tmp_path / "live.m3u8"), "w", options={"hls_time": "1", "hls_list_size": "9"}) as output:
            stream = output.add_stream("libx264", 10, {"g": "10", "preset": "ultrafast", "tune": "zerolatency"})
            stream.codec_context.width, stream.codec_context.height = 640, 360
            for count in itertools.count():
                output.mux(stream.encode(av.VideoFrame.from_ndarray(Scene(words).image, format="bgr24")))
                time.sleep(0.1)
                if count > 600 or (count > 30 and served.get("/api/search", q=words)["hits"]):
                    return

    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as web:
        threading.Thread(target=web.serve_forever, daemon=True).start()
        with Served(tmp_path / "db", f"cam=http://127.0.0.1:{web.server_port}/live.m3u8") as served:
            served.wait_for("cam", "offline")
            broadcast("Gate 12")
            until(lambda: "no longer live" in served.log)
            broadcast("Gate 77")
            assert [hit["text"][-2:] for hit in served.get("/api/search", q="gate", sort="time")["hits"]] == [
                "12",
                "77",
            ]
        web.shutdown()


def test_hls_over_https_needs_a_trusted_certificate(tmp_path, monkeypatch):
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=a -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([program("openssl"), *request.split()], cwd=tmp_path, check=True, capture_output=True)
    secure = {"hlsEncryption": True, "hlsServerKey": "key", "hlsServerCert": "cert", "hlsVariant": "lowLatency"}
    with MediaMtx(program("mediamtx"), tmp_path, **secure) as relay, Camera(relay.url("a"), Scene("sealed words")):
        given = "cam=" + relay.url("a", "hls").replace("http:", "https:")
        with Served(tmp_path / "db", given) as served:
            assert "certificate" in served.wait_for("cam", "offline")["error"]
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
        with Served(tmp_path / "db", given) as served:
            until(lambda: served.get("/api/search", q="sealed words")["hits"])
