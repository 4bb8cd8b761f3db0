"""What the tests of the page share: footage whose frames can be told apart, and reading the page."""

from urllib.parse import parse_qsl, urlencode, urlsplit

import numpy as np
from playwright.sync_api import expect

PATIENCE = 30  # seconds
MARKUP, MARKUP_FILE = "<b>bold</b> <img src=x>", "<img src=x onerror=alert(1)>.mp4"
BITS, BIT = 10, 48  # a frame's number is a row of this many blocks, this wide, along its top

FRAME_NUMBER = f"""picture => {{
    const context = new OffscreenCanvas({BITS * BIT}, 6).getContext("2d");
    context.drawImage(picture, 0, 0);
    const bit = (index) => context.getImageData((index + 0.5) * {BIT}, 3, 1, 1).data[1] > 128;
    return [...Array({BITS}).keys()].reduce((sum, index) => sum + (bit(index) << index), 0);
}}"""


def numbered(images):
    for number, image in enumerate(images):
        image[:6] = np.repeat(number >> np.arange(BITS) & 1, BIT)[:, None] * 255
        yield image


def found(server, query, **options):
    return server.get("/api/search", q=query, **options)["hits"]


def address(**state):
    return f"?{urlencode(state)}"


def state_of(page):
    return dict(parse_qsl(urlsplit(page.evaluate("location.href")).query))


def hits(page):
    return page.get_by_role("list", name="Hits", exact=True).get_by_role("link")


def standing(page, clock=None):
    """Waits until the video stands still at that time. Returns it."""
    if clock:
        expect(page.locator("#clock")).to_have_text(clock)
    video = page.locator("#stage:not([aria-busy]) video[src]")
    expect(video).to_be_visible()
    assert video.evaluate("video => video.paused && video.readyState >= video.HAVE_CURRENT_DATA")
    return video


def frame_number(page, clock=None):
    """That of the video, and of the still that lies over it."""
    number = standing(page, clock).evaluate(FRAME_NUMBER)
    assert page.get_by_role("img", name="The frame").evaluate(FRAME_NUMBER) == number
    return number


def outlined(page):
    """Where the outline is on screen, as a box in the pixels of the video under it."""
    return page.locator("#outlines .outline:not(.other) polygon").first.evaluate("""polygon => {
        const video = document.querySelector("video"), stage = video.getBoundingClientRect();
        const scale = Math.min(stage.width / video.videoWidth, stage.height / video.videoHeight);
        const left = stage.x + (stage.width - scale * video.videoWidth) / 2;
        const top = stage.y + (stage.height - scale * video.videoHeight) / 2;
        const corners = [0, 2].map((index) => polygon.points[index].matrixTransform(polygon.getScreenCTM()));
        return corners.flatMap(({ x, y }) => [(x - left) / scale, (y - top) / scale]);
    }""")
