import csv
import re

import pytest
from playwright.sync_api import expect

from harness.serving import Served, until
from tests.page.pages import MARKUP_FILE, address, found, hits, standing, state_of
from tests.stored import seen, store


def test_typing_shows_hits_with_their_picture_source_and_time(visit, archive):
    page = visit(archive)
    expect(page.get_by_text("to search 5 sources")).to_be_visible()
    page.keyboard.type("gate 12")
    expect(hits(page)).to_have_text(["Gate 12"])
    page.keyboard.press("Backspace")
    page.keyboard.type("3")
    expect(page.locator("#hits mark")).to_have_text(["Gate 13"])
    expect(page.get_by_role("link", name="Gate 13", exact=True)).to_be_visible()
    expect(page.locator("#hits p > *")).to_have_text(["gates.mp4", "0:02"])
    assert state_of(page) == {"q": "gate 13"}

    points = page.locator("#hits .thumbnail polygon").first.get_attribute("points")
    quad = [value for corner in found(archive, "gate 13")[0]["quad"] for value in corner]
    assert [float(value) for value in re.split("[ ,]", points)] == pytest.approx(quad, abs=4)
    expect(page.locator("#hits .thumbnail image")).to_have_attribute("href", re.compile("^blob:"))

    page.go_back()  # one step, however many keys it took
    expect(page.get_by_role("searchbox", name="Search for words")).to_have_value("")
    expect(hits(page)).to_have_count(0)


def test_filters_narrow_the_hits_and_are_kept_in_the_address(visit, archive, footage):
    page = visit(archive, address(q="pier"))
    expect(page.locator("#summary")).to_have_text("4 hits")
    page.get_by_role("combobox", name="Source").select_option(label="piers.mov")
    expect(hits(page)).to_have_text(["North pier", "South pier"])
    page.get_by_role("combobox", name="Order").select_option(label="Newest first")
    expect(hits(page)).to_have_text(["South pier", "North pier"])
    page.get_by_role("combobox", name="Time").select_option("position")
    page.get_by_label("From", exact=True).fill("0:05")
    page.keyboard.press("Enter")
    expect(hits(page)).to_have_text(["South pier"])
    assert state_of(page) == {"q": "pier", "source": str(footage / "piers.mov"), "from": "0:05", "sort": "newest"}

    page.reload()
    expect(hits(page)).to_have_text(["South pier"])
    expect(page.get_by_label("From", exact=True)).to_have_value("0:05")
    page.get_by_role("button", name="Clear filters").click()
    expect(hits(page)).to_have_count(4)
    page.go_back()
    expect(hits(page)).to_have_text(["South pier"])

    page.get_by_role("combobox", name="Time").select_option("dates")
    page.get_by_label("From", exact=True).fill("2024-01-01T09:00")  # in Tokyo
    expect(page.get_by_role("heading", name="No hits for “pier”")).to_be_visible()
    assert state_of(page)["from"] == "1704067200"


def test_pages_and_the_export_hold_every_hit(visit, archive):
    page, berths = visit(archive, address(q="berth")), [f"Berth {number}" for number in range(20, 50)]
    expect(hits(page)).to_have_count(24)
    first = hits(page).all_text_contents()
    page.get_by_role("link", name="Next").click()
    expect(page.locator("#summary")).to_have_text("Hits 25–30 of 30")
    assert sorted(first + hits(page).all_text_contents()) == berths
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert sorted(row["text"] for row in csv.DictReader(download.value.path().read_text().splitlines())) == berths
    page.go_back()
    expect(hits(page)).to_have_text(first)


def test_no_hits_and_errors_say_what_to_do(visit, archive):
    page = visit(archive, address(q="harbeur"))
    page.get_by_role("link", name="Show near misses").click()
    expect(hits(page)).to_have_text(["Harbour"])
    expect(page.locator("#hits .tag")).to_have_text(["Near miss"])

    box = page.get_by_role("searchbox", name="Search for words")
    box.fill("牛奶")
    expect(page.locator("#notices")).to_contain_text("cannot read CJK")
    page.get_by_role("checkbox", name="Near misses").uncheck()
    page.get_by_label("Pattern").check()
    box.fill("gate (")
    expect(page.locator("#search-state")).to_contain_text("That cannot be searched for")

    page.context.set_offline(True)
    box.fill("gate 1[3-9]")
    expect(page.locator("#search-state")).to_contain_text("framegrep cannot be reached")
    page.context.set_offline(False)
    page.get_by_role("button", name="Try again").click()
    expect(hits(page)).to_have_text(["Gate 13"])


