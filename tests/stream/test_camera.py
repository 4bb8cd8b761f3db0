"""Overload, with a real model that is made slow."""

import time
from itertools import pairwise

from footage.render import Text, film, landscape, write_video
from framegrep.index.live import Update
from framegrep.settings import Settings
from framegrep.spot import models
from framegrep.stream import jobs
from framegrep.stream.camera import Camera


def test_under_overload_frames_are_passed_over_counted_and_on_record(tmp_path, model):
    texts = [
        Text("first words", 100, 100, 0.4, 2),
        Text("missed words", 100, 200, 1.6, 2.2),
        Text("last words", 100, 100, 5.2),
    ]
    path = write_video(tmp_path / "a.mp4", film(texts, landscape(640, 360), 7))
    settings, messages = Settings(models.resolve(model)), []
    spotter, matcher = models.load_spotter(settings.model, settings.preset), models.load_matcher(settings.model.kind)

    def send(message):
        if (
            isinstance(message, Update)
            and message.showing
            and not any(getattr(each, "showing", 0) for each in messages)
        ):
            time.sleep(4)
        messages.append(message)

    Camera(jobs.Watch(str(path), settings, 0, True, True, False, None), spotter, matcher, send).run()
    updates, health = ([each for each in messages if isinstance(each, kind)] for kind in (Update, jobs.Health))
    zero = updates[0].since
    starts = {matcher.text(each.evidence.content): each.start - zero for u in updates for each in u.showing.values()}
    assert {text: round(start, 1) for text, start in starts.items()} == {"first words": 0.4, "last words": 5.2}
    assert sum(each.dropped for each in health) > 50
    before, after = next(pair for pair in pairwise(updates) if pair[0].since != pair[1].since)
    assert (after.cause, before.until - zero < 1.6, after.since - zero > 2.2) == ("overloaded", True, True)
