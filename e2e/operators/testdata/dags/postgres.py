"""SQL on PostgreSQL."""
from datetime import datetime

from airflow import DAG
from airflow.operators.python import PythonOperator
from airflow.providers.common.sql.hooks.handlers import fetch_all_handler, fetch_one_handler
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.postgres.hooks.postgres import PostgresHook
from sqlalchemy import text


def use_more():
    hook = PostgresHook(postgres_conn_id="postgres_shop")
    hook.insert_rows("notes", [(2, "two"), (3, "three")], commit_every=1)
    cursor = hook.get_cursor()
    cursor.execute("SELECT COUNT(*) FROM notes")
    with hook.get_sqlalchemy_engine({"echo": False}).connect() as conn:
        database = conn.execute(text("SELECT current_database()")).scalar()
    query = "SELECT word FROM notes WHERE n = %s"
    frame = hook.get_pandas_df("SELECT word FROM notes WHERE n = %(n)s", {"n": 3}).to_dict("list")
    return [cursor.fetchall(), database, hook.get_uri().split("@")[0], hook.get_records(query, [2]), hook.get_first(query, [3]), frame]


def use_hook():
    hook = PostgresHook(postgres_conn_id="postgres_shop")
    hook.insert_rows("sales", [("d", 7), ("e", None)], target_fields=["day", "n"])
    hook.run("UPDATE sales SET n = n + 1 WHERE day = 'd'")
    hook.run("CREATE TABLE notes (n INT, word TEXT)")
    hook.bulk_load("notes", "note.txt")
    hook.bulk_dump("notes", "dump.txt")
    hook.copy_expert("COPY notes FROM STDIN", "dump.txt")
    assert hook.get_pandas_df("SELECT * FROM notes").to_dict("list") == {"n": [1, 1], "word": ["one", "one"]}
    return [hook.get_records("SELECT day, n FROM sales ORDER BY day"), hook.get_first("SELECT MAX(n) FROM sales"), hook.run(["SELECT 1"], handler=fetch_all_handler)]


with DAG("postgres", start_date=datetime(2024, 1, 1), schedule=None, default_args={"conn_id": "postgres_shop"}) as dag:
    SQLExecuteQueryOperator(task_id="create", sql=["CREATE TABLE sales (day TEXT, n INT)", "INSERT INTO sales VALUES ('{{ ds }}', 1)"])
    SQLExecuteQueryOperator(task_id="file", sql="sql/count.sql")
    SQLExecuteQueryOperator(task_id="bound", sql="SELECT n FROM sales WHERE day = %(day)s", parameters={"day": "{{ ds }}"}, handler=fetch_one_handler)
    SQLExecuteQueryOperator(task_id="split", sql="SELECT ';'; -- one\nSELECT 2;", split_statements=True, return_last=False)
    SQLExecuteQueryOperator(task_id="split_last", sql="SELECT 1; SELECT 2", split_statements=True)
    SQLExecuteQueryOperator(task_id="undone_fails", sql=["INSERT INTO sales VALUES ('b', 2)", "SELECT * FROM absent"])
    SQLExecuteQueryOperator(task_id="kept_fails", sql=["INSERT INTO sales VALUES ('c', 3)", "SELECT * FROM absent"], autocommit=True)
    SQLExecuteQueryOperator(task_id="empty_fails", sql=" ")
    PythonOperator(task_id="hook", python_callable=use_hook)
    SQLExecuteQueryOperator(task_id="other", sql="SELECT current_database()", database="postgres")
    PythonOperator(task_id="more", python_callable=use_more)
