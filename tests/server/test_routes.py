"""Routes on files, their errors, and who may use them."""

import json
import re
import shutil
import socket
import time
from pathlib import Path

import av
import pytest
from websockets.exceptions import InvalidStatus

import framegrep
from framegrep.errors import OptionError
from framegrep.server import config
from harness.serving import Served
from tests.stored import seen, store

EXAMPLE = Path(__file__).parents[2] / "examples/harbour.mp4"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A served folder, a file beside it, and a database that holds another source too."""
    home = tmp_path_factory.mktemp("served")
    (home / "videos").mkdir()
    for name in ("videos/harbour.mp4", "videos-private.mp4"):
        shutil.copy(EXAMPLE, home / name)
    (home / "videos/.link").symlink_to(home / "videos-private.mp4")
    with framegrep.open(home / "db") as library:
        store(library, "hidden", [seen("Gate 12")])
    return home


@pytest.fixture(scope="module")
def served(home):
    with Served(home / "db", home / "videos") as served:
        served.wait_for(home / "videos/harbour.mp4", "indexed")
        yield served


def test_search_gives_the_commands_hits_in_pages(served, home, run):
    printed = run(
        "search", "gate", "--source", home / "videos", "--min-score", 0.3, "--json", "--db", home / "db"
    ).stdout
    hits = list(map(json.loads, printed.splitlines()))
    pages = [served.get("/api/search", q="gate", min_score=0.3, limit=2, offset=at) for at in range(0, len(hits), 2)]
    assert [hit for page in pages for hit in page["hits"]] == hits
    assert [page["more"] for page in pages] == [True] * (len(pages) - 1) + [False] and len(pages) > 1
    assert [hit["start"] for hit in served.get("/api/search", q=r"gate \d+", regex=1, from_="0:08", to="")["hits"]] == [
        7
    ]
    assert served.ask("GET /api/search", q="gate 12", format="csv").body.count(b"Now boarding") == 1
    assert "cannot read CJK" in served.get("/api/search", q="港口")["notices"][0]
    assert "cannot read CJK" in served.ask("POST /api/watches", {"query": "港口"}).json["notices"][0]
    assert served.get("/api/search", q="25 µg")["notices"] == []


def test_text_of_a_period(served):
    texts = [line["text"] for line in served.get("/api/sightings", source="harbour.mp4", from_=5, to=5)["sightings"]]
    assert "Now boarding at Gate 12" in texts and "Now boarding at Gate 13" not in texts
    assert b"00:00:04.000 --> 00:00:07.000" in served.ask("GET /api/sightings", source="harbour.mp4", format="vtt").body


def test_frame_media_and_clip(served, tmp_path):
    frame = served.ask("GET /api/frame", source="harbour.mp4", t=5.21, width=320)
    assert [frame.headers[f"X-Frame-{name}"] for name in ("Time", "End", "Size")] == ["5.2", "5.24", "960,540"]
    part = served.ask("GET /api/media", headers={"Range": "bytes=10-19"}, source="harbour.mp4")
    assert (part.status, part.body, part.headers["Content-Type"]) == (206, EXAMPLE.read_bytes()[10:20], "video/mp4")
    whole = served.ask("GET /api/clip", source="harbour.mp4", start=5, end=6).body
    assert (
        served.ask("GET /api/clip", headers={"Range": "bytes=100-"}, source="harbour.mp4", start=5, end=6).body
        == whole[100:]
    )
    (tmp_path / "clip.mp4").write_bytes(whole)
    with av.open(str(tmp_path / "clip.mp4")) as clip:
        assert sum(1 for _ in clip.decode(video=0)) == 25


@pytest.mark.parametrize(
    ("line", "body", "status", "named"),
    [
        ("GET /api/search", None, 400, "q"),
        ("GET /api/search?q=%20", None, 400, "q"),
        ("GET /api/search?q=a&q=b", None, 400, "q"),
        ("GET /api/search?q=(&regex=1", None, 400, "q"),
        ("GET /api/search?q=a&limit=0", None, 400, "limit"),
        ("GET /api/search?q=a&offset=-1", None, 400, "offset"),
        ("GET /api/search?q=a&min_score=nan", None, 400, "min_score"),
        ("GET /api/search?q=a&word=perhaps", None, 400, "word"),
        ("GET /api/search?q=a&from=yesterday", None, 400, "from"),
        ("GET /api/search?q=a&from=5&to=4", None, 400, "to"),
        ("GET /api/search?q=a&sort=best", None, 400, "sort"),
        ("GET /api/search?q=a&colour=red", None, 400, "colour"),
        ("GET /api/search?q=a&source=hidden", None, 404, "source"),
        ("GET /api/search?q=a&source=%00", None, 404, "source"),
        ("GET /api/sightings?source=hidden", None, 404, "source"),
        ("GET /api/sightings?source=harbour.mp4&format=doc", None, 400, "format"),
        ("GET /api/frame?source=harbour.mp4", None, 400, "t"),
        ("GET /api/frame?source=harbour.mp4&t=99", None, 404, "t"),
        ("GET /api/thumbnail?sighting=x", None, 400, "sighting"),
        ("GET /api/thumbnail?sighting=1-0", None, 404, "sighting"),
        ("GET /api/thumbnail?sighting=9999999999-0", None, 404, "sighting"),
        ("GET /api/clip?source=harbour.mp4&start=5&end=4", None, 400, "end"),
        ("GET /api/clip?source=harbour.mp4&start=0&end=9999", None, 400, "end"),
        ("GET /api/clip?source=harbour.mp4&start=50&end=60", None, 404, "start"),
        ("GET /api/sources?bogus=1", None, 400, "bogus"),
        ("GET /ws/alerts?since=x", None, 400, "since"),
        ("GET /ws/alerts?q=...", None, 400, "q"),
        ("POST /api/sources", {}, 400, "url"),
        ("POST /api/sources", {"url": "file:///etc/passwd"}, 400, "url"),
        ("POST /api/sources", {"url": "udp://127.0.0.1:9"}, 400, "url"),
        ("POST /api/sources", {"url": "rtsp://127.0.0.1:9/", "name": "a/b"}, 400, "name"),
        ("POST /api/sources", {"url": "rtsp://127.0.0.1:9/", "name": "hidden"}, 409, "name"),
        ("POST /api/sources", {"url": "rtsp://127.0.0.1:9/", "regions": [[0, 0, 0, 5]]}, 400, "regions"),
        ("PATCH /api/sources?name=harbour.mp4", {"paused": "yes"}, 400, "paused"),
        ("PATCH /api/sources?name=harbour.mp4", {"name": "other"}, 400, "name"),
        ("DELETE /api/sources?name=hidden", None, 404, "name"),
        ("POST /api/watches", {"query": "..."}, 400, "query"),
        ("POST /api/watches", {"query": "word", "source": "hidden"}, 404, "source"),
        ("POST /api/watches", {"query": "word", "webhook": "file:///tmp/x"}, 400, "webhook"),
        ("DELETE /api/watches/7", None, 404, "id"),
    ],
)
def test_bad_parameter_is_named(served, line, body, status, named):
    reply = served.ask(line, body)
    assert (reply.status, reply.json["error"].split(":")[0]) == (status, named)


def test_other_bad_requests_get_json(served):
    replies = [served.ask("POST /api/watches", body) for body in (b"{", b"[]", b"\xff", bytes(100_000))]
    replies += [served.ask("GET /api/nothing"), served.ask("PUT /api/sources")]
    assert [reply.status for reply in replies if reply.json["error"]] == [400, 400, 400, 413, 404, 405]


def test_only_what_it_was_started_with_can_be_reached(served, home):
    assert [each["name"] for each in served.get("/api/sources")["sources"]] == [
        str(home / "videos"),
        str(home / "videos/harbour.mp4"),
    ]
    assert {hit["source"] for hit in served.get("/api/search", q="gate 12")["hits"]} == {
        str(home / "videos/harbour.mp4")
    }
    for path in (home / "videos-private.mp4", home / "videos/../videos-private.mp4", home / "videos/.link"):
        assert served.ask("POST /api/sources", {"url": str(path)}).status == 403
        for route in ("frame?t=1&", "media?", "clip?start=0&end=1&"):
            assert served.ask(f"GET /api/{route}source={path}").status == 404
    assert served.ask("POST /api/sources", {"url": str(home / "videos/harbour.mp4")}).status == 201


@pytest.mark.parametrize(
    "headers",
    [{"Host": "evil.example"}, {"Host": "127.0.0.1.evil.example"}, {"X-Forwarded-For": "127.0.0.2"}]
    + [{"Origin": origin} for origin in ("http://evil.example", "http://127.0.0.1:9", "null", "")],
)
def test_other_sites_are_refused(served, headers):
    assert served.ask("GET /api/sources", headers=headers).status == 403
    assert served.ask("GET /api/sources", headers={"Origin": served.url}).status == 200
    if "Host" not in headers:
        with pytest.raises(InvalidStatus, match="403"), served.alerts(headers):
            pass


def test_schema_describes_the_replies(served):
    schema = served.get("/api/openapi.json")
    models = schema["components"]["schemas"]
    assert set(re.findall(r"#/components/schemas/(\w+)", json.dumps(schema))) <= set(models)
    assert {"q", "from", "min_score"} < {each["name"] for each in schema["paths"]["/api/search"]["get"]["parameters"]}
    reply = served.get("/api/search", q="gate")
    assert set(reply) == set(models["Hits"]["properties"])
    assert {*reply["hits"][0], "date", "timecode"} == set(models["Hit"]["properties"])


def test_behind_a_proxy_a_token_is_made_kept_and_required(tmp_path):
    with Served(tmp_path, "--allow-host", "video.example") as served:
        token = served.log.split("use this one: ")[1].split()[0]
    with Served(tmp_path, "--allow-host", "video.example") as served:

        def status(path, **headers):
            return served.ask(f"GET {path}", headers=headers).status

        assert [status(path) for path in ("/api/sources", "/metrics", "/ws/alerts", "/healthz")] == [401, 401, 401, 200]
        assert status("/api/sources", Authorization="Bearer wröng") == 401
        assert status("/api/sources", Authorization=f"Bearer {token}", Origin="https://video.example") == 200
        assert status("/api/sources", Authorization=f"Bearer {token}", Origin="https://evil.example") == 403
        assert served.ask("POST /api/session", {"token": "wrong"}).status == 401
        cookie = served.ask("POST /api/session", {"token": token}).headers["Set-Cookie"]
        assert "HttpOnly" in cookie and "SameSite=Strict" in cookie and token not in cookie
        assert status("/api/sources", Cookie=cookie.split(";")[0]) == 200


def test_config_as_windows_saves_it(tmp_path):
    text = 'token = "sesame"\r\n[recording]\r\nmax_size = "2 GB"\r\n'
    text += '[[sources]]\r\nurl = "vidéos"\r\nignore = [[0, 0, 9, 9]]\r\n'
    (tmp_path / "vidéos").mkdir()
    (tmp_path / "a.toml").write_text(text, encoding="utf-16", newline="")
    with Served(tmp_path / "db", "--config", tmp_path / "a.toml") as served:
        assert served.ask("GET /api/sources").status == 401
        served.token = "sesame"
        assert served.source(tmp_path / "vidéos")["ignore"] == [[0, 0, 9, 9]]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("prot = 80", "prot: not a known key"),
        ('port = "80"', "port: "),
        ("token = 2027-01-04", "token: "),
        ("retention = 30", "retention: give a length"),
        ('[recording]\nmax_size = "lots"', "recording.max_size: "),
        ('[[sources]]\nname = "a"', "sources[0].url: required"),
        ('[[sources]]\nurl = "rtsp://a:hunter2@b"\nregions = [[1, 2, 3]]', "sources[0].regions[0]"),
        ('[[sources]]\nurl = "rtsp://a:hunter2"', "sources[0].url: not a valid URL"),
        ('[[sources]]\nurl = "x"\nname = "a/b"', "sources[0].name: give up to"),
        ("token = hunter2", "line 1"),
    ],
)
def test_config_error_names_the_key(text, named):
    with pytest.raises(OptionError, match=re.escape(named)) as error:
        config.parse(text, Path("a.toml"))
    assert "hunter2" not in str(error.value)


def test_searches_whose_clients_have_gone_are_broken_off(tmp_path):
    with framegrep.open(tmp_path) as library:
        store(library, "a", [seen(f"{'a' * 28}{n}", n / 50, n / 50 + 0.01) for n in range(900)])
    with Served(tmp_path) as served:
        # Left to run, each would take minutes, and between them they hold all the workers for patterns.
        for _ in range(2):
            with socket.create_connection(("127.0.0.1", served.port)) as client:
                client.sendall(b"GET /api/search?regex=1&q=(a|aa)%2B$ HTTP/1.1\r\nHost: localhost\r\n\r\n")
                time.sleep(0.2)
        assert len(served.get("/api/search", q="a899", regex=1)["hits"]) == 1
