import pytest
from servers import Server

from xctune.app.home import Home
from xctune.app.store import Store


@pytest.fixture
def store(home):
    return Store(Home(home))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A server with the stand-in engine, slow enough to be caught in mid-campaign."""
    with Server(tmp_path_factory.mktemp("server"), STAND_IN_SECONDS=0.002) as running:
        yield running
