"""HTTP, e-mail and Slack."""
from datetime import datetime

from airflow import DAG
from airflow.operators.python import PythonOperator
from airflow.providers.http.hooks.http import HttpHook
from airflow.providers.http.operators.http import HttpOperator
from airflow.providers.http.sensors.http import HttpSensor
from airflow.providers.slack.hooks.slack import SlackHook
from airflow.providers.slack.hooks.slack_webhook import SlackWebhookHook
from airflow.providers.slack.notifications.slack import SlackNotifier
from airflow.providers.slack.notifications.slack_webhook import SlackWebhookNotifier
from airflow.providers.slack.operators.slack import SlackAPIPostOperator
from airflow.providers.slack.operators.slack_webhook import SlackWebhookOperator
from airflow.providers.smtp.notifications.smtp import SmtpNotifier
from airflow.providers.smtp.operators.smtp import EmailOperator
from requests.auth import HTTPDigestAuth

blocks, attachments = [{"type": "divider"}], [{"text": "{{ ds }}"}]
sender = {"username": "bot", "icon_url": "https://example.com/bot.png"}


def use_slack(**context):
    SlackHook(slack_conn_id="slack").call("chat.postMessage", json={"channel": "#a", "text": "x"})
    SlackWebhookHook(slack_webhook_conn_id="hook").send_text("x", unfurl_links=False)
    SlackNotifier(slack_conn_id="slack", text="{{ ds }}", channel="#a", **sender)(context)
    SlackWebhookNotifier(slack_webhook_conn_id="hook", text="{{ ds }}")(context)
    SlackHook(slack_conn_id="slack").get_conn().chat_postMessage(channel="#a", text="x")
    SlackWebhookHook(slack_webhook_conn_id="hook").send(blocks=blocks, attachments=attachments, unfurl_media=True)
    SlackWebhookHook(slack_webhook_conn_id="hook").send_text("x", unfurl_media=False)
    SlackNotifier(slack_conn_id="slack", text="x", blocks=blocks, attachments=attachments, unfurl_links=False, unfurl_media=False, **sender)(context)
    SlackWebhookNotifier(slack_webhook_conn_id="hook", text="x", blocks=blocks, attachments=attachments)(context)


def notify_by_mail(**context):
    SmtpNotifier("a@example.com", "b@example.com", "{{ ds }}", "<b>{{ ds }}</b>", cc="c@example.com", bcc=["d@example.com"], smtp_conn_id="smtp_ssl")(context)


with DAG("messages", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    HttpOperator(task_id="post", http_conn_id="api", endpoint="web/{{ ds }}", data='{"day": "{{ ds }}"}', headers={"Content-Type": "application/json", "X-Team": "b"})
    HttpOperator(task_id="form", http_conn_id="api", endpoint="/web/form", method="put", data={"a": "b c"})
    HttpOperator(task_id="get", http_conn_id="api", endpoint="web/x?a=1", method="GET", data={"day": "{{ ds }}"}, response_filter=lambda response, ds: [ds, response.json()])
    HttpOperator(task_id="status_fails", http_conn_id="api", endpoint="web/500")
    HttpOperator(task_id="unchecked", http_conn_id="api", endpoint="web/500", extra_options={"check_response": False})
    HttpOperator(task_id="check_fails", http_conn_id="api", endpoint="web/x", response_check=lambda response: False)
    HttpSensor(task_id="wait", http_conn_id="api", endpoint="web/x", request_params={"day": "{{ ds }}"}, response_check=lambda response: response.json()["items"])
    HttpSensor(task_id="wait_skips", http_conn_id="api", endpoint="web/404", timeout=0, soft_fail=True)
    HttpSensor(task_id="wait_fails", http_conn_id="api", endpoint="web/500", timeout=0)
    PythonOperator(task_id="http_hook", python_callable=lambda: HttpHook("POST", "api").run("web/x", json={"a": 1}).json())
    EmailOperator(
        task_id="mail", to="a@example.com; B <b@example.com>", cc=["c@example.com"], bcc="d@example.com", subject="Résumé {{ ds }}",
        html_content="<b>안녕 {{ ds }}</b>", files=["note.txt"], custom_headers={"X-Team": "a"},
    )
    SlackAPIPostOperator(task_id="slack", slack_conn_id="slack", channel="#a", text="{{ ds }}", blocks=[{"type": "divider"}], **sender)
    SlackAPIPostOperator(task_id="slack_fails", slack_conn_id="slack", channel="#missing", text="x", **sender)
    SlackWebhookOperator(task_id="webhook", slack_webhook_conn_id="hook", message="{{ ds }}", attachments=[{"text": "{{ ds }}"}], channel="#a")
    SlackWebhookOperator(task_id="webhook_fails", slack_webhook_conn_id="gone", message="x")
    PythonOperator(task_id="slack_hooks", python_callable=use_slack)
    HttpOperator(task_id="digest", http_conn_id="api", endpoint="web/x", auth_type=HTTPDigestAuth, request_kwargs={"json": {"a": 1}}, log_response=True)
    HttpSensor(task_id="allowed_skips", http_conn_id="api", endpoint="web/500", method="POST", response_error_codes_allowlist=["500"], timeout=0, soft_fail=True)
    EmailOperator(task_id="mail_over_ssl", to="a@example.com", subject="s", html_content="text", conn_id="smtp_ssl", from_email="b@example.com")
    PythonOperator(task_id="mail_notifier", python_callable=notify_by_mail)
    SlackAPIPostOperator(task_id="slack_thread", slack_conn_id="slack", channel="#a", text="x", attachments=attachments, thread_ts="1.2", **sender)
    SlackWebhookOperator(task_id="webhook_as", slack_webhook_conn_id="hook", blocks=blocks, icon_emoji=":bell:", **sender)
