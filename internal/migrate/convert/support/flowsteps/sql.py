"""Steps that run SQL.

Statements are not logged, as they may hold secrets. Steps that take a conn_id know only the databases of
databases.py: add a hook there for another. pyproject.toml lists only PostgreSQL's driver for them, so add pymysql or
snowflake-connector-python if you need it.
"""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from flowsteps.context import Context
from flowsteps.databases import DatabaseHook, Handler, SnowflakeHook, fetch_all_handler, hook_for
from flowsteps.steps import Step


class SqlStep(Step):
    """Its output is the rows of the statement, or a list of those if `sql` is a list."""

    template_fields: Sequence[str] = ("sql", "parameters", "conn_id", "database", "hook_params")
    template_ext: Sequence[str] = (".sql", ".json")
    ignored_arguments: ClassVar[Sequence[str]] = ("show_return_value_in_logs",)
    fixed_arguments: ClassVar[Mapping[str, Any]] = {"retry_on_failure": True, "requires_result_fetch": False}

    def __init__(
        self,
        *,
        sql: str | Sequence[str],
        conn_id: str | None = None,
        database: str | None = None,
        hook_params: Mapping[str, Any] | None = None,
        parameters: Any = None,
        autocommit: bool = False,
        handler: Handler = fetch_all_handler,
        split_statements: bool | None = None,
        return_last: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.sql, self.parameters, self.autocommit, self.handler = sql, parameters, autocommit, handler
        self.conn_id, self.database, self.hook_params = conn_id, database, dict(hook_params or {})
        self.split_statements, self.return_last = split_statements, return_last

    def get_db_hook(self) -> DatabaseHook:
        return hook_for(str(self.conn_id), self.database, self.hook_params)

    def execute(self, context: Context) -> Any:
        parameters = ast.literal_eval(self.parameters) if isinstance(self.parameters, str) else self.parameters
        handler = self.handler if self.do_xcom_push else None
        hook = self.get_db_hook()
        return hook.run(self.sql, self.autocommit, parameters, handler, self.split_statements, self.return_last)


class SqliteStep(SqlStep):
    def __init__(self, *, sqlite_conn_id: str = "sqlite_default", **kwargs: Any) -> None:
        super().__init__(conn_id=sqlite_conn_id, **kwargs)


class PostgresStep(SqlStep):
    def __init__(
        self,
        *,
        postgres_conn_id: str = "postgres_default",
        runtime_parameters: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(conn_id=postgres_conn_id, **kwargs)
        if runtime_parameters:
            self.hook_params.setdefault("options", " ".join(f"-c {k}={v}" for k, v in runtime_parameters.items()))


class MySqlStep(SqlStep):
    def __init__(self, *, mysql_conn_id: str = "mysql_default", **kwargs: Any) -> None:
        super().__init__(conn_id=mysql_conn_id, **kwargs)


def fetch_dictionaries(cursor: Any) -> list[dict[str, Any]]:
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


class SnowflakeStep(SqlStep):
    """Its rows are dictionaries."""

    template_fields: Sequence[str] = ("sql",)
    template_ext: Sequence[str] = (".sql",)
    fixed_arguments: ClassVar[Mapping[str, Any]] = {"handler": None}

    def __init__(
        self,
        *,
        snowflake_conn_id: str = "snowflake_default",
        warehouse: str | None = None,
        role: str | None = None,
        schema: str | None = None,
        session_parameters: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(conn_id=snowflake_conn_id, **kwargs)
        self.handler = fetch_dictionaries
        own = {"warehouse": warehouse, "role": role, "schema": schema, "session_parameters": session_parameters}
        self.hook_params = own | {"database": self.database} | self.hook_params

    def get_db_hook(self) -> DatabaseHook:
        return SnowflakeHook(str(self.conn_id), **self.hook_params)
