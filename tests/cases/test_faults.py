import json
import random
import re
import resource
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import framegrep
from footage.render import Text, film, plain, write_video
from framegrep.index import database
from harness.killing import after_kills, everything, index
from harness.serving import Served
from tests.stored import seen, store


@pytest.fixture(scope="module")
def clean(tmp_path_factory, model):
    """A folder of videos, what one run finds in it, and how long that took."""
    folder = tmp_path_factory.mktemp("videos")
    for name in ("Platform", "Carriage"):
        texts = [Text(f"{name} {n + 10}", 30, 60, 2 * n + 1, 2 * n + 2.6) for n in range(45)]
        write_video(folder / f"{name}.mp4", film([*texts, Text("RAIL", 200, 5)], plain(320, 160), 91, 5), 5)
    began = time.monotonic()
    index(folder, folder / ".db", model)
    return folder, time.monotonic() - began, everything(folder / ".db")


def test_killed_and_finished_is_as_one_clean_run(clean, model, tmp_path):
    folder, seconds, lines = clean
    assert len(lines) == 92
    assert all(each == lines for each in after_kills(folder, tmp_path, model, 4, 0.8 * seconds))


def test_full_disk_stops_clearly_and_spoils_nothing(clean, run, model, tmp_path):
    folder, _, lines = clean
    room = (folder / ".db/data.mdb").stat().st_size * 6 // 10
    command = "index", folder, "--db", tmp_path, "--model", model
    done = run(*command, status=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert "the disk is full" in done.stderr.splitlines()[-1]
    assert len(everything(tmp_path)) < len(lines)
    run(*command)
    assert everything(tmp_path) == lines


def test_map_grows_while_others_read(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "FIRST_MAP_SIZE", 1 << 18)

    def read():
        counts = []
        while not writing.done():
            with library._database.read():
                counts.append(len(library.search("first")))
                time.sleep(0.02)
        return set(counts)

    with framegrep.open(tmp_path) as library, ThreadPoolExecutor(3) as threads:
        store(library, "a", [seen("first")])
        parts = [
            [seen(f"entry {n * 7919 + part}", 20 * part + n / 9, 20 * part + n / 9 + 0.01) for n in range(150)]
            for part in range(8)
        ]
        writing = threads.submit(store, library, "b", *parts)
        assert [each.result() for each in [threads.submit(read), threads.submit(read)]] == [{1}, {1}]
        assert len(library.sightings("b")) == 1200
    assert (tmp_path / "data.mdb").stat().st_size > 1 << 19


def test_repair_rebuilds_the_postings(library, run, tmp_path):
    store(library, "a", [seen("first line"), seen("second", y=125)])
    hits, db = library.search("line second"), ("--db", tmp_path / "db")

    def spoil(txn):
        for table in (txn.postings, txn.seams, txn.occurrences, txn.backlinks, txn.entry_ids):
            for key, _ in list(table.items()):
                table.delete(key)
        txn.postings.put(b"zzz", bytes(5))

    library._database.write(spoil)
    assert "--repair" in run("check", *db, status=2).stderr
    assert run("check", "--repair", *db).stdout.startswith("ok")
    assert library.search("line second") == hits != []


def test_repair_forgets_only_the_file_whose_record_is_damaged(library):
    for name in "ab":
        store(library, name, [seen(f"first {name}")])
    library._database.write(lambda txn: txn.sightings.put(*(lambda k, v: (k, v[:9]))(*next(txn.sightings.items()))))
    with pytest.raises(framegrep.DatabaseError, match="damaged"):
        library.search("first")
    assert library.check() == ["a has a record that is lost or cannot be read (1×)"]
    assert library.check(repair=True) == []
    assert [hit.source for hit in library.search("first")] == ["b"]


@pytest.mark.parametrize("seed", range(3))
def test_check_survives_damaged_pages(clean, run, tmp_path, seed):
    with framegrep.open(clean[0] / ".db") as library:
        library.backup(tmp_path)
    data, dice = bytearray((tmp_path / "data.mdb").read_bytes()), random.Random(seed)
    for page in {found.start() // 4096 for found in re.finditer(b"Platform 2", data)}:
        data[4096 * page + 16 * seed : 4096 * (page + 1)] = dice.randbytes(4096 - 16 * seed)
    (tmp_path / "data.mdb").write_bytes(data)
    assert "damaged" in run("check", "--db", tmp_path, status=2).stderr


def test_backup_while_serving(clean, run, tmp_path):
    db = shutil.copytree(clean[0] / ".db", tmp_path / "db")
    with Served(db, "--loop", "cam=examples/harbour.mp4") as served:
        served.wait_for("cam", "live")
        run("backup", tmp_path / "copy", "--db", db)
    assert [line for line in everything(tmp_path / "copy") if line.source != "cam"] == clean[2]
    assert "cam" in [
        json.loads(each)["name"] for each in run("sources", "--json", "--db", tmp_path / "copy").stdout.splitlines()
    ]
    assert (tmp_path / "copy/data.mdb").stat().st_mode & 0o077 == 0
    assert "not overwritten" in run("backup", tmp_path / "copy", "--db", db, status=2).stderr
