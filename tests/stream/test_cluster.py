"""A real Dask scheduler and its workers, each a process on loopback."""

import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

import framegrep
from footage.render import Text, film, plain, write_video
from harness.cameras import free_port
from harness.killing import everything
from harness.serving import until

distributed = pytest.importorskip("distributed")
SCHEDULER = """
import asyncio, distributed, sys
async def main():
    scheduler = await distributed.Scheduler(host="127.0.0.1", port=int(sys.argv[1]), dashboard_address="127.0.0.1:0")
    await scheduler.finished()
asyncio.run(main())
"""
WORKER = "-m", "distributed.cli.dask_worker", "--host=127.0.0.1", "--dashboard-address=127.0.0.1:0", "--nthreads=1"


@contextmanager
def process(*arguments, stderr=subprocess.DEVNULL):
    with subprocess.Popen([sys.executable, *map(str, arguments)], stderr=stderr) as started:
        try:
            yield started
        finally:
            started.kill()


def test_hits_equal_a_local_runs_although_a_worker_is_killed(library, run, model, tmp_path):
    texts = [Text("RAIL", 200, 5), *(Text(f"Platform {n + 10}", 30, 60, 2 * n + 1, 2 * n + 2.6) for n in range(80))]
    video = write_video(tmp_path / "long.mp4", film(texts, plain(320, 160), 161, 5), 5)
    (bad := tmp_path / "bad.mp4").write_bytes(b"no video")
    run("index", video, "--model", model, "--db", tmp_path / "local")
    address, killed = f"tcp://127.0.0.1:{(port := free_port())}", []
    with ExitStack() as stack:
        scheduler = stack.enter_context(process("-c", SCHEDULER, port))
        options = "--no-nanny", f"--local-directory={tmp_path}"
        workers = [stack.enter_context(process(*WORKER, *options, address)) for _ in range(2)]
        client = stack.enter_context(distributed.Client(address, timeout=60))
        until(lambda: len(client.nthreads()) == 2)

        def kill_one(progress):
            if progress.seconds and not killed:
                killed.append(progress.done)
                workers[0].kill()

        report = library.add([video, bad], model=model, cluster=address, progress=kill_one)
        until(lambda: len(client.nthreads()) == 1)
        client.close()
        # Without its scheduler, a run ends with one message and keeps what it has.
        with framegrep.open(tmp_path / "cut") as cut:
            command = (
                "-m",
                "framegrep",
                "index",
                video,
                "--model",
                model,
                "--cluster",
                address,
                "--db",
                tmp_path / "cut",
            )
            with process(*command, stderr=subprocess.PIPE) as indexer:
                until(cut.sources)
                until(lambda: cut.sources()[0].progress)
                scheduler.kill()
                said = indexer.communicate(timeout=30)[1].decode()
            assert (indexer.returncode, cut.sources()[0].state) == (2, "partial")
            assert "scheduler was lost" in said and "Traceback" not in said, said
    assert killed[0] < 0.5
    assert (report.indexed, [failure.name for failure in report.failed]) == ([str(video)], [str(bad)])
    assert everything(tmp_path / "db") == everything(tmp_path / "local")
    assert len(library.search("platform")) == 80


def test_bad_address(run, model, tmp_path):
    done = run("index", "examples", "--model", model, "--cluster", "ftp://127.0.0.1:1", "--db", tmp_path, status=2)
    assert "no Dask scheduler" in done.stderr
