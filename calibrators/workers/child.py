"""A local worker process: `python -m` this with its end of a socket pair, and the modules to load while it waits."""

import gc
import importlib
import os
import pickle
import queue
import sys
import threading
from multiprocessing.connection import Connection

from .task import execute


def _listen(connection: Connection, requests: queue.SimpleQueue) -> None:
    """However the parent ends, its socket closes, and that ends this process even in mid-calculation."""
    try:
        while True:
            requests.put(connection.recv_bytes())
    finally:
        os._exit(0)


def main(descriptor: str, *modules: str) -> None:
    connection, requests = Connection(int(descriptor)), queue.SimpleQueue()
    threading.Thread(target=_listen, args=(connection, requests), daemon=True).start()
    gc.disable()
    for module in modules:
        importlib.import_module(module)
    gc.freeze()
    gc.enable()
    while True:
        connection.send(execute(*pickle.loads(requests.get())))


if __name__ == "__main__":
    main(*sys.argv[1:])
