"""Cameras: mediamtx with something publishing to it, and an MJPEG server."""

import http.server
import json
import socket
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import count
from pathlib import Path
from typing import Any, Self

import av
import cv2

from footage.render import Pixels, Text, picture, plain
from harness.serving import until

USER, PASSWORD = "viewer", "s3c#r@t!pw"
ENCODERS = {
    "libx264": {"preset": "ultrafast", "tune": "zerolatency"},
    "libx265": {"preset": "ultrafast", "tune": "zerolatency", "x265-params": "log-level=none:pools=none"},
}


def free_port(kind: int = socket.SOCK_STREAM) -> int:
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class MediaMtx:
    """Anyone may read any path but `private`, which takes USER and PASSWORD."""

    def __init__(self, program: str, folder: Path, **settings: object) -> None:
        self.ports = {name: free_port() for name in ("rtsp", "rtmp", "hls")} | {"srt": free_port(socket.SOCK_DGRAM)}
        anyone = [{"action": "publish"}, {"action": "read", "path": "~^(?:[^p]|p[^r]).*$"}]
        users = [
            {"user": "any", "permissions": anyone},
            {"user": USER, "pass": PASSWORD, "permissions": [{"action": "read"}]},
        ]
        config = {f"{name}Address": f"127.0.0.1:{port}" for name, port in self.ports.items()}
        others = {"webrtc": False, "rtspTransports": ["tcp"], "hlsAlwaysRemux": True, "hlsVariant": "mpegts"}
        path = folder / "mediamtx.yml"
        path.write_text(
            json.dumps({**config, **others, "authInternalUsers": users, "paths": {"all_others": {}}, **settings})
        )
        self._command, self._folder = [program, str(path)], folder

    def __enter__(self) -> Self:
        self.process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL, cwd=self._folder)
        until(self._listening)
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def _listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.ports["hls"])) == 0

    def url(self, path: str, protocol: str = "rtsp") -> str:
        forms = {"hls": "http://{}/{}/index.m3u8", "srt": "srt://{}?streamid=#!::m=request,r={}"}
        return forms.get(protocol, protocol + "://{}/{}").format(f"127.0.0.1:{self.ports[protocol]}", path)


class Scene:
    """What a camera sees. Its lines are one below the other, far apart."""

    def __init__(self, *lines: str, size: tuple[int, int] = (640, 360)) -> None:
        self._background = plain(*size)
        self.show(*lines)

    def show(self, *lines: str) -> float:
        """Returns the time."""
        self.image = picture(
            [Text(line, 60, 40 + 110 * row, size=34) for row, line in enumerate(lines) if line], self._background
        )
        return time.time()


class Publisher:
    """Sends to an RTSP server from a thread, for as long as it is entered. While `frozen`, it sends nothing."""

    def __init__(self, url: str) -> None:
        self._url, self.frozen = url, False

    def __enter__(self) -> Self:
        self._stop, self._sending = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()
        if not self._sending.wait(60):
            raise TimeoutError("nothing could be published")
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()

    def _run(self) -> None:
        options = {"rtsp_transport": "tcp"}
        with suppress(av.FFmpegError), av.open(self._url, "w", "rtsp", options=options) as output:
            for packet in self._packets(output):
                if self._stop.is_set():
                    return
                output.mux(packet)
                self._sending.set()

    def _packets(self, output: Any) -> Iterator[Any]:
        raise NotImplementedError

    def _ticks(self, rate: float) -> Iterator[int]:
        due = time.monotonic()
        for number in count():
            while self.frozen and not self._stop.wait(0.02):
                due = time.monotonic()
            time.sleep(max(due - time.monotonic(), 0))
            yield number
            due += 1 / rate


class Camera(Publisher):
    """Films a scene."""

    RATE = 15

    def __init__(self, url: str, scene: Scene, codec: str = "libx264", keyframes: float = 1, **options: str) -> None:
        super().__init__(url)
        self._scene, self._codec = scene, codec
        self._options = ENCODERS[codec] | {"g": str(round(keyframes * self.RATE))} | options
        self.jump = 0  # frames that are added to its timestamps

    def _packets(self, output: Any) -> Iterator[Any]:
        stream = output.add_stream(self._codec, self.RATE, self._options)
        stream.codec_context.height, stream.codec_context.width = self._scene.image.shape[:2]
        stream.codec_context.pix_fmt, stream.codec_context.thread_count = "yuv420p", 1
        for number in self._ticks(self.RATE):
            frame = av.VideoFrame.from_ndarray(self._scene.image, format="bgr24")
            frame.pts, frame.time_base = number + self.jump, Fraction(1, self.RATE)
            yield from stream.encode(frame)


class Replay(Publisher):
    """Sends a file again and again, at little cost. `sent` has the time at which each frame was due, in order."""

    def __init__(self, url: str, path: Path) -> None:
        super().__init__(url)
        self._path = path
        self.sent: list[float] = []
        self.frames = 0  # in the file

    def _packets(self, output: Any) -> Iterator[Any]:
        with av.open(str(self._path)) as file:
            source = file.streams.video[0]
            stream, rate = output.add_stream_from_template(source), float(source.average_rate or 25)
            ticks = rate * float(source.time_base or 0)
            coded = (each for each in file.demux(source) if each.size)
            packets = [(bytes(p), p.is_keyframe, round(((p.pts or 0) - (p.dts or 0)) * ticks)) for p in coded]
        self.frames = len(packets)
        for number in self._ticks(rate):
            data, key, later = packets[number % len(packets)]
            packet = av.Packet(data)
            packet.stream, packet.is_keyframe, packet.time_base = stream, key, Fraction(1, round(rate))
            packet.pts, packet.dts = number + later, number
            self.sent.append(time.time())
            yield packet


class Mjpeg(http.server.ThreadingHTTPServer):
    """A camera with a web server. While `garbled`, its pictures are not JPEGs."""

    def __init__(self, scene: Scene, rate: float = 10) -> None:
        super().__init__(("127.0.0.1", 0), _MjpegHandler)
        self.scene, self.rate, self.garbled, self.closed = scene, rate, False, False
        self.logins: list[str | None] = []
        self.login: str | None = None  # the Authorization header that it requires
        self.url = f"http://127.0.0.1:{self.server_port}/video"

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closed = True
        self.shutdown()
        self.server_close()


class _MjpegHandler(http.server.BaseHTTPRequestHandler):
    server: Mjpeg

    def do_GET(self) -> None:
        camera = self.server
        camera.logins.append(self.headers["Authorization"])
        self.send_response(200 if camera.login in (None, camera.logins[-1]) else 401)
        self.send_header("WWW-Authenticate", 'Basic realm="camera"')
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        with suppress(ConnectionError):
            while not camera.closed and camera.login in (None, self.headers["Authorization"]):
                jpeg = bytes(500) if camera.garbled else _jpeg(camera.scene.image)
                self.wfile.write(
                    b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(jpeg), jpeg)
                )
                time.sleep(1 / camera.rate)

    def log_message(self, *_: Any) -> None:
        pass


def _jpeg(image: Pixels) -> bytes:
    return cv2.imencode(".jpg", image)[1].tobytes()
