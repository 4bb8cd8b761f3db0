import shutil

import pytest
from playwright.sync_api import expect

from footage.render import Text, film, plain, write_video
from harness.cameras import Mjpeg, Scene
from harness.serving import Served, until
from tests.page.pages import address, found, hits
from tests.stored import seen, store


@pytest.fixture(scope="module")
def folder(browser, tmp_path_factory):
    folder, signs = tmp_path_factory.mktemp("files").resolve(), [Text("Arrivals", 40, 40), Text("Customs", 40, 180)]
    write_video(folder / "hall.mp4", film(signs, plain(480, 270), 1))
    shutil.copy(folder / "hall.mp4", folder / "copy.mp4")
    (folder / "broken.mp4").write_text("not a video")
    return folder


@pytest.fixture(scope="module")
def server(folder, tmp_path_factory):
    with Served(tmp_path_factory.mktemp("sources") / "db", folder) as server:
        for name in ("hall.mp4", "copy.mp4"):
            server.wait_for(folder / name, "indexed")
        yield server


def row(page, name):
    return page.get_by_role("listitem").filter(has=page.get_by_role("heading", name=name, exact=True))


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def drag(page, start, end):
    """Between two points of the picture, in its own pixels."""
    picture = page.locator("#drawing image").bounding_box()
    scale = picture["width"] / 480
    for (x, y), button in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(picture["x"] + x * scale, picture["y"] + y * scale, steps=2)
        button()


def test_regions_are_drawn_moved_and_typed(visit, server, folder):
    page = visit(server, address(view="sources"))
    press(page, "Edit hall.mp4")
    expect(page.locator("#drawing")).to_be_visible()
    drag(page, (300, 250), (10, 10))
    page.get_by_role("radio", name="Ignore").check()
    drag(page, (20, 60), (220, 160))
    drag(page, (100, 100), (100, 200))
    drag(page, (400, 100), (400, 100))  # a click draws nothing
    page.get_by_label("Width of region 2").fill("240")
    press(page, "Save")
    expect(row(page, "hall.mp4")).to_contain_text("1 line of text · reads 1 region · ignores 1 region")

    source = server.source(folder / "hall.mp4")
    assert source["regions"] == [pytest.approx([10, 10, 290, 240], abs=1)]
    assert source["ignore"] == [pytest.approx([20, 160, 240, 100], abs=1)]
    assert [len(found(server, word, source=source["name"])) for word in ("arrivals", "customs")] == [1, 0]

    press(page, "Edit hall.mp4")
    press(page, "Remove region 2")
    press(page, "Remove region 1")
    press(page, "Save")
    expect(row(page, "hall.mp4")).not_to_contain_text("region")
    until(lambda: found(server, "customs", source=source["name"]))


def test_a_failed_file_shows_its_cause_and_files_are_removed_and_added(visit, server, folder):
    page, copy = visit(server, address(view="sources")), folder / "copy.mp4"
    cause = server.wait_for(folder / "broken.mp4", "failed")["error"]
    expect(row(page, "broken.mp4")).to_contain_text(cause, ignore_case=True)
    page.get_by_role("link", name="broken.mp4", exact=True).click()
    expect(page.locator("#stage")).to_contain_text(cause, ignore_case=True)
    page.go_back()
    page.get_by_label("Filter by name or state").fill("failed")
    expect(page.locator("#source-list h2")).to_have_text(["broken.mp4"])
    page.get_by_label("Filter by name or state").fill("copy")
    expect(row(page, "copy.mp4").locator(".state")).to_have_text("Indexed")

    press(page, "Remove copy.mp4")
    press(page, "Remove")
    expect(page.get_by_role("heading", name="No source matches")).to_be_visible()
    assert copy.exists() and not server.source(copy)

    press(page, "Add source")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Address").fill(str(folder / "absent.mp4"))
    press(page, "Add")
    expect(dialog.get_by_role("alert")).to_contain_text("no such file", ignore_case=True)
    dialog.get_by_label("Address").fill(str(copy))
    press(page, "Add")
    expect(row(page, "copy.mp4").locator(".state")).to_have_text("Indexed")


def test_a_camera_is_paused_renamed_stopped_and_purged(visit, server):
    with Mjpeg(Scene("Car park")) as camera:
        assert server.ask("POST /api/sources", {"url": camera.url, "name": "Roof"}).status == 201
        page = visit(server, address(view="sources"))
        until(lambda: found(server, "car park"))
        press(page, "Pause Roof")
        expect(row(page, "Roof").locator(".state")).to_have_text("Paused")
        press(page, "Edit Roof")
        page.get_by_role("textbox", name="Name", exact=True).fill("Top deck")
        press(page, "Save")
        press(page, "Resume Top deck")
        expect(row(page, "Top deck").locator(".state")).to_have_text("Live")

        press(page, "Remove Top deck")
        press(page, "Remove")
        expect(row(page, "Top deck").locator(".state")).to_have_text("Stopped")
        assert {hit["source"] for hit in found(server, "car park")} == {"Top deck"}
        press(page, "Remove Top deck")
        expect(page.get_by_role("dialog")).to_contain_text("deletes its history and recordings")
        press(page, "Remove")
        expect(row(page, "Top deck")).to_have_count(0)
        assert not found(server, "car park")


def test_the_token_is_asked_for_once(visit, library, tmp_path):
    store(library, "hall", [seen("Customs")])
    with Served(tmp_path / "db", token="open-sesame-0123456789") as server:
        page = visit(server, address(q="customs"))
        dialog = page.get_by_role("dialog", name="Sign in")
        dialog.get_by_label("Access token").fill("wrong")
        page.keyboard.press("Enter")
        expect(dialog).to_contain_text("That token is not right.")
        page.keyboard.press("Escape")
        dialog.get_by_label("Access token").fill(server.token)
        page.keyboard.press("Enter")
        expect(hits(page)).to_have_text(["Customs"])

        page.reload()
        expect(hits(page)).to_have_text(["Customs"])
        expect(page.locator("#connection")).to_have_text("Connected")
        expect(dialog).to_be_hidden()
        assert page.evaluate("[document.cookie, localStorage.length, sessionStorage.length]") == ["", 0, 0]


def test_the_player_gains_hits_as_its_file_is_read(visit, server, folder):
    def ignore(boxes, lines):
        assert server.ask(f"PATCH /api/sources{address(name=hall)}", {"ignore": boxes}).status == 200
        until(lambda: server.source(hall)["sightings"] == lines and server.source(hall)["state"] == "indexed")

    hall = folder / "hall.mp4"
    ignore([[0, 160, 480, 110]], 1)
    page = visit(server, address(q="customs", play=hall, t=0))
    expect(page.locator("#source-hits")).to_contain_text("is not in this source")
    ignore([], 2)
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")  # sooner than the next poll
    expect(page.locator("#hit-count")).to_have_text("1 of 1")
    expect(page.locator("#timeline rect")).to_have_count(1)


def test_a_bare_ip_address_is_told_what_it_lacks(visit, server):
    page = visit(server, address(view="live"))
    press(page, "Add camera")
    page.get_by_role("textbox", name="Address", exact=True).fill("127.0.0.1/video")
    press(page, "Add")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("Begin the address with rtsp://")
