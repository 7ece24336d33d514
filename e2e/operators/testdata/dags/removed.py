"""Operators and arguments that the providers of 2024 were the last to have."""
from datetime import datetime

from airflow import DAG
import snowflake.connector
from airflow.operators.email import EmailOperator
from airflow.operators.python import PythonOperator
from airflow.utils.email import send_email
from airflow.providers.google.cloud.links.kubernetes_engine import KubernetesEnginePodLink
from airflow.providers.google.cloud.operators.kubernetes_engine import GKEStartPodOperator
from airflow.providers.http.operators.http import SimpleHttpOperator
from airflow.providers.postgres.operators.postgres import PostgresOperator
from airflow.providers.slack.operators.slack_webhook import SlackWebhookOperator
from airflow.providers.sqlite.operators.sqlite import SqliteOperator
from airflow.providers.snowflake.operators.snowflake import SnowflakeOperator

assert snowflake.connector.paramstyle


class Linked(GKEStartPodOperator):
    def get_or_create_pod(self, pod_request_obj, context):
        self.pod = super().get_or_create_pod(pod_request_obj, context)
        KubernetesEnginePodLink.persist(context=context, task_instance=self)
        return self.pod


with DAG("removed", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    PostgresOperator(task_id="postgres", postgres_conn_id="postgres_shop", sql="SHOW statement_timeout", runtime_parameters={"statement_timeout": "90s"})
    SnowflakeOperator(task_id="snowflake", snowflake_conn_id="snow", sql="SELECT 1; SELECT '{{ ds }}'", database="d", schema="s", warehouse="w", role="r")
    SimpleHttpOperator(task_id="http", http_conn_id="api", endpoint="web/x", data="{{ ds }}")
    EmailOperator(task_id="mail", to="a@example.com", subject="{{ ds }}", html_content="<b>hi</b>")
    PythonOperator(task_id="send", python_callable=lambda: send_email(["a@example.com"], "s", "text", ["note.txt"], cc="c@example.com"))
    Linked(task_id="job_linked", location="l", project_id="p", cluster_name="c", image="etl:1", namespace="etl", is_delete_operator_pod=False)
    SqliteOperator(task_id="sqlite", sqlite_conn_id="sqlite_shop", sql="SELECT '{{ ds }}'")
    SlackWebhookOperator(task_id="webhook", http_conn_id="hook", webhook_token="{{ ds }}", message="x", link_names=True)
    SnowflakeOperator(task_id="tagged", snowflake_conn_id="snow", sql="SELECT 1", session_parameters={"QUERY_TAG": "t"})
