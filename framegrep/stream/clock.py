"""Closing up breaks in a file's timestamps."""

from fractions import Fraction

LONGEST_STEP = 10  # seconds; in broadcast formats a longer one is a break, not a pause. FFmpeg draws the same line.


class Clock:
    """Fed each packet in decoding order, it tells what to add to that packet's timestamps."""

    def __init__(self, time_base: Fraction, may_jump_ahead: bool, shift: int = 0) -> None:
        self.shift = shift
        self._longest = LONGEST_STEP / time_base if may_jump_ahead else None
        self._tolerance = round(Fraction(1, 2) / time_base)
        self._last: int | None = None
        self._step = 0
        self._end = 0

    def advance(self, pts: int, dts: int | None, duration: int) -> int:
        # Frames are stored out of their order of display, so only decoding times can show a break.
        if dts is not None and self._last is not None:
            step = dts - self._last
            if step < -self._tolerance or (self._longest is not None and step > self._longest):
                self.shift = self._end - pts
            elif step > 0:
                self._step = step
        end = pts + self.shift + (duration or self._step)
        self._end = end if self._last is None else max(self._end, end)
        self._last = self._last if dts is None else dts
        return self.shift
