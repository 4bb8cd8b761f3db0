from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from framegrep import SourceError
from framegrep.stream import inputs, urls


@given(
    st.text("#@/?:%&=[] .é+q1", max_size=8).map("zzz{}zzz".format),
    st.sampled_from(["10.0.0.5", "10.0.0.5:554", "localhost:8554", "[::1]:554", "cam.example.org:554"]),
    st.sampled_from(["", "/stream", "/a/b?channel=1&subtype=0"]),
)
def test_any_password_reaches_its_host_and_not_the_name(password, address, rest):
    url = f"rtsp://admin:{password}@{address}{rest}"
    parts = urlsplit(urls.escaped(url))
    assert (parts.netloc.rpartition("@")[2], parts.username) == (address, "admin")
    assert "%11" in password or unquote(parts.password) == password
    assert "zzz" not in inputs.name_of(url, lambda _: "digest")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("rtsp://admin:123/abc@cam.lan/live", "rtsp://admin:123%2Fabc@cam.lan/live"),
        ("rtsp://admin:p@ss.w#rd@nvr:554/1", "rtsp://admin:p%40ss.w%23rd@nvr:554/1"),
        ("http://a.example:8080/u/me@example.com/x", "http://a.example:8080/u/me@example.com/x"),
        ("rtsp://admin:p@ss@cam", "rtsp://admin:p%40ss@cam"),
        ("rtsp://admin:p%40ss@cam/1", "rtsp://admin:p%40ss@cam/1"),
        ("rtsp://admin:p@ss.word/x@10.0.0.5/1", "rtsp://admin:p%40ss.word%2Fx@10.0.0.5/1"),
        ("rtsp://10.0.0.5:554/live@main", "rtsp://10.0.0.5:554/live@main"),
        ("http://u:p@cam.example.org/x?mail=me@example.org", "http://u:p@cam.example.org/x?mail=me@example.org"),
        ("http://cam:80/x?mail=me@example.org", "http://cam:80/x?mail=me@example.org"),
        ("rtmp://cam/app?user=u&pass=a#b", "rtmp://cam/app?user=u&pass=a%23b"),
        ("HTTP://cam/my video.mp4#t=5", "http://cam/my%20video.mp4"),
    ],
)
def test_escaping(typed, meant):
    assert urls.escaped(typed) == meant


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://admin:hunter2",
        "rtsp://admin:hunter2@",
        "rtsp://a:hunter2@s.w/d@nvr:554/1",
        "rtsp://a:hunter2@cam:99999",
        "rtsp://",
    ],
)
def test_bad_url_is_refused_without_being_repeated(url):
    with pytest.raises(SourceError, match="not a valid URL") as error:
        urls.split(url)
    assert "hunter2" not in str(error.value) + inputs.name_of(url, lambda _: "digest")


@given(
    st.text("#@/?:%&=[] .é", max_size=5).map("zzz{}zzz".format),
    st.sampled_from(["rtsp", "rtmp", "srt", "http", "HTTPS"]),
    st.sampled_from(
        ["{}@cam/a", "u:{}@cam:554", "cam/{}", "cam/{}/a.mp4", "cam/a.mp4?key={}", "cam:1?a={}", "cam/a#{}"]
    ),
)
def test_masking_leaves_no_secret_from_any_part(secret, scheme, form):
    name = inputs.name_of(f"{scheme}://{form.format(secret)}", lambda _: "digest")
    assert "zzz" not in name
