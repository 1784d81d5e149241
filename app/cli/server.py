"""The operator's commands: serving, and tokens."""

from typing import Annotated

import typer

from ...calibrators.workers.local import local_pool
from ...datasets.errors import InputError
from ..home import Home
from .options import Memory, Workers

commands = typer.Typer()
tokens = typer.Typer(help="Issue and revoke the tokens of a group's members.", no_args_is_help=True)


@commands.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port")] = 8765,
    workers: Workers = None,
    memory: Memory = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Use this Dask scheduler's workers")] = None,
) -> None:
    """Start the server, and print the link that signs in to it."""
    if not scheduler:
        source = local_pool(workers, memory)
    elif workers or memory:
        raise InputError("With --scheduler, workers and their memory are set where the workers are started.")
    else:
        from ..cluster import dask_pool

        source = dask_pool(scheduler)
    with source as pool:
        from .. import server

        server.serve(pool, host, port)


@tokens.command()
def issue(name: str) -> None:
    """Print a new token. Only its digest is kept, so it is shown this once."""
    from ..store import Store

    print(Store(Home.find()).tokens.issue(name))


@tokens.command()
def revoke(name: str) -> None:
    """Make a token useless from the next request on."""
    from ..store import Store

    Store(Home.find()).tokens.revoke(name)


@tokens.command("list")
def list_tokens() -> None:
    """List the names that hold a token."""
    from ..store import Store
    from .terminal import table

    issued = Store(Home.find()).tokens.issued()
    table("", ("Name", "Issued"), ((name, f"{when.astimezone():%Y-%m-%d %H:%M}") for name, when in issued.items()), 2)
