"""Logging in to Google Cloud.

A connection with key_secret_name, credential_config_file, idp_issuer_url or is_anonymous raises an error: use a key,
or application default credentials. Those were tried only as a key file that the environment names.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import google.auth
from google.auth import impersonated_credentials
from google.oauth2 import service_account

from flowsteps.connections import Hook, extras, refuse_extras
from flowsteps.steps import Step

Chain = str | Sequence[str] | None


class GoogleHook(Hook):
    """Uses the connection's key, or else the application default credentials.

    The last account of `impersonation_chain` is acted as, by way of those before it.
    """

    def __init__(self, gcp_conn_id: str = "google_cloud_default", impersonation_chain: Chain = None) -> None:
        self.gcp_conn_id, self.impersonation_chain = gcp_conn_id, impersonation_chain

    @cached_property
    def extras(self) -> dict[str, Any]:
        return extras(self.gcp_conn_id, optional="google_cloud_default")

    @cached_property
    def _login(self) -> tuple[Any, Any]:
        found = self.extras
        others = ("key_secret_name", "credential_config_file", "idp_issuer_url", "is_anonymous")
        refuse_extras(self.gcp_conn_id, found, *others)
        scopes = (found.get("scope") or "https://www.googleapis.com/auth/cloud-platform").replace(",", " ").split()
        if key := found.get("keyfile_dict"):
            key = json.loads(key) if isinstance(key, str) else key
            key["private_key"] = key["private_key"].replace("\\n", "\n")
            credentials = service_account.Credentials.from_service_account_info(key, scopes=scopes)
            project = credentials.project_id
        elif path := found.get("key_path"):
            credentials = service_account.Credentials.from_service_account_file(path, scopes=scopes)
            project = credentials.project_id
        else:
            credentials, project = google.auth.default(scopes=scopes)
        if chain := self.impersonation_chain or found.get("impersonation_chain"):
            *delegates, target = chain.replace(",", " ").split() if isinstance(chain, str) else chain
            credentials = impersonated_credentials.Credentials(credentials, target, scopes, delegates or None)
            project = target.partition("@")[2].partition(".")[0]
        return credentials, found.get("project") or project

    def get_credentials(self) -> Any:
        return self._login[0]

    @property
    def project_id(self) -> Any:
        return self._login[1]


class GoogleStep(Step):
    template_fields: Sequence[str] = ("gcp_conn_id", "impersonation_chain")

    def __init__(
        self, *, gcp_conn_id: str = "google_cloud_default", impersonation_chain: Chain = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.gcp_conn_id, self.impersonation_chain = gcp_conn_id, impersonation_chain
