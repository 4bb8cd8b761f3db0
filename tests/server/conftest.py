import pytest

from harness.cameras import MediaMtx
from tests.programs import program


@pytest.fixture
def mediamtx(tmp_path):
    with MediaMtx(program("mediamtx"), tmp_path) as server:
        yield server
