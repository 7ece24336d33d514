"""Hooks for SQL databases. A driver is imported only when its database is used.

MySQL's driver is PyMySQL, and get_pandas_df needs pandas. These connections raise an error: PostgreSQL or MySQL with
iam; MySQL with ssl, ssl_mode or cursor; Snowflake with OAuth, a proxy or private_key_content.
"""

from __future__ import annotations

import io
import re
import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from flowsteps.connections import Hook, extras, get_connection, refuse_extras
from flowsteps.errors import FailStep

Handler = Callable[[Any], Any]


def fetch_all_handler(cursor: Any) -> Any:
    return None if cursor.description is None else cursor.fetchall()


def fetch_one_handler(cursor: Any) -> Any:
    return None if cursor.description is None else cursor.fetchone()


class DatabaseHook(Hook):
    """Each call opens a connection, and is one transaction unless `autocommit` is set."""

    conn_id: str
    placeholder = "%s"
    _splits_by_default = False

    def get_conn(self) -> Any:
        raise NotImplementedError

    def get_cursor(self) -> Any:
        return self.get_conn().cursor()

    def set_autocommit(self, conn: Any, autocommit: bool) -> None:
        conn.autocommit(autocommit)

    def _split(self, sql: str) -> list[str]:
        import sqlparse

        return [statement for statement in sqlparse.split(sqlparse.format(sql, strip_comments=True)) if statement]

    def run(
        self,
        sql: str | Iterable[str],
        autocommit: bool = False,
        parameters: Any = None,
        handler: Handler | None = None,
        split_statements: bool | None = None,
        return_last: bool = True,
    ) -> Any:
        """Return what the handler makes of each statement's cursor: in a list, unless `sql` is one string."""
        split = self._splits_by_default if split_statements is None else split_statements
        statements = (self._split(sql) if split else [sql] if sql.strip() else []) if isinstance(sql, str) else [*sql]
        if not statements:
            raise ValueError("There is no SQL statement to run")
        results = []
        with closing(self.get_conn()) as conn:
            self.set_autocommit(conn, autocommit)
            with closing(conn.cursor()) as cursor:
                for number, statement in enumerate(statements, 1):
                    # A template may have put a password into the statement, and Prefect's log hides none.
                    self.log.info("Running statement %d of %d", number, len(statements))
                    cursor.execute(statement, *([parameters] if parameters else []))
                    results.append(handler and handler(cursor))
            if not autocommit or isinstance(conn, sqlite3.Connection):
                conn.commit()
        if handler is None:
            return None
        return results[-1] if isinstance(sql, str) and (return_last or not split) else results

    def get_records(self, sql: str | Sequence[str], parameters: Any = None) -> Any:
        return self.run(sql, parameters=parameters, handler=fetch_all_handler)

    def get_first(self, sql: str | Sequence[str], parameters: Any = None) -> Any:
        return self.run(sql, parameters=parameters, handler=fetch_one_handler)

    def get_pandas_df(self, sql: str, parameters: Any = None) -> Any:
        import pandas

        with closing(self.get_conn()) as conn:
            return pandas.read_sql(sql, conn, params=parameters)

    def _cell(self, value: Any) -> Any:
        return value if value is None else value.isoformat() if isinstance(value, datetime) else str(value)

    def insert_rows(
        self,
        table: str,
        rows: Iterable[Sequence[Any]],
        target_fields: Sequence[str] | None = None,
        commit_every: int = 1000,
    ) -> None:
        columns = f" ({', '.join(target_fields)})" if target_fields else ""
        with closing(self.get_conn()) as conn, closing(conn.cursor()) as cursor:
            for count, row in enumerate(rows, 1):
                cells = tuple(map(self._cell, row))
                marks = ",".join([self.placeholder] * len(cells))
                cursor.execute(f"INSERT INTO {table}{columns} VALUES ({marks})", cells)
                if commit_every and count % commit_every == 0:
                    conn.commit()
            conn.commit()


class SqliteHook(DatabaseHook):
    """The connection's host is the file's path, and its extras are options of SQLite's URIs."""

    placeholder = "?"

    def __init__(self, sqlite_conn_id: str = "sqlite_default") -> None:
        self.conn_id = self.sqlite_conn_id = sqlite_conn_id

    def get_conn(self) -> Any:
        found = get_connection(self.conn_id)
        path = (found.host or "") + ("/" + found.schema.lstrip("/") if found.schema else "")
        return sqlite3.connect(f"file:{path}?{urlencode(found.extra_dejson)}", uri=True)

    def set_autocommit(self, conn: Any, autocommit: bool) -> None:
        """Airflow leaves SQLite's transactions as the driver has them."""


