"""The server process: the REST API, the dispatcher and a pool of workers, on one store."""

import contextlib
import logging
import os
import socket
import stat
import sys

import uvicorn

from ..calibrators.workers.pool import Pool
from ..datasets.errors import InputError
from .api.app import create_app
from .home import Home
from .jobs.dispatcher import Dispatcher
from .store import Store

_ANY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def serve(pool: Pool, host: str, port: int) -> None:
    """Runs until it is interrupted."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("xctune").setLevel(logging.INFO)
    home = Home.find()
    store, token = Store(home), home.operator_token()
    with _listen(host, port) as listener:
        address = _ANY_ADDRESS.get(host, host)
        url = f"http://{f'[{address}]' if ':' in address else address}:{listener.getsockname()[1]}"
        with home.serving(url, token), Dispatcher(store, pool) as dispatcher:
            # There is no access log, which would hold the sign-in link.
            config = uvicorn.Config(
                create_app(dispatcher, token),
                log_config=None,
                access_log=False,
                timeout_graceful_shutdown=1,
                timeout_keep_alive=30,
            )
            _print_link(url, token)
            with contextlib.suppress(KeyboardInterrupt):  # uvicorn raises the signal again once it has shut down
                uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Cannot listen on {host} at port {port}: {error.strerror}. Choose another --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def _print_link(url: str, token: str) -> None:
    """Output may be kept as a log. A token that the operator chose stays out of it, and a file becomes private."""
    if os.environ.get("XCTUNE_TOKEN"):
        token = "$XCTUNE_TOKEN"
    elif stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode):
        os.fchmod(sys.stdout.fileno(), 0o600)
    print(f"xctune is serving. Sign in at {url}/?token={token}", flush=True)
