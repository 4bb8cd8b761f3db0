"""The README's examples, as typed."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize(("language", "command"), [("sh", ["bash", "-ec"]), ("python", [sys.executable, "-c"])])
def test_example(language, command, model, tmp_path):
    (code,) = re.findall(rf"```{language}\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    variables = {**os.environ, "PATH": path, "FRAMEGREP_MODEL": model, "FRAMEGREP_DB": str(tmp_path / "db")}
    assert "harbour.mp4" in subprocess.check_output([*command, code], cwd=tmp_path, env=variables, text=True)
    assert len(list(tmp_path.glob("*.jpg"))) == 1