class PostgresHook(DatabaseHook):
    """The connection's extras are libpq's parameters, and `cursor` names the kind of row."""

    def __init__(
        self,
        postgres_conn_id: str = "postgres_default",
        *,
        database: str | None = None,
        options: str | None = None,
    ) -> None:
        self.conn_id = self.postgres_conn_id = postgres_conn_id
        self.database, self.options = database, options

    def get_conn(self) -> Any:
        import psycopg2.extras

        found, settings = get_connection(self.conn_id), extras(self.conn_id)
        refuse_extras(self.conn_id, settings, "iam")
        for name in ("iam", "redshift", "cluster-identifier", "aws_conn_id", "sqlalchemy_scheme", "sqlalchemy_query"):
            settings.pop(name, None)
        if kind := settings.pop("cursor", None):
            kinds = (psycopg2.extras.DictCursor, psycopg2.extras.RealDictCursor, psycopg2.extras.NamedTupleCursor)
            settings["cursor_factory"] = {cursor.__name__.lower(): cursor for cursor in kinds}[kind.lower()]
        address = {"host": found.host, "port": found.port, "dbname": self.database or found.schema}
        login = {"user": found.login, "password": found.password, "options": self.options}
        return psycopg2.connect(**address | login | settings)

    def set_autocommit(self, conn: Any, autocommit: bool) -> None:
        conn.autocommit = autocommit

    def _cell(self, value: Any) -> Any:
        from psycopg2.extras import Json

        return Json(value) if isinstance(value, dict) else value

    def get_uri(self) -> str:
        from sqlalchemy import URL

        found, settings = get_connection(self.conn_id), extras(self.conn_id)
        refuse_extras(self.conn_id, settings, "iam")
        address = (found.host, found.port, self.database or found.schema, settings.get("sqlalchemy_query", {}))
        return str(URL.create("postgresql", found.login, found.password, *address).render_as_string(False))

    def get_sqlalchemy_engine(self, engine_kwargs: Mapping[str, Any] | None = None) -> Any:
        from sqlalchemy import create_engine

        # Named, since SQLAlchemy 2.1 would take another driver.
        return create_engine(self.get_uri().replace("://", "+psycopg2://", 1), **(engine_kwargs or {}))

    def copy_expert(self, sql: str, filename: str) -> None:
        """Run COPY with the file as its STDIN or STDOUT."""
        mode = "rb" if re.search(r"\bfrom\s+stdin\b", sql, re.IGNORECASE) else "wb"
        if mode == "wb" and not re.search(r"\bto\s+stdout\b", sql, re.IGNORECASE):
            raise FailStep("copy_expert needs a COPY from STDIN or to STDOUT")
        with closing(self.get_conn()) as conn, conn.cursor() as cursor, open(filename, mode) as file:
            cursor.copy_expert(sql, file)
            conn.commit()

    def bulk_load(self, table: str, tmp_file: str) -> None:
        self.copy_expert(f"COPY {table} FROM STDIN", tmp_file)

    def bulk_dump(self, table: str, tmp_file: str) -> None:
        self.copy_expert(f"COPY {table} TO STDOUT", tmp_file)


class MySqlHook(DatabaseHook):
    def __init__(self, mysql_conn_id: str = "mysql_default", *, schema: str | None = None) -> None:
        self.conn_id = self.mysql_conn_id = mysql_conn_id
        self.schema = schema

    def get_conn(self) -> Any:
        import pymysql

        found, settings = get_connection(self.conn_id), extras(self.conn_id)
        refuse_extras(self.conn_id, settings, "iam", "ssl", "ssl_mode", "cursor")
        return pymysql.connect(
            host=found.host or "localhost",
            port=found.port or 3306,
            user=found.login,
            password=found.password or "",
            database=self.schema or found.schema or None,
            client_flag=pymysql.constants.CLIENT.MULTI_STATEMENTS,  # as mysqlclient, Airflow's driver, has it
            **{name: settings[name] for name in ("charset", "unix_socket") if settings.get(name)},
        )

    def _cell(self, value: Any) -> Any:
        return value


class SnowflakeHook(DatabaseHook):
    """Logs in with the connection's password, or with the key in its extra private_key_file."""

    _splits_by_default = True

    def __init__(
        self,
        snowflake_conn_id: str = "snowflake_default",
        *,
        account: str | None = None,
        warehouse: str | None = None,
        database: str | None = None,
        schema: str | None = None,
        role: str | None = None,
        session_parameters: Mapping[str, Any] | None = None,
    ) -> None:
        self.conn_id = self.snowflake_conn_id = snowflake_conn_id
        self.account, self.warehouse, self.role = account, warehouse, role
        self.database, self.schema, self.session_parameters = database, schema, session_parameters

    def get_conn(self) -> Any:
        import snowflake.connector

        found, settings = get_connection(self.conn_id), extras(self.conn_id)
        refuse_extras(self.conn_id, settings, "private_key_content", "refresh_token", "grant_type", "proxy_host")
        own = ("account", "warehouse", "database", "role", "session_parameters")
        chosen = {name: settings.get(name) for name in (*own, "region", "host", "port", "authenticator")}
        chosen |= {name: getattr(self, name) for name in own if getattr(self, name)}
        chosen |= {"user": found.login, "schema": self.schema or found.schema}
        if key := settings.get("private_key_file"):
            chosen |= {"private_key_file": key, "private_key_file_pwd": found.password}
        else:
            chosen["password"] = found.password
        return snowflake.connector.connect(**{name: value for name, value in chosen.items() if value})

    def _split(self, sql: str) -> list[str]:
        from snowflake.connector.util_text import split_statements

        return [statement for statement, _ in split_statements(io.StringIO(sql)) if statement]


def hook_for(conn_id: str, database: str | None, options: Mapping[str, Any]) -> DatabaseHook:
    """Return the hook for a connection's type."""
    kind = get_connection(conn_id).conn_type
    if kind == "sqlite":
        return SqliteHook(conn_id)
    if kind == "postgres":
        return PostgresHook(conn_id, **{**options, **({"database": database} if database else {})})
    if kind in ("mysql", "snowflake"):
        # Airflow gives `database` to these hooks as their schema.
        hook = MySqlHook if kind == "mysql" else SnowflakeHook
        return hook(conn_id, **{**options, **({"schema": database} if database else {})})
    raise FailStep(
        f"The connection {conn_id} is of the type {kind}, which has no translation. "
        f"To run its queries on the bridge, convert again with --env AIRFLOW_CONN_{conn_id.upper()}={kind}://"
    )
