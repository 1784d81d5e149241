"""Dask distributed as a source of workers. The pool still schedules; Dask carries each task to the chosen worker."""

import contextlib
import functools
import logging
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

from ..calibrators.solution import engine_version
from ..calibrators.workers.local import ENGINE
from ..calibrators.workers.pool import Pool
from ..calibrators.workers.task import Task, WorkerLost, execute
from ..datasets.errors import InputError
from .home import Home

try:
    import dask.config
    import distributed
except ModuleNotFoundError:
    raise InputError('Clusters need the extra `cluster`. In a clone of xctune, run: pip install ".[cluster]"') from None

log = logging.getLogger("xctune")
_POLL_INTERVAL = 0.5  # seconds
_TLS = "distributed.comm.tls"


def _keys() -> Home:
    return Home(Path(os.environ.get("XCTUNE_CLUSTER_KEYS") or Home.find().path / "cluster").absolute())


def make_keys() -> Path:
    """One self-signed certificate, valid for a year, that the server, the scheduler and the workers all hold."""
    keys = _keys()
    with keys.lock("keys", wait=True):
        if not keys.file("certificate.pem").stat().st_size:
            made = distributed.Security.temporary()
            keys.file("key.pem").write_text(str(made.tls_client_key))
            keys.file("certificate.pem").write_text(str(made.tls_ca_file))
    return keys.path


def tls_settings() -> dict[str, Any]:
    """Dask's settings for TLS with xctune's keys, unless Dask's own configuration names some."""
    settings: dict[str, Any] = {"distributed.comm.require-encryption": True, "distributed.comm.default-scheme": "tls"}
    if not dask.config.get(f"{_TLS}.ca-file", None):
        certificate, key = _keys().path / "certificate.pem", _keys().path / "key.pem"
        if not certificate.exists():
            raise InputError(f"There are no TLS keys in {certificate.parent}. Make them with `xctune cluster keys`.")
        settings[f"{_TLS}.ca-file"] = str(certificate)
        for role in ("client", "scheduler", "worker"):
            settings |= {f"{_TLS}.{role}.cert": str(certificate), f"{_TLS}.{role}.key": str(key)}
    return settings


def tls_address(address: str) -> str:
    if "://" in address and not address.startswith("tls://"):
        raise InputError(f"Whoever can reach {address} can run code as you. Use tls://, as `xctune cluster` does.")
    return address if "://" in address else f"tls://{address}"


def connect(address: str, timeout: float = 30) -> distributed.Client:
    address = tls_address(address)
    with dask.config.set(tls_settings()):
        security = distributed.Security()
    try:
        return distributed.Client(address, security=security, timeout=timeout, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler at {address} answers to our keys: {error}") from None


class DaskWorker:
    def __init__(self, client: distributed.Client, address: str, memory: float) -> None:
        self.name, self._client, self._memory = address, client, memory
        self._is_gone = False

    def run(self, task: Task, abandoned: Callable[[], bool]) -> Any:
        """Dask cannot interrupt a task, so an abandoned one keeps its worker until it ends."""
        try:
            work = functools.partial(execute, task, self._memory)  # so that Dask does not search the task for futures
            future = self._client.submit(work, workers=[self.name], pure=False)
            while not self._is_gone:
                with contextlib.suppress(TimeoutError):
                    return future.result(timeout=_POLL_INTERVAL)
        except (Exception, CancelledError) as error:
            raise WorkerLost from error
        raise WorkerLost

    def close(self) -> None:
        self._is_gone = True


class _Membership:
    """Keeps a pool's workers the same as a scheduler's, also across the scheduler's restart."""

    def __init__(self, pool: Pool, address: str) -> None:
        self._pool, self._address = pool, address
        self._client = connect(address)
        self._members: dict[str, DaskWorker | None] = {}  # None for a worker that was turned away
        self.closed = threading.Event()

    def follow(self) -> None:
        while not self.closed.is_set():
            try:
                if self._client.status != "running":
                    self._client.close()
                    self._client = connect(self._address)
                self._update(self._client.scheduler_info(n_workers=-1)["workers"])
            except Exception as error:
                log.warning("The Dask scheduler does not answer: %s", error)
                self._update({})
            self.closed.wait(_POLL_INTERVAL)
        self._client.close()

    def _update(self, present: dict[str, Any]) -> None:
        for address in self._members.keys() - present.keys():
            if worker := self._members.pop(address):
                self._pool.remove(worker)
        if joined := list(present.keys() - self._members.keys()):
            # Outcomes are stored under the server's engine version, so a worker must have the same.
            versions: Any = self._client.run(engine_version, workers=joined, on_error="return")
            for address, version in versions.items():
                if isinstance(version, OSError):
                    continue  # it left again
                if version != engine_version():
                    log.error("Not using %s: its engine is %r, and ours is %r", address, version, engine_version())
                    self._members[address] = None
                    continue
                self._members[address] = worker = DaskWorker(
                    self._client, address, (present[address]["memory_limit"] or 4e9) / 2
                )
                self._pool.add(worker)


@contextlib.contextmanager
def dask_pool(address: str, engine: str = ENGINE) -> Iterator[Pool]:
    with Pool(engine) as pool:
        membership = _Membership(pool, address)
        threading.Thread(target=membership.follow, name="dask", daemon=True).start()
        try:
            yield pool
        finally:
            membership.closed.set()
