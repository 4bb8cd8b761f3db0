import pytest
from hypothesis import given
from hypothesis import strategies as st

from framegrep.stream.wallclock import WallClock

NOW, STEP = 1_800_000_000.0, 0.04


def times(packets, rush=1, burst=1.0):
    """Each packet is a timestamp and an arrival. Every 50th is a keyframe."""
    clock = WallClock(packets[:rush], 0, burst)
    return [clock.time(stamp, arrival, number % 50 == 0) for number, (stamp, arrival) in enumerate(packets)]


def true(count):
    return [NOW + number * STEP for number in range(count)]


@pytest.mark.parametrize("jump", [3600, 2, -0.3, -3600])
def test_a_jump_in_timestamps_is_none_in_time(jump):
    packets = [(600 + n * STEP + jump * (n >= 70), time) for n, time in enumerate(true(150))]
    assert times(packets) == pytest.approx(true(150), abs=0.035)


@pytest.mark.parametrize("rate", [0, 0.8, 0.999, 1.001, 1.2])
def test_a_wrong_clock_does_not_drift(rate):
    packets = [(n * STEP * rate, time) for n, time in enumerate(true(20_000))]
    assert times(packets) == pytest.approx(true(20_000), abs=0.06 + 2.2 * abs(1 - rate) * bool(rate))


def test_frames_that_a_stall_held_up_keep_their_times():
    packets = [(n * STEP, max(time, NOW + 4) if n > 25 else time) for n, time in enumerate(true(200))]
    assert times(packets) == pytest.approx(true(200), abs=0.001)


def test_a_pause_that_timestamps_hide_is_made_up():
    wanted = [time + 2 * (n > 25) for n, time in enumerate(true(200))]
    assert times([(n * STEP, time) for n, time in enumerate(wanted)])[60:] == pytest.approx(wanted[60:], abs=0.001)


def test_segments_are_spread_over_the_time_before_they_came():
    packets = [(n * STEP, NOW + (n // 50 * 50 + 49) * STEP) for n in range(2000)]
    assert times(packets, rush=50, burst=30) == pytest.approx(true(2000), abs=0.001)


@given(st.lists(st.floats(0, 3), min_size=61, max_size=61), st.floats(0.5, 2))
def test_reordered_frames_keep_their_order_whatever_the_network_does(delays, rate):
    order = [0, *(base + offset for base in range(0, 60, 4) for offset in (4, 2, 1, 3))]
    arrival, clock, found = NOW, WallClock([(0, NOW)], 0, 1), {}
    for sent, (number, delay) in enumerate(zip(order, delays, strict=True)):
        arrival = max(arrival, NOW + sent * STEP + delay)
        found[number] = clock.time(number * STEP * rate, arrival, number == 0)
    assert all(found[number + 1] - found[number] > 0.0009 for number in range(60))
