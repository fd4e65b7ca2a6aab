import os
import shutil
from pathlib import Path

import pytest

# Real data is never committed. GNN_EXPLORER_TEST_DATA names a folder with pyg/, wild/, classic/ and kg/.
REAL_DATA = Path(os.environ.get("GNN_EXPLORER_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.path.parts:  # one process runs them all, against one server
            item.add_marker(pytest.mark.xdist_group("browser"))


@pytest.fixture(scope="session", autouse=True)
def data_dir(tmp_path_factory):
    """A writable copy of the real data, empty where there is none. Data sets are read from its pyg/."""
    copy = tmp_path_factory.mktemp("data")
    if REAL_DATA.is_dir():
        for source in filter(Path.is_file, REAL_DATA.rglob("*")):
            target = copy / source.relative_to(REAL_DATA)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GNN_EXPLORER_DATA", str(copy / "pyg"))
        yield copy


@pytest.fixture(scope="session")
def real(data_dir):
    """real("pyg/Cora") is that path in the copy; the test is skipped if it is absent."""

    def path(name):
        if not (data_dir / name).exists():
            pytest.skip(f"needs {name} in GNN_EXPLORER_TEST_DATA")
        return data_dir / name

    return path
