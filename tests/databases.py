"""Real databases for exported SQL: DuckDB and SQLite in this process, and a PostgreSQL server of our own."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import pandas as pd
import pytest

TYPES = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN", "M": "TIMESTAMP"}


@contextmanager
def connected(dialect):
    if dialect != "postgres":
        with closing({"duckdb": duckdb, "sqlite": sqlite3}[dialect].connect(":memory:")) as connection:
            yield connection
        return
    psycopg = pytest.importorskip("psycopg")
    with postgres_socket() as folder:
        settings = {
            "user": "test",
            "dbname": "postgres",
            "autocommit": True,
            "cursor_factory": psycopg.RawCursor,
        }
        with psycopg.connect(host=folder, **settings) as connection:
            yield connection


@contextmanager
def postgres_socket():
    """Start a server that listens only on a socket in its own folder, and yield that folder."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not found:
        pytest.skip("needs PostgreSQL: apt-get install postgresql")
    # The server refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *words):
            command = [Path(found).resolve().with_name(program), "-D", f"{folder}/data", *words]
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        run("initdb", "--no-sync", "--auth=trust", "--username=test", "--encoding=UTF8", "--locale=C")
        run("pg_ctl", "start", "-l", f"{folder}/log", "-o", f"-k {folder} -c listen_addresses= -c fsync=off")
        try:
            yield folder
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def store(connection, name, frame):
    """Values go in as parameters, so they do not depend on any quoting."""
    columns = ", ".join(f"{quoted(c)} {TYPES.get(frame[c].dtype.kind, 'TEXT')}" for c in frame)
    connection.execute(f"DROP TABLE IF EXISTS {quoted(name)}")
    connection.execute(f"CREATE TABLE {quoted(name)} ({columns})")
    lite = isinstance(connection, sqlite3.Connection)
    cells = frame.astype(object).where(frame.notna(), None).to_numpy().ravel()
    values = [(str(c) if lite else c.to_pydatetime()) if isinstance(c, pd.Timestamp) else c for c in cells]
    marks = (f"{'?' if lite else '$'}{number + 1}" for number in range(len(values)))
    rows = ", ".join(f"({', '.join(next(marks) for _ in frame)})" for _ in range(len(frame)))
    connection.execute(f"INSERT INTO {quoted(name)} VALUES {rows}", values)


def fetch(connection, query):
    cursor = connection.execute(query)
    return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])
