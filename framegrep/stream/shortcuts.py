"""What an H.264 decoder may leave out. A frame that no other leans on can be passed over, or left rough."""

import math

import av

ROUGH = {"skip_loop_filter": "noref"}  # the decoder's options, for frames that are searched and not shown
LEEWAY = 8  # bytes by which packets that change nothing differ


class Skipper:
    """Tells the decoder before each packet whether it may pass over it."""

    def __init__(self, decoder: av.VideoCodecContext, start: float, repeats: bool) -> None:
        """It may if the frame is over by `start`; or, with `repeats`, if that only repeats its neighbours."""
        self._decoder, self._start, self._repeats = decoder, start, repeats
        self._reached = self._latest = -math.inf
        self._empty = 24 + decoder.width * decoder.height // 25_000  # bytes, until a smaller packet has come
        self._still = False

    def before(self, shown: float, size: int) -> None:
        self._empty = min(self._empty, size + LEEWAY)
        # A frame is sent after the later one that it leans on, so that one's change shows first.
        self._still = size <= self._empty and (self._still or shown > self._latest)
        self._latest = max(self._latest, shown)
        needless = shown < self._reached or (self._repeats and self._still and shown < self._latest)
        self._decoder.skip_frame = "NONREF" if needless else "DEFAULT"
        if self._reached < shown <= self._start:
            self._reached = shown
