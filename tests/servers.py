"""Real server processes on loopback. Run as a script, this is the server, with the stand-in engine."""

import contextlib
import os
import socket
import subprocess
import sys

import httpx
import psutil
from commands import eventually

from xctune.app.client import Client

TOKEN = "a-token-for-tests"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def process(line, **options):
    """Ends with all its descendants."""
    started = psutil.Popen(line, **options)
    try:
        yield started
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            for each in [*started.children(recursive=True), started][::-1]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    each.kill()
        started.wait()


class Server:
    def __init__(self, home, line=None, log=None, **variables):
        self._log = log
        self.home, self.port = home, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.line = [*(line or [sys.executable, __file__]), "--port", str(self.port)]
        self.env = (
            os.environ | {"XCTUNE_HOME": str(home), "XCTUNE_TOKEN": TOKEN} | {k: str(v) for k, v in variables.items()}
        )
        self.client = Client(self.url, TOKEN)
        self.http = httpx.Client(
            base_url=f"{self.url}/api/v1", headers={"Authorization": f"Bearer {TOKEN}"}, timeout=60
        )
        self._running = contextlib.ExitStack()

    def start(self):
        self.process = self._running.enter_context(
            process(self.line, env=self.env, stdout=subprocess.PIPE, stderr=self._log, text=True)
        )
        assert "Sign in" in self.process.stdout.readline()
        eventually(lambda: self.http.get(f"{self.url}/healthz").is_success)
        return self

    def kill(self):
        self.process.kill()
        self._running.close()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self._running.close()


if __name__ == "__main__":
    from xctune.app.server import serve
    from xctune.calibrators.workers.local import local_pool

    if scheduler := os.environ.get("STAND_IN_SCHEDULER"):
        from xctune.app.cluster import dask_pool

        source = dask_pool(scheduler, engine="stand_in")
    else:
        source = local_pool(int(os.environ.get("STAND_IN_WORKERS", 2)), engine="stand_in")
    with source as pool:
        serve(pool, "127.0.0.1", int(sys.argv[-1]))
