"""`--model ppocr` against a hub on loopback, which serves a real model under the publisher's names."""

import hashlib
import http.server
import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

import cv2
import pytest

import framegrep
from footage.render import Text, picture, plain
from framegrep.spot.neural.download import PINS

# The test copy's digests are not the publisher's, so the command line is run with its pins changed.
WITH_PINS = """
import sys
from framegrep.spot.neural import download
download.PINS = [pin._replace(sha256=digest) for pin, digest in zip(download.PINS, sys.argv.pop(1).split())]
from framegrep.cli import main
main()
"""


@pytest.fixture
def hub(ppocr):
    files = {
        f"/{p.repository}/resolve/{p.revision}/{Path(p.path).name}": Path(ppocr, p.path).read_bytes() for p in PINS
    }

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.requests.append((self.command, self.path))
            if self.path not in files:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", len(files[self.path]))
            self.send_header("ETag", f'"{hashlib.sha256(files[self.path]).hexdigest()}"')
            self.send_header("X-Repo-Commit", self.path.split("/")[-2])
            return self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(files.get(self.path, b""))

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.digests = [], " ".join(hashlib.sha256(data).hexdigest() for data in files.values())
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def photo(tmp_path):
    cv2.imwrite(tmp_path / "sign.png", picture([Text("Harbour Road", 40, 40)], plain(320, 160)))
    return tmp_path / "sign.png"


def environment(tmp_path, hub=None):
    endpoint = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"} if hub else {}
    return {**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache"), "FRAMEGREP_DB": str(tmp_path / "db"), **endpoint}


def test_downloads_once_and_reads(hub, photo, tmp_path):
    def search(*options):
        command = [sys.executable, "-c", WITH_PINS, hub.digests, "search", "harbour", photo, *options]
        return subprocess.run(command, env=environment(tmp_path, hub), capture_output=True, text=True)

    search("--model", "builtin", "--db", tmp_path / "old")
    assert not hub.requests
    first = search("--model", "auto")
    assert "Harbour Road" in first.stdout, first.stderr
    assert sum(method == "GET" and "/resolve/" in path for method, path in hub.requests) == 3
    hub.requests.clear()
    assert "Harbour Road" in search("--model", "ppocr", "--db", tmp_path / "other").stdout
    assert not hub.requests

    assert "could be read better with ppocr: use --upgrade" in search("--db", tmp_path / "old").stderr
    assert search("--db", tmp_path / "old", "--upgrade").stderr == ""
    with framegrep.open(tmp_path / "old") as library:
        assert library.sources()[0].model == "ppocr"

    with next(tmp_path.glob("cache/**/det/inference.onnx")).open("ab") as file:
        file.write(b"!")
    assert "digest mismatch" in search("--model", "ppocr").stderr


@pytest.mark.parametrize("name", ["ppocr", "auto"])
def test_other_bytes_than_the_publishers_are_refused(hub, photo, tmp_path, run, name):
    done = run("index", photo, "--model", name, env=environment(tmp_path, hub), status=2)
    assert "digest mismatch" in done.stderr
    assert not list(tmp_path.glob("cache/**/rec/*.yml"))


def test_no_hub(photo, tmp_path, run):
    assert "cannot download" in run("index", photo, "--model", "ppocr", env=environment(tmp_path), status=2).stderr


def test_auto_falls_back_when_the_hub_is_silent(photo, tmp_path, run):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        variables = environment(tmp_path) | {"HF_ENDPOINT": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        done = run("search", "harbour road", photo, env=variables)
    (notice,) = done.stderr.splitlines()
    assert "using the built-in model" in notice
