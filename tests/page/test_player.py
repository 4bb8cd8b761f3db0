import re

import pytest
from playwright.sync_api import expect

from tests.page.pages import address, found, frame_number, hits, outlined, standing, state_of


def clock(frame):
    return f"0:{frame / 25:06.3f}"


@pytest.mark.parametrize(("name", "played"), [("piers.mp4", "api/media"), ("piers.mov", "^blob:")])
def test_keys_alone_land_on_a_hit_and_step_by_frame_and_by_hit(visit, archive, footage, name, played):
    north, south = found(archive, "pier", source=footage / name)
    first, second = round(25 * north["time"]), round(25 * south["time"])
    page = visit(archive, address(source=footage / name))
    expect(page.get_by_role("searchbox", name="Search for words")).to_be_focused()
    page.keyboard.type("pier")
    expect(page.locator("#hits mark")).to_have_text(["pier", "pier"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    assert frame_number(page, clock(first)) == first
    expect(page.locator("video")).to_have_attribute("src", re.compile(played))
    assert outlined(page) == pytest.approx(north["box"], abs=4)
    expect(page.locator("#hit-count")).to_have_text("1 of 2")

    for key in ["ArrowRight"] * 3:
        page.keyboard.press(key)
    assert frame_number(page, clock(first + 3)) == first + 3
    page.keyboard.press("ArrowLeft")
    assert frame_number(page, clock(first + 2)) == first + 2
    page.keyboard.press("n")
    assert frame_number(page, clock(second)) == second
    assert outlined(page) == pytest.approx(south["box"], abs=4)
    expect(page.locator("#screen-text li")).to_have_text(["South pier"])

    page.reload()
    assert frame_number(page, clock(second)) == second
    expect(page.locator("#hit-count")).to_have_text("2 of 2")
    page.keyboard.press("p")
    assert frame_number(page, clock(first)) == first
    page.keyboard.press("Escape")
    expect(hits(page)).to_have_text(["North pier", "South pier"])


def test_playing_runs_from_one_clip_into_the_next_and_stops_on_the_last_frame(visit, archive, footage):
    page = visit(archive, address(play=footage / "piers.mov", t=1))
    video = standing(page, "0:01.000")
    video.evaluate("video => video.defaultPlaybackRate = video.playbackRate = 12")
    page.get_by_role("button", name="Play").click()
    expect(page.locator("#clock")).to_have_text("0:12.960")
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    assert frame_number(page) == 324


def test_the_timeline_marks_every_hit_and_seeks(visit, archive, footage):
    page = visit(archive, address(q="pier", play=footage / "piers.mp4", t=0))
    marks = page.locator("#timeline rect")
    expect(marks).to_have_count(2)
    assert [float(mark.get_attribute("x")) for mark in marks.all()] == pytest.approx([1000 / 13, 11000 / 13])
    expect(page.locator("#screen-text")).to_contain_text("No text was read in this frame.")
    mark = marks.last.bounding_box()
    page.mouse.click(mark["x"] + mark["width"] / 2, mark["y"] + 2)
    expect(page.locator("#hit-count")).to_have_text("2 of 2")
    assert frame_number(page) == pytest.approx(287, abs=2)


def test_the_outline_follows_moving_words(visit, archive):
    [hit] = found(archive, "ferry")
    page, frame = visit(archive, address(q="ferry")), round(25 * hit["time"])
    hits(page).click()
    standing(page, clock(frame))
    before, steps = outlined(page), 5 if hit["time"] < 1 else -5
    for _ in range(5):
        page.get_by_role("button", name="Next frame" if steps > 0 else "Previous frame").click()
    standing(page, clock(frame + steps))
    assert outlined(page)[0] - before[0] == pytest.approx(150 * steps / 25, abs=4)


def test_the_text_on_screen_is_copied_or_searched(visit, archive, footage):
    page = visit(archive, address(play=footage / "gates.mp4", t=2.5))
    expect(page.locator("#screen-text li")).to_have_text(["Harbour", "Gate 13"])
    page.get_by_role("button", name="Copy “Gate 13”").click()
    expect(page.get_by_text("Copied.")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "Gate 13"
    with page.expect_download() as download:
        page.get_by_role("link", name="Save frame").click()
    assert download.value.path().read_bytes()[:3] == b"\xff\xd8\xff"
    page.get_by_role("link", name="Gate 13").click()
    expect(hits(page)).to_have_text(["Gate 13"])
    assert state_of(page) == {"q": "Gate 13"}


def test_a_still_image_is_shown_with_its_hits_and_back_keeps_the_place(visit, archive):
    page = visit(archive, address(q="berth"))
    link = page.get_by_role("link", name="Berth 43")
    link.click()
    expect(page.get_by_role("img", name="The frame")).to_be_visible()
    expect(page.locator("#outlines .outline")).to_have_count(30)
    expect(page.locator("#source-hits [aria-current]")).to_have_text("Berth 43")
    expect(page.get_by_role("button", name="Play")).to_be_hidden()
    page.get_by_role("link", name="Back").click()
    expect(hits(page)).to_have_count(24)
    expect(link).to_be_focused()
    expect(link).to_be_in_viewport()


def test_a_link_to_an_unknown_source_says_so(visit, archive):
    page = visit(archive, address(play="gone", t=3))
    expect(page.locator("#stage")).to_contain_text("It may have been removed or renamed.")
    page.get_by_role("link", name="See sources").click()
    expect(page.locator("#sources-summary")).to_have_text("1 folder · 4 videos · 1 image")
