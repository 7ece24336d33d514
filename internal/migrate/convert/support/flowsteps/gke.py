"""Pods in Google Kubernetes Engine."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

from google.auth.transport.requests import Request
from google.cloud import container_v1
from kubernetes import client as k8s
from kubernetes.config.kube_config import FileOrData

from flowsteps.context import Context
from flowsteps.google_cloud import GoogleHook, GoogleStep
from flowsteps.pods import PodStep


class GKEStep(GoogleStep):
    template_fields: Sequence[str] = ("project_id", "location", *GoogleStep.template_fields)
    ignored_arguments: ClassVar[Sequence[str]] = ("deferrable", "poll_interval", "api_version")

    def __init__(self, *, location: str, project_id: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.location, self.project_id = location, project_id

    @cached_property
    def _google(self) -> GoogleHook:
        return GoogleHook(self.gcp_conn_id, self.impersonation_chain)

    @cached_property
    def _clusters(self) -> Any:
        return container_v1.ClusterManagerClient(credentials=self._google.get_credentials())

    @property
    def _parent(self) -> str:
        return f"projects/{self.project_id or self._google.project_id}/locations/{self.location}"


class GKEPodStep(GKEStep, PodStep):
    template_fields: Sequence[str] = (
        "cluster_name",
        "project_id",
        "location",
        "gcp_conn_id",
        "impersonation_chain",
        "use_internal_ip",
        *PodStep.template_fields,
    )
    ignored_arguments: ClassVar[Sequence[str]] = ("regional",)
    fixed_arguments: ClassVar[Mapping[str, Any]] = {"use_dns_endpoint": False}

    def __init__(
        self, *, cluster_name: str, use_internal_ip: bool = False, kubernetes_conn_id: str = "", **kwargs: Any
    ) -> None:
        super().__init__(kubernetes_conn_id=kubernetes_conn_id, **kwargs)
        self.cluster_name, self.use_internal_ip = cluster_name, use_internal_ip

    def _configuration(self) -> Any:
        cluster = self._clusters.get_cluster(name=f"{self._parent}/clusters/{self.cluster_name}")
        credentials = self._google.get_credentials()

        def authorize(configuration: Any) -> None:
            """Tokens last an hour, and pods may last longer."""
            if not credentials.valid:
                credentials.refresh(Request())
            configuration.api_key = {"authorization": f"Bearer {credentials.token}"}

        address = cluster.private_cluster_config.private_endpoint if self.use_internal_ip else cluster.endpoint
        found = k8s.Configuration(host=f"https://{address}")
        found.ssl_ca_cert = FileOrData({"ca-data": cluster.master_auth.cluster_ca_certificate}, "ca").as_file()
        found.refresh_api_key_hook = authorize
        authorize(found)
        return found


class PodLink:
    """Puts the address of a pod's page in Google's console into the log."""

    @staticmethod
    def persist(context: Context, task_instance: Any = None) -> None:
        step = task_instance or context["task"]
        path = f"{step.location}/{step.cluster_name}/{step.pod.metadata.namespace}/{step.pod.metadata.name}"
        step.log.info("https://console.cloud.google.com/kubernetes/pod/%s/details?project=%s", path, step.project_id)
