"""Commands in Docker containers."""
import os
from datetime import datetime

from airflow import DAG
from airflow.providers.docker.operators.docker import DockerOperator
from docker.types import Mount

with DAG("containers", start_date=datetime(2024, 1, 1), schedule=None, default_args={"api_version": "1.44"}) as dag:
    DockerOperator(task_id="plain", image="etl:1", command="run {{ ds }}")
    DockerOperator(
        task_id="full", image="registry.example/absent:1", docker_conn_id="registry", command="['run', '{{ ds }}']", entrypoint=["sh", "-c"],
        container_name="c-{{ ds }}", environment={"DAY": "{{ ds }}"}, private_environment={"RAW": "{{ ds }}"}, working_dir="/w", user="me",
        hostname="h", labels={"a": "b"}, mounts=[Mount("/in", "/data/{{ ds }}", "bind")], mount_tmp_dir=False, cpus=0.5, mem_limit="1g",
        shm_size=1024, network_mode="bridge", port_bindings={80: 8080}, dns=["192.0.2.1"], extra_hosts={"db": "192.0.2.2"}, privileged=True,
        cap_add=["NET_ADMIN"], auto_remove="force", xcom_all=True,
    )
    DockerOperator(task_id="docker_fails", image="etl:1", command="exit-1", auto_remove="success", force_pull=True)
    DockerOperator(task_id="docker_skips", image="etl:1", command="exit-9", skip_on_exit_code=9)
    DockerOperator(task_id="elsewhere", image="etl:1", docker_url=os.environ["DOCKER_HOST"], timeout=30, tty=True, tmp_dir="/scratch", host_tmp_dir="/tmp")
