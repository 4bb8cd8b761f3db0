import base64
import http.server
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from footage.render import Text, film, plain, write_video
from framegrep.stream.inputs import name_of


@pytest.fixture(params=["with ranges", "without"])
def server(request, tmp_path):
    texts = [Text("Remote caption", 20, 40, 22, 24)]
    data = write_video(tmp_path / "clip.mp4", film(texts, plain(320, 160), 30, 10), 10).read_bytes()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if self.headers["Authorization"] != f"Basic {base64.b64encode(b'ann:p@ss').decode()}":
                return self.send_error(401)
            if "flaky" in self.path and self.headers["Range"] not in ("bytes=0-0", "bytes=0-"):
                return self.send_error(503)
            first, last = 0, len(data) - 1
            if request.param == "with ranges":
                first, last = (int(end or last) for end in self.headers["Range"].removeprefix("bytes=").split("-"))
            self.send_response(206 if request.param == "with ranges" else 200)
            self.send_header("Content-Range", f"bytes {first}-{last}/{len(data)}")
            self.send_header("Content-Length", last + 1 - first)
            self.send_header("ETag", server.version)
            self.end_headers()
            return self.wfile.write(data[first : len(data) // 2 if "flaky" in self.path else last + 1])

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.version = "1"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_url(library, model, server, caplog):
    url = f"http://ann:p@ss@127.0.0.1:{server.server_port}/hidden/my clip.mp4?token=hidden"
    report = library.add([url, url.replace("p@ss", "hidden")], model=model)
    (hit,) = library.search("remote caption")
    assert (hit.start, hit.end) == (22, 24)
    assert hit.source.startswith("127.0.0.1-")
    assert hit.source.endswith("/my clip.mp4")
    assert [failure.cause for failure in report.failed] == ["the server answered 401 Unauthorized"]
    assert "hidden" not in f"{report} {hit} {library.sources()} {caplog.text}"
    assert library.frame(hit.source, 23).time == library.frame(url, 23).time == 23
    assert library.add(url).unchanged == [hit.source]
    server.version = "2"
    assert library.add(url).indexed == [hit.source]
    assert (
        library.add(f"cams/lobby={url}", model=model).indexed == library.add("cams/lobby").unchanged == ["cams/lobby"]
    )
    assert library.add(f"cams/lobby={url}2", regions=[(900, 900, 9, 9)]).failed
    assert library.frame("cams/lobby", 23).time == 23


def test_server_that_fails_midway(run, model, server, tmp_path):
    url = f"http://ann:p@ss@127.0.0.1:{server.server_port}/flaky.mp4"
    (line,) = run("index", url, "--model", model, "--db", tmp_path / "db", status=2).stderr.splitlines()
    assert "the server" in line


def test_unreachable_and_unsupported(library, model):
    urls = ["http://127.0.0.1:9/hidden.bin", "ftp://127.0.0.1/hidden", "http://ann:hidden#x@127.0.0.1:9/a.mp4"]
    urls += ["http:/127.0.0.1:9/hidden", "ann:hidden@127.0.0.1/a.mp4", "127.0.0.1/a.mp4?key=hidden"]
    failed = library.add(urls, model=model).failed
    assert len(failed) == len(urls)
    assert "hidden" not in str(failed)


@given(st.text("ab:/@#?=[]%1.", max_size=6), st.text("ab:/@#?=[]%1.", max_size=6))
def test_name_never_holds_the_password(before, after):
    assert "secret" not in name_of(f"https://ann:{before}secret{after}@host/a.mp4?key=secret", lambda _: "digest")
