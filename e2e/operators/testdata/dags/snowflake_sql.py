"""SQL on Snowflake."""
from datetime import datetime

from airflow import DAG
import snowflake.connector
from airflow.operators.python import PythonOperator
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.snowflake.hooks.snowflake import SnowflakeHook

with DAG("snowflake_sql", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    SQLExecuteQueryOperator(task_id="split", conn_id="snow", sql="SELECT ';'; SELECT %(n)s;", parameters={"n": "it's"}, hook_params={"role": "r"})
    SQLExecuteQueryOperator(task_id="list", conn_id="snow", sql=["SELECT 1", "sql/count.sql"], autocommit=True, database="other")
    PythonOperator(task_id="hook", python_callable=lambda: [snowflake.connector.paramstyle, SnowflakeHook(snowflake_conn_id="snow", warehouse="big", account="other").get_first("SELECT 1")])
