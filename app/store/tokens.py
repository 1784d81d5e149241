"""Named tokens, which the operator issues to the members of a group."""

import hashlib
import re
import secrets
import time
from datetime import UTC, datetime

import sqlalchemy as sa

from ...datasets.errors import InputError, unknown
from ..jobs.model import OPERATOR, Conflict
from .database import Database
from .schema import tokens


def digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    def issue(self, name: str) -> str:
        if not re.fullmatch(r"[\w.@-]{1,64}", name):
            raise InputError("A token's name has up to 64 letters, digits and the signs . @ - _")
        token = secrets.token_urlsafe(32)
        with self._database.write() as connection:
            if name.lower() == OPERATOR or connection.scalar(sa.select(tokens.c.name).where(tokens.c.name == name)):
                raise Conflict(f"The name {name} is taken. Revoke its token first, or choose another.")
            connection.execute(tokens.insert().values(name=name, digest=digest(token), created=time.time()))
        return token

    def revoke(self, name: str) -> None:
        with self._database.write() as connection:
            is_revoked = connection.execute(tokens.delete().where(tokens.c.name == name)).rowcount
        if not is_revoked:
            raise unknown("token", name, self.issued())

    def issued(self) -> dict[str, datetime]:
        with self._database.read() as connection:
            rows = connection.execute(sa.select(tokens).order_by(tokens.c.name))
            return {row.name: datetime.fromtimestamp(row.created, UTC) for row in rows}

    def holder(self, token: str) -> str | None:
        with self._database.read() as connection:
            return connection.scalar(sa.select(tokens.c.name).where(tokens.c.digest == digest(token)))
