from contextlib import ExitStack

import cv2
import pytest
from playwright.sync_api import expect, sync_playwright

from footage.render import Text, film, picture, plain, write_video
from harness.serving import Served, until
from tests.page.pages import MARKUP, MARKUP_FILE, PATIENCE, numbered
from tests.programs import program

SETTINGS = {
    "viewport": {"width": 1280, "height": 800},
    "locale": "en-GB",
    "timezone_id": "Asia/Tokyo",
    "permissions": ["clipboard-read", "clipboard-write"],
}

expect.set_options(timeout=1000 * PATIENCE)


@pytest.fixture(scope="package")
def browser():
    chromium = program("chromium")
    with sync_playwright() as playwright:
        # No name resolves, so not even the browser's own services are reached.
        arguments = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-gpu"]
        yield playwright.chromium.launch(executable_path=chromium, args=arguments)


@pytest.fixture(scope="package")
def tab(browser):
    """Tests take turns in it, since a new one costs a second."""
    return browser.new_page(**SETTINGS)


@pytest.fixture
def visit(browser, tab):
    """Opens a server's page. Whatever a test does there, no script may fail, break the policy or ask another site."""
    faults = []

    def visit(server, address="", **options):
        page, own = browser.new_page(**SETTINGS | options) if options else tab, (server.url, f"blob:{server.url}")
        page.set_default_timeout(1000 * PATIENCE)
        after.callback(page.close if options else clear)
        for event, listener in {
            "pageerror": lambda error: faults.append(error.stack),
            "console": lambda message: "Content Security Policy" in message.text and faults.append(message.text),
            "request": lambda request: request.url.startswith(own) or faults.append(request.url),
        }.items():
            page.on(event, listener)
            after.callback(page.remove_listener, event, listener)
        page.goto(f"{server.url}/{address}")
        return page

    def clear():
        tab.goto("about:blank")
        tab.unroute_all()
        tab.context.set_offline(False)
        tab.context.clear_cookies()

    with ExitStack() as after:
        yield visit
    assert not faults


@pytest.fixture(scope="package")
def footage(browser, tmp_path_factory):
    folder, background = tmp_path_factory.mktemp("footage").resolve(), plain(480, 270)
    captions = [Text("Harbour", 20, 20), Text("Gate 12", 160, 210, 0, 1), Text("Gate 13", 160, 210, 2, 3)]
    plate = Text("Ferry", 10, 110, 0, 2, speed=(150, 0), plate=(0, 0, 0))
    write_video(folder / "gates.mp4", film([*captions, plate], background, 3))
    signs = [Text("North pier", 60, 60, 1, 2), Text("South pier", 200, 140, 11, 12)]
    write_video(folder / "piers.mp4", numbered(film(signs, background, 13)))
    # Chromium opens this container, but does not play this codec.
    write_video(folder / "piers.mov", numbered(film(signs, background, 13)), codec="mpeg4", b="400k")
    write_video(folder / MARKUP_FILE, film([Text(MARKUP, 20, 100, plate=(0, 0, 0))], background, 1))
    berths = [Text(f"Berth {20 + n}", 30 + n % 5 * 240, 30 + n // 5 * 110, size=36) for n in range(30)]
    cv2.imwrite(str(folder / "berths.png"), picture(berths, plain(1280, 720)))
    return folder


@pytest.fixture(scope="package")
def archive(footage, tmp_path_factory):
    """A server whose files have all been read. Tests leave it as it is."""
    with Served(tmp_path_factory.mktemp("archive") / "db", footage) as server:
        until(lambda: sum(each["state"] == "indexed" for each in server.get("/api/sources")["sources"]) == 5, 120)
        yield server
