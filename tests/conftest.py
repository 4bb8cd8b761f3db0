import os
import subprocess
import sys

import hypothesis
import pytest

import framegrep
from footage.ppocr import lay_out

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _sealed(tmp_path_factory):
    """No test sees the user's database or cache, or reaches the hub."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("FRAMEGREP_", "HF_")) or "proxy" in name.lower()]:
            patch.delenv(name)
        for name in ("HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"):
            patch.setenv(name, str(home))
        patch.setenv("HF_ENDPOINT", "http://127.0.0.1:9")
        yield


@pytest.fixture(scope="session")
def ppocr(tmp_path_factory):
    return str(lay_out(tmp_path_factory.mktemp("ppocr")))


@pytest.fixture(scope="session")
def model():
    return "builtin"


@pytest.fixture
def library(tmp_path):
    with framegrep.open(tmp_path / "db") as opened:
        yield opened


@pytest.fixture(scope="session")
def run():
    """Runs the command line. Whatever it is given, it must not end in a traceback."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "framegrep", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, errors="surrogateescape", timeout=200, **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run
