"""Alembic's scripts. `Database` applies them when it opens."""
