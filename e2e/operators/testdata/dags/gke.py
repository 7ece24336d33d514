"""Pods in a cluster, and a subclass that takes part in their life."""
from datetime import datetime

from airflow import DAG
from airflow.providers.cncf.kubernetes.callbacks import KubernetesPodOperatorCallback
from airflow.providers.cncf.kubernetes.utils.pod_manager import OnFinishAction, PodPhase
from airflow.providers.google.cloud.operators.kubernetes_engine import GKEStartPodOperator


class Mark(KubernetesPodOperatorCallback):
    @staticmethod
    def on_pod_completion(*, pod, client, mode, **kwargs):
        client.patch_namespaced_pod(pod.metadata.name, pod.metadata.namespace, {"metadata": {"annotations": {"done": pod.status.phase}}})


class Tidy(GKEStartPodOperator):
    def __init__(self, **kwargs):
        super().__init__(callbacks=Mark, on_finish_action=OnFinishAction.DELETE_SUCCEEDED_POD.value, reattach_on_restart=False, **kwargs)

    def get_or_create_pod(self, pod_request_obj, context):
        pod_request_obj.metadata.labels["own"] = "yes"
        return super().get_or_create_pod(pod_request_obj, context)

    def process_pod_deletion(self, pod, *, reraise=True):
        if self.client.read_namespaced_pod(pod.metadata.name, pod.metadata.namespace).status.phase in PodPhase.terminal_states:
            super().process_pod_deletion(pod, reraise=reraise)
        else:
            self.pod_manager.delete_pod(pod)


with DAG("gke", start_date=datetime(2024, 1, 1), schedule=None, default_args={"location": "us-west1", "project_id": "p", "image": "etl:1", "namespace": "etl"}) as dag:
    GKEStartPodOperator(task_id="job_run", cluster_name="c", env_vars={"DAY": "{{ ds }}"}, container_resources={"memory": {"request": "16Gi"}})
    GKEStartPodOperator(task_id="job_acted", cluster_name="c", impersonation_chain="robot@other.iam.gserviceaccount.com")
    GKEStartPodOperator(task_id="job_inside", cluster_name="c", use_internal_ip=True, kubernetes_conn_id="cluster")
    Tidy(task_id="job_own", cluster_name="c")
    Tidy(task_id="job_own_fails", cluster_name="c", arguments=["exit-1"])
    Tidy(task_id="job_own_start_fails", cluster_name="c", arguments=["pending"], startup_timeout_seconds=1)
    GKEStartPodOperator(task_id="job_key_file", cluster_name="c", gcp_conn_id="google_file")
    GKEStartPodOperator(task_id="job_default_credentials", cluster_name="c", gcp_conn_id="google_ambient")
