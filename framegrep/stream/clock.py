"""Closing up breaks in a file's timestamps."""

from fractions import Fraction

LONGEST_STEP = 10  # seconds; in broadcast formats a longer one is a break, not a pause. FFmpeg draws the same line.


class Clock:
    """Fed each packet in decoding order, it tells what to add to that packet's timestamps."""

    def __init__(self, time_base: Fraction, may_jump_ahead: bool, shift: int = 0, step: int = 0) -> None:
        self.shift, self.step = shift, step
        self._longest = LONGEST_STEP / time_base if may_jump_ahead else None
        self._tolerance = round(Fraction(1, 2) / time_base)
        self._last: int | None = None
        self._end = 0

    def advance(self, pts: int, dts: int | None, duration: int) -> int:
        # Frames are stored out of their order of display, so only decoding times can show a break.
        if dts is not None and self._last is not None:
            step = dts - self._last
            # In a time-lapse every step is long.
            sudden = self._longest is not None and step > self._longest and 0 < 10 * self.step < step
            if step < -self._tolerance or sudden:
                self.shift = self._end - pts
            elif step > 0:
                self.step = step
        end = pts + self.shift + (duration or self.step)
        self._end = end if self._last is None else max(self._end, end)
        self._last = self._last if dts is None else dts
        return self.shift
