"""Alembic migrations of the store."""

# Oldest first. Listed here so that opening a current database need not import Alembic.
REVISIONS = ("0001", "0002", "0003", "0004", "0005", "0006", "0007")
