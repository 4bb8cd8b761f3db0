import re

import pytest
from playwright.sync_api import expect

from harness.cameras import Camera, MediaMtx, Mjpeg, Scene
from harness.serving import Served, until
from tests.page.pages import address, found, hits, outlined, standing
from tests.programs import program


def alerts(page):
    return page.get_by_role("region", name="Alerts").get_by_role("link")


def test_a_camera_is_added_and_its_alert_leads_to_the_frame(visit, tmp_path):
    scene = Scene("Loading bay")
    with (
        MediaMtx(program("mediamtx"), tmp_path) as relay,
        Camera(relay.url("yard"), scene),
        Served(tmp_path / "db") as server,
    ):
        page = visit(server)
        expect(page.get_by_role("heading", name="Nothing to search yet")).to_be_visible()
        page.get_by_role("link", name="Live").click()
        page.get_by_role("button", name="Add a camera").click()
        page.get_by_role("textbox", name="Address", exact=True).fill(relay.url("yard"))
        page.get_by_role("textbox", name="Name (optional)").fill("Yard")
        page.keyboard.press("Enter")
        tile = page.get_by_role("list", name="Cameras")
        expect(tile.locator(".state")).to_have_text("Live")
        expect(tile.get_by_role("img", name="The latest picture of Yard")).to_have_js_property("naturalWidth", 640)

        page.get_by_label("Words to watch for").fill("fire exit")
        page.keyboard.press("Enter")
        expect(page.locator("#watches li")).to_have_text(["fire exit"])
        scene.show("Loading bay", "Fire exit blocked")
        expect(alerts(page)).to_have_text(["Fire exit blocked"])
        expect(page.locator("#alerts .source")).to_have_text("Yard")
        expect(page.locator("#alerts .thumbnail .outline")).to_be_visible()

        alerts(page).click()
        expect(standing(page)).to_have_attribute("src", re.compile("^blob:"))
        expect(page.locator("#hit-count")).to_have_text("1 of 1")
        assert outlined(page) == pytest.approx(found(server, "fire exit")[0]["box"], abs=8)
        expect(page.locator("#screen-text li")).to_have_text(["Loading bay", "Fire exit blocked"])

        page.keyboard.press("Escape")
        page.get_by_role("button", name="Stop watching for “fire exit”").click()
        expect(page.locator("#watches li")).to_have_count(0)
        assert server.get("/api/watches") == {"watches": []}


def test_alerts_that_were_raised_while_the_page_was_cut_off_arrive_once(visit, tmp_path):
    scene, signs = Scene(), ["Danger ice", "Danger crane", "Danger deep water"]

    def raise_alerts(server, count):
        scene.show(*signs[:count])
        until(lambda: len(server.get("/api/alerts")["alerts"]) == count)

    with Mjpeg(scene) as camera:
        with Served(tmp_path / "db", f"Quay={camera.url}") as server:
            server.wait_for("Quay", "live")
            assert server.ask("POST /api/watches", {"query": "danger"}).status == 201
            page = visit(server)
            expect(page.locator("#connection")).to_have_text("Connected")
            raise_alerts(server, 1)
            expect(page.get_by_role("link", name="Live")).to_have_text("Live1 new alerts")
            page.get_by_role("link", name="Live").click()
            expect(alerts(page)).to_have_text(signs[:1])
            expect(page.locator("#unseen")).to_be_hidden()
            page.context.set_offline(True)
        expect(page.get_by_text("The connection to framegrep is lost")).to_be_visible()

        with Served(tmp_path / "db", f"Quay={camera.url}", port=server.port) as server:
            raise_alerts(server, 3)
            expect(alerts(page)).to_have_count(1)
            page.context.set_offline(False)
            expect(alerts(page)).to_have_count(3)
            stored = [alert["text"] for alert in server.get("/api/alerts")["alerts"]]
            expect(alerts(page)).to_have_text(stored[::-1])
            assert sorted(stored) == sorted(signs)
            expect(page.get_by_text("The connection to framegrep is lost")).to_be_hidden()

            page.goto(f"{server.url}/{address(q='shipwreck')}")
            page.get_by_text("Quay was not read for").click()
            expect(page.locator("#notices li").filter(has_text="(not running)").first).to_be_visible()
            expect(hits(page)).to_have_count(0)


def test_a_new_alert_is_outlined_in_the_open_player_and_goes_with_its_cameras_history(visit, tmp_path):
    scene = Scene()
    with Mjpeg(scene) as camera, Served(tmp_path / "db", f"Quay={camera.url}") as server:
        server.wait_for("Quay", "live")
        assert server.ask("POST /api/watches", {"query": "danger"}).status == 201
        page = visit(server, address(view="live"))
        scene.show("Danger ice")
        alerts(page).click()
        expect(page.locator("#hit-count")).to_have_text("1 of 1")
        scene.show("", "Danger crane")
        page.locator("#toast").get_by_role("link", name="Danger crane").click()
        expect(page.locator("#hit-count")).to_have_text("2 of 2")
        standing(page)
        assert outlined(page) == pytest.approx(found(server, "danger", sort="time")[1]["box"], abs=8)

        page.keyboard.press("Escape")
        expect(alerts(page)).to_have_count(2)
        assert server.ask("DELETE /api/sources?name=Quay&purge=true").status < 300
        expect(alerts(page)).to_have_count(0)
