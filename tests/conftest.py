import os
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
os.environ["PYTHONPATH"] = str(Path(__file__).parent)  # so that worker processes find the stand-in engine

import pytest
from hypothesis import settings
from stand_in import inline_pool

import xctune.calibrators.engine  # noqa: F401 - it sets PySCF up, and so comes before any test imports that
from xctune.calibrators.runtime import Runtime, local_runtime

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("XCTUNE_HOME", str(tmp_path / "home"))
    for name in ("XCTUNE_TOKEN", "XCTUNE_URL"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "home"


@pytest.fixture(scope="session")
def reference_data():
    if "XCTUNE_REFERENCE_DATA" not in os.environ:
        pytest.skip("XCTUNE_REFERENCE_DATA does not name the folder of public reference data")
    return Path(os.environ["XCTUNE_REFERENCE_DATA"])


@pytest.fixture(scope="session")
def real():
    """PySCF on two worker processes, with results shared by all tests."""
    with local_runtime(workers=2, memory_gb=4) as runtime:
        yield runtime


@pytest.fixture
def stand_in():
    """The stand-in engine, in this process."""
    with inline_pool() as pool:
        yield Runtime(pool.lane())
