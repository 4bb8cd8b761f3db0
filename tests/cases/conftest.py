import pytest

import framegrep


@pytest.fixture(scope="module")
def indexed(tmp_path_factory, request, model):
    """A library of all that the module's `make` writes, and the folder that it wrote to."""
    folder = tmp_path_factory.mktemp("files")
    request.module.make(folder)
    with framegrep.open(folder / ".db") as library:
        assert not library.add(folder, model=model).failed
        yield library, folder
