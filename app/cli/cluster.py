"""The commands that bring up a Dask cluster over TLS."""

import os
import sys
from typing import Annotated

import typer

from ...calibrators.workers.local import ONE_THREAD
from ...datasets.errors import CalculationError

commands = typer.Typer(help="Run a Dask cluster that only holders of your keys can reach.", no_args_is_help=True)
Address = Annotated[str, typer.Argument(help="The scheduler's address, such as tls://node1:8786")]
_PASS_ON = {"allow_extra_args": True, "ignore_unknown_options": True}


@commands.command()
def keys() -> None:
    """Make the cluster's TLS keys, unless they exist, and print their folder."""
    from ..cluster import make_keys

    print(make_keys())


@commands.command(context_settings=_PASS_ON)
def scheduler(context: typer.Context, host: str = "127.0.0.1", port: int = 8786) -> None:
    """Run the scheduler. Other options go to `dask scheduler`."""
    _become_dask("scheduler", "--protocol", "tls", "--host", host, "--port", str(port), *context.args)


@commands.command(context_settings=_PASS_ON)
def worker(context: typer.Context, address: Address, processes: Annotated[int, typer.Option(min=1)] = 1) -> None:
    """Run one-thread workers. Other options, such as --memory-limit, go to `dask worker`."""
    from ..cluster import tls_address

    _become_dask("worker", tls_address(address), "--nthreads", "1", "--nworkers", str(processes), *context.args)


@commands.command()
def check(
    address: Address, here: Annotated[bool, typer.Option("--here", help="Require a worker on this host")] = False
) -> None:
    """Succeed if the scheduler answers, and print its number of workers."""
    from distributed.comm.addressing import get_address_host_port
    from distributed.utils import get_ip

    from ..cluster import connect, tls_address

    with connect(address, timeout=5) as client:
        workers = client.scheduler_info(n_workers=-1)["workers"].values()
    if here and get_ip(*get_address_host_port(tls_address(address))) not in {each["host"] for each in workers}:
        raise CalculationError("No worker on this host has joined the scheduler.")
    print(len(workers))


def _become_dask(command: str, *arguments: str) -> None:
    from ..cluster import tls_settings

    # Dask always opens a plain HTTP port for its dashboard. This one is on loopback and has no routes.
    settings = tls_settings() | {f"distributed.{role}.http.routes": [] for role in ("scheduler", "worker")}
    variables = {
        f"DASK_{key.upper().replace('.', '__').replace('-', '_')}": repr(value) for key, value in settings.items()
    }
    quiet = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    os.execve(
        sys.executable,
        [sys.executable, "-P", "-m", "dask", command, *quiet, *arguments],
        os.environ | ONE_THREAD | variables,
    )
