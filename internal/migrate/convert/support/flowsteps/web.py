"""HTTP requests.

Unlike Airflow, no TCP keep-alive probes are sent.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import requests

from flowsteps.connections import Hook, get_connection
from flowsteps.context import Context
from flowsteps.errors import StepError
from flowsteps.python import call
from flowsteps.sensors import Sensor
from flowsteps.steps import Step

# A connection's other extras are headers.
OPTIONS = "stream cert proxies proxy timeout verify verify_ssl allow_redirects max_redirects trust_env check_response"


class HttpHook(Hook):
    def __init__(self, method: str = "POST", http_conn_id: str = "http_default", auth_type: Any = None) -> None:
        self.method, self.http_conn_id, self.auth_type = method.upper(), http_conn_id, auth_type
        self.base_url = ""
        self._options: dict[str, Any] = {}

    def get_conn(self, headers: Any = None, extra_options: Mapping[str, Any] | None = None) -> Any:
        """Return a session that has the connection's login, headers and options."""
        found, session = get_connection(self.http_conn_id), requests.Session()
        host = found.host or ""
        self.base_url = host if "://" in host else f"{found.schema or 'http'}://{host}"
        self.base_url += f":{found.port}" if found.port else ""
        if found.login:
            session.auth = (self.auth_type or requests.auth.HTTPBasicAuth)(found.login, found.password)
        elif self.auth_type:
            session.auth = self.auth_type()
        extra = found.extra_dejson
        options = {name: extra.pop(name) for name in OPTIONS.split() if name in extra} | dict(extra_options or {})
        self._options = {name: value for name, value in options.items() if value is not None}
        spellings = {"proxy": "proxies", "verify_ssl": "verify"}
        for name in (*spellings, "proxies", "verify", "stream", "cert", "max_redirects", "trust_env"):
            if name in self._options:
                setattr(session, spellings.get(name, name), self._options[name])
        session.headers.update(extra | dict(headers or {}))
        return session

    def run(
        self,
        endpoint: str | None = None,
        data: Any = None,
        headers: Any = None,
        extra_options: Mapping[str, Any] | None = None,
        **request_kwargs: Any,
    ) -> Any:
        """Return the response. With GET, `data` is the query. A status from 400 up is an error."""
        session, path = self.get_conn(headers, extra_options), endpoint or ""
        joint = "/" if path and not path.startswith("/") and not self.base_url.endswith("/") else ""
        if data and self.method != "HEAD":
            request_kwargs["params" if self.method == "GET" else "data"] = data
        response = session.request(
            self.method,
            self.base_url + joint + path,
            timeout=self._options.get("timeout"),
            allow_redirects=self._options.get("allow_redirects", True),
            verify=session.verify,
            **request_kwargs,
        )
        if self._options.get("check_response", True):
            self.check_response(response)
        return response

    def check_response(self, response: Any) -> None:
        if not response.ok:
            self.log.error("%s", response.text)
            raise StepError(f"{response.status_code}:{response.reason}")


class HttpRequest(Step):
    """The arguments that the step and the sensor share."""

    ignored_arguments: ClassVar[Sequence[str]] = ("deferrable",)

    def __init__(
        self,
        *,
        method: str,
        endpoint: str | None = None,
        http_conn_id: str = "http_default",
        headers: Mapping[str, str] | None = None,
        extra_options: Mapping[str, Any] | None = None,
        request_kwargs: Mapping[str, Any] | None = None,
        response_check: Callable[..., Any] | None = None,
        auth_type: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.method, self.endpoint, self.headers = method, endpoint, headers or {}
        self.http_conn_id, self.auth_type, self.response_check = http_conn_id, auth_type, response_check
        self.extra_options, self.request_kwargs = extra_options or {}, request_kwargs or {}

    def _send(self, data: Any) -> Any:
        hook = HttpHook(self.method, self.http_conn_id, self.auth_type)
        return hook.run(self.endpoint, data, self.headers, self.extra_options, **self.request_kwargs)


class HttpStep(HttpRequest):
    """Its output is the response's text, or what `response_filter` makes of the response."""

    template_fields: Sequence[str] = ("endpoint", "data", "headers", "http_conn_id")

    def __init__(
        self,
        *,
        method: str = "POST",
        data: Any = None,
        response_filter: Callable[..., Any] | None = None,
        log_response: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(method=method, **kwargs)
        self.data, self.response_filter, self.log_response = data or {}, response_filter, log_response

    def execute(self, context: Context) -> Any:
        response = self._send(self.data)
        if self.log_response:
            self.log.info("%s", response.text)
        if self.response_check and not call(self.response_check, [response], context):
            raise StepError("Response check returned False.")
        return call(self.response_filter, [response], context) if self.response_filter else response.text


class HttpSensor(HttpRequest, Sensor):
    """Waits for a response that passes `response_check`. Of the error statuses, only the allowed ones mean "wait"."""

    template_fields: Sequence[str] = ("endpoint", "request_params", "headers", "http_conn_id")

    def __init__(
        self,
        *,
        method: str = "GET",
        request_params: Any = None,
        response_error_codes_allowlist: Sequence[str] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(method=method, **kwargs)
        self.request_params = request_params or {}
        allowed = response_error_codes_allowlist
        self.response_error_codes_allowlist = ("404",) if allowed is None else tuple(allowed)

    def poke(self, context: Context) -> Any:
        try:
            response = self._send(self.request_params)
        except StepError as error:
            if str(error).startswith(self.response_error_codes_allowlist):
                return False
            raise
        return call(self.response_check, [response], context) if self.response_check else True
