"""The package as users get it, run from outside the checkout. Its dependencies are those of the tests."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_installed_package_finds_a_word(way, model, tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    if way == "wheel":
        subprocess.run([*pip, "wheel", *offline, "--wheel-dir", tmp_path, ROOT], check=True)
        package = next(tmp_path.glob("*.whl"))
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("not a git checkout")
    site = tmp_path / "site"
    subprocess.run([*pip, "install", *offline, "--target", site, package], check=True)
    assert {path.name.split("-")[0] for path in site.iterdir()} == {"bin", "framegrep"}

    def output(*command):
        return subprocess.check_output(command, cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(site)}, text=True)

    assert output(sys.executable, "-c", "import framegrep; print(framegrep.__file__)").startswith(str(site))
    found = output(site / "bin/framegrep", "search", "gate 12", ROOT / "examples/harbour.mp4", "--model", model)
    assert "0:00:04.000\t0:00:07.000" in found