def test_markup_in_video_file_names_and_queries_stays_text(visit, archive):
    [hit] = found(archive, "bold")
    assert "<b>" in hit["text"] and "<img" in hit["text"]
    page = visit(archive, address(q="bold"))
    injected = page.locator("b, img[src=x]")
    expect(hits(page)).to_have_text([hit["text"]])
    expect(page.locator("#hits .source")).to_have_text(MARKUP_FILE)
    expect(injected).to_have_count(0)

    hits(page).click()
    standing(page)
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP_FILE)
    expect(page.locator("#screen-text li")).to_have_text([hit["text"]])
    page.get_by_role("link", name="Sources").click()
    page.get_by_role("button", name=f"Remove {MARKUP_FILE}").click()
    expect(page.get_by_role("dialog").get_by_role("heading")).to_have_text(f"Remove {MARKUP_FILE}?")
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("searchbox", name="Search for words").fill("<b>unheard</b>")
    expect(page.get_by_role("heading", name="No hits for “<b>unheard</b>”")).to_be_visible()
    expect(injected).to_have_count(0)
    assert "script-src 'self';" in page.reload().headers["content-security-policy"]


def test_every_view_fits_a_phone(visit, archive):
    page = visit(archive, address(q="gate"), viewport={"width": 320, "height": 640}, has_touch=True, is_mobile=True)
    page.get_by_role("button", name="Filters").tap()
    expect(page.get_by_role("combobox", name="Source")).to_be_visible()
    widths = []
    for link, landmark in [
        (hits(page).first, "#screen-text li"),
        (page.get_by_role("link", name="Live"), "#cameras-state h2"),
        (page.get_by_role("link", name="Sources"), "#source-list li"),
        (page.locator("#to-search"), "#hits li"),
    ]:
        link.tap()
        expect(page.locator(landmark).first).to_be_visible()
        widths.append(page.evaluate("document.documentElement.scrollWidth"))
    assert widths == [320] * 4


def test_a_large_index_shows_first_hits_then_the_best_and_scans_only_on_enter(visit, library, tmp_path):
    store(library, "a", [seen(f"Portside {number}", number / 2, number / 2 + 0.1) for number in range(30)])
    store(library, "b", [seen("Old port")])
    store(library, "c", *([seen("x", 20 * span + n, 20 * span + n + 0.1) for n in range(20)] for span in range(150)))
    with Served(tmp_path / "db") as server:
        page, held = visit(server), []
        expect(page.get_by_text("to search 3 sources")).to_be_visible()
        page.keyboard.type("po")
        expect(page.get_by_role("heading", name="Keep typing, or press Enter")).to_be_visible()
        page.keyboard.press("Enter")
        expect(hits(page)).to_have_count(24)

        page.route(re.compile(r"api/search\?q=port&offset"), lambda route: held.append(route))
        page.keyboard.type("rt")
        expect(page.locator("#hits mark").first).to_have_text("Port")
        expect(page.locator("#summary")).to_have_text("The first hits. Looking for better ones…")
        expect(hits(page)).to_have_text([f"Portside {number}" for number in range(24)])
        until(lambda: page.wait_for_timeout(20) or held)[0].continue_()
        expect(hits(page)).to_have_text(["Old port", *(f"Portside {number}" for number in range(23))])


def test_a_word_and_a_part_of_one_in_the_same_line_are_told_apart(visit, library, tmp_path):
    store(library, "a", [seen("Airport or port")])
    with Served(tmp_path / "db") as server:
        page = visit(server, address(q="port"))
        expect(hits(page)).to_have_text(["Airport or port"] * 2)
        marked = [hit.inner_html() for hit in hits(page).all()]
        assert marked == ["Airport or <mark>port</mark>", "Air<mark>port</mark> or port"]
        for index in range(2):
            hits(page).nth(index).click()
            expect(page.locator("#hit-count")).to_have_text(re.compile("of 2"))
            assert page.locator("#source-hits [aria-current] .grow").inner_html() == marked[index]
            page.go_back()


def test_a_picture_that_was_lost_with_the_connection_is_fetched_again(visit, archive):
    page = visit(archive)
    page.route(re.compile("api/thumbnail"), lambda route: route.abort())
    page.keyboard.type("gate 12")
    expect(page.locator("#hits .thumbnail")).to_have_text("No picture")
    page.unroute_all()
    expect(page.locator("#hits .thumbnail .outline")).to_be_visible()
