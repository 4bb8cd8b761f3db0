"""The examples of the README and the docs, as typed."""

import os
import re
import shutil
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

from framegrep.server import config
from harness.serving import until
from tests.programs import program

ROOT = Path(__file__).parent.parent


def example(language, page="README.md"):
    (code,) = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    return code


@pytest.fixture
def clone(model, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    variables = {**os.environ, "PATH": path, "FRAMEGREP_MODEL": model, "FRAMEGREP_DB": str(tmp_path / "db")}
    return {"cwd": tmp_path, "env": variables, "text": True}


@pytest.mark.parametrize(("language", "command"), [("sh", ["bash", "-ec"]), ("python", [sys.executable, "-c"])])
def test_example(language, command, clone, tmp_path):
    assert "harbour.mp4" in subprocess.check_output([*command, example(language)], **clone)
    assert len(list(tmp_path.glob("*.jpg"))) == 1


def test_live_example(clone, tmp_path):
    program("mediamtx"), program("curl")
    with (printed := tmp_path / "printed").open("w") as output:
        shell = subprocess.Popen(["bash", "-ec", example("bash")], stdout=output, process_group=0, **clone)
    try:
        until(lambda: "Now boarding" in printed.read_text())
        until(lambda: b"Now boarding" in urllib.request.urlopen("http://127.0.0.1:8420/api/alerts").read())
    finally:
        os.killpg(shell.pid, signal.SIGTERM)
        shell.wait()


def test_config_example():
    parsed = config.parse(example("toml", "docs/live.md"), Path("/etc/framegrep/a.toml"))
    assert (parsed.db, parsed.retention, parsed.recording.max_size) == ("/etc/framegrep/index", 90 * 86400, 10**10)
