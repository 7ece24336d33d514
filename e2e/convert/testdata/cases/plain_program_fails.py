"""A program fails, after a retry; the other branch goes on."""
from datetime import timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("plain_program_fails", schedule=None, default_args={"retries": 1, "retry_delay": timedelta(seconds=1)}) as dag:
    probe = BashOperator(task_id="probe", bash_command='echo "probe $(grep -c probe "$EFFECTS")" >> "$EFFECTS"; grep -q absent /dev/null')
    after = BashOperator(task_id="after", bash_command='echo after >> "$EFFECTS"')
    other = BashOperator(task_id="other", bash_command='sleep 2; echo other >> "$EFFECTS"')

    probe >> after
