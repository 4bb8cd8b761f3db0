"""Watching one live source for words, without a server."""

import os
from collections.abc import AsyncGenerator, Iterable, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
lazy import asyncio
lazy import tempfile

from framegrep.errors import OptionError, QueryError, SourceError
from framegrep.index.database import Database
from framegrep.index.listings import PLAYED
from framegrep.settings import Region
from framegrep.sighting import Hit
from framegrep.spot.engine import THRESHOLD, Question
lazy from framegrep.service.roster import Wanted
lazy from framegrep.service.running import Options, Service
lazy from framegrep.stream.choice import Wishes

HISTORY_SECONDS = 600  # enough to tell a new appearance from one that goes on


async def watch(
    url: str | os.PathLike[str],
    queries: str | Iterable[str],
    *,
    live: bool = False,
    min_score: float = THRESHOLD,
    word: bool = False,
    exact: bool = False,
    model: str | os.PathLike[str] | None = None,
    preset: str | None = None,
    regions: Sequence[Region] | None = None,
    ignore: Sequence[Region] | None = None,
) -> AsyncGenerator[Hit]:
    """A hit for each appearance of each query, as it appears. A stream that drops is read again when it is back.

    With `live`, a file is played at its own pace, and the hits end when it does. Nothing is kept.
    """
    texts = [queries] if isinstance(queries, str) else list(queries)
    if not (questions := [Question(text, min_score, word, exact).checked() for text in texts]):
        raise QueryError("give at least one query")
    wishes = Wishes(os.fspath(model) if model else None, preset, regions, ignore).checked()
    wanted = Wanted(os.fspath(url), None, wishes.regions, wishes.ignore)
    async with AsyncExitStack() as stack:
        database = Database.open(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="framegrep-"))))
        stack.callback(database.close)
        options = Options(wishes, recording=None, retention=HISTORY_SECONDS, play=PLAYED if live else None)
        service = await asyncio.to_thread(Service, database, options, [wanted])
        if not service.given[0].live:
            raise OptionError(f"{service.given[0].name}: not a stream; add --live to play a file as one")
        subscription = await stack.enter_async_context(service.alerts.subscribe(questions, None))
        await stack.enter_async_context(service)
        for text in texts:
            await service.notices(text)
        (camera,) = service.cameras.values()
        camera.task.add_done_callback(lambda _: subscription.close())
        async for _, hit in subscription:
            yield hit
        await camera.task
        if camera.error:
            raise SourceError(f"{camera.listing.name}: {camera.error}")
