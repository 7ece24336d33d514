"""A program's own status of 99 skips what follows, and the run succeeds."""
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("plain_program_skips", schedule="0 6 * * 1-5") as dag:
    probe = BashOperator(task_id="probe", bash_command="""echo "probe {{ ds }}" >> "$EFFECTS"; awk 'BEGIN { exit 90 + 9 }'""")
    after = BashOperator(task_id="after", bash_command='echo after >> "$EFFECTS"')
    slow = BashOperator(task_id="slow", bash_command='sleep 1; echo slow >> "$EFFECTS"')
    last = BashOperator(task_id="last", bash_command='echo last >> "$EFFECTS"')

    probe >> after >> last
    slow >> last
