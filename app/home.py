"""The folder that holds all state, `XCTUNE_HOME`, and the locks by which processes share it."""

import contextlib
import fcntl
import os
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..datasets.errors import InputError


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def find(cls) -> "Home":
        return cls(Path(os.environ.get("XCTUNE_HOME") or "~/.xctune").expanduser().absolute())

    def file(self, name: str) -> Path:
        """A file that only its owner can read, made empty if it is new."""
        path = self.path / name
        try:
            for folder in (self.path, path.parent):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not path.exists():  # closing any descriptor of an open database would drop SQLite's locks on it
                path.touch(mode=0o600)
        except OSError as error:
            raise InputError(f"Cannot write in {self.path}: {error.strerror}. Free it, or set XCTUNE_HOME.") from None
        return path

    @contextlib.contextmanager
    def lock(self, name: str, wait: bool = False, shared: bool = False) -> Iterator[bool]:
        """Whether the lock was won. The system frees it however its holder ends, so it also says who is alive."""
        with self.file(f"locks/{name}").open("r+") as file:
            try:
                fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
                is_won = True
            except BlockingIOError:
                is_won = False
            yield is_won

    def operator_token(self) -> str:
        """`XCTUNE_TOKEN`, or else the token that was made at the first start."""
        if given := os.environ.get("XCTUNE_TOKEN", "").strip():
            return given
        with self.lock("token", wait=True):
            path = self.file("token")
            if not path.read_text().strip():
                path.write_text(secrets.token_urlsafe(32))
            return path.read_text().strip()

    @contextlib.contextmanager
    def serving(self, url: str, token: str) -> Iterator[None]:
        """Tells local commands where the server is, for as long as it lives."""
        with self.lock("server") as is_only_one:
            if not is_only_one:
                raise InputError(f"A server is already running on {self.path}. Use it, or set another XCTUNE_HOME.")
            self.file("server").write_text(f"{url}\n{token}\n")
            with self.lock("serving", wait=True):  # a second lock, as clients hold this one for a moment to test it
                yield

    def server(self) -> tuple[str, str] | None:
        """The live server's URL and token. A dead one's port may be another user's by now, and gets no token."""
        if not (self.path / "server").exists():
            return None
        with self.lock("serving", shared=True) as is_dead:
            lines = [] if is_dead else (self.path / "server").read_text().splitlines()
        return (lines[0], lines[1]) if len(lines) == 2 else None
