"""Messages to Slack, with a token or through an incoming webhook.

Without username and icon_url, messages come from "Prefect", with the app's own icon. A post returns Slack's answer,
as only the newest providers do.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from slack_sdk import WebClient, WebhookClient

from flowsteps.connections import Connection, Hook, extras, get_connection
from flowsteps.context import Context
from flowsteps.errors import NotFound, StepError
from flowsteps.notifiers import Notifier
from flowsteps.steps import Step


def token_of(conn_id: str) -> str:
    if token := (get_connection(conn_id).password or "").strip():
        return token
    raise NotFound(f"The connection {conn_id} needs Slack's token as its password")


def client_options(conn_id: str, *names: str) -> dict[str, Any]:
    found = extras(conn_id)
    return {name: int(found[name]) if name == "timeout" else found[name] for name in names if found.get(name)}


def given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


class SlackHook(Hook):
    def __init__(self, *, slack_conn_id: str = "slack_api_default") -> None:
        self.slack_conn_id = slack_conn_id

    @property
    def client(self) -> Any:
        options = client_options(self.slack_conn_id, "base_url", "proxy", "timeout")
        return WebClient(token_of(self.slack_conn_id), **options)

    def get_conn(self) -> Any:
        return self.client

    def call(self, api_method: str, **kwargs: Any) -> Any:
        return self.client.api_call(api_method, **kwargs)


def post(conn_id: str, attachments: Any, blocks: Any, **fields: Any) -> Any:
    message = given(attachments=json.dumps(attachments or []), blocks=json.dumps(blocks or []), **fields)
    return SlackHook(slack_conn_id=conn_id).call("chat.postMessage", json=message).data


class SlackWebhookHook(Hook):
    """The connection's password is the webhook's URL, or the part of it after the host."""

    def __init__(self, *, slack_webhook_conn_id: str | None = None, webhook_token: str | None = None) -> None:
        self.slack_webhook_conn_id, self._token = slack_webhook_conn_id, webhook_token

    def send_dict(self, body: Mapping[str, Any] | str) -> None:
        conn_id = self.slack_webhook_conn_id or ""
        found, url = get_connection(conn_id) if conn_id else Connection(), self._token or token_of(conn_id)
        if "://" not in url:
            host = found.host or "hooks.slack.com/services"
            base = host if "://" in host else f"{found.schema or 'https'}://{host}"
            url = f"{base.rstrip('/')}/{url.strip('/')}"
        client = WebhookClient(url, **client_options(conn_id, "proxy", "timeout"))
        response = client.send_dict(json.loads(body) if isinstance(body, str) else dict(body))
        if response.status_code >= 400:
            raise StepError(f"Slack answered {response.status_code}: {response.body}")

    def send(
        self,
        *,
        text: str | None = None,
        blocks: Sequence[Any] | None = None,
        attachments: Sequence[Any] | None = None,
        unfurl_links: bool | None = None,
        unfurl_media: bool | None = None,
    ) -> None:
        unfurl = given(unfurl_links=unfurl_links, unfurl_media=unfurl_media)
        self.send_dict(given(text=text, blocks=blocks, attachments=attachments) | unfurl)

    def send_text(self, text: str, *, unfurl_links: bool | None = None, unfurl_media: bool | None = None) -> None:
        self.send(text=text, unfurl_links=unfurl_links, unfurl_media=unfurl_media)


class SlackPostStep(Step):
    """Its output is Slack's answer, whose `ts` names the thread."""

    template_fields: Sequence[str] = (
        "username",
        "text",
        "attachments",
        "blocks",
        "channel",
        "thread_ts",
        "slack_conn_id",
    )

    def __init__(
        self,
        *,
        slack_conn_id: str = "slack_api_default",
        channel: str = "#general",
        text: str = "No message has been set.",
        username: str = "Prefect",
        icon_url: str | None = None,
        blocks: Sequence[Any] | None = None,
        attachments: Sequence[Any] | None = None,
        thread_ts: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.slack_conn_id, self.channel, self.thread_ts = slack_conn_id, channel, thread_ts
        self.text, self.blocks, self.attachments = text, blocks, attachments
        self.username, self.icon_url = username, icon_url

    def execute(self, context: Context) -> Any:
        fields = {name: getattr(self, name) for name in ("channel", "text", "username", "icon_url", "thread_ts")}
        return post(self.slack_conn_id, self.attachments, self.blocks, **fields)


class SlackWebhookStep(Step):
    template_fields: Sequence[str] = (
        "message",
        "attachments",
        "blocks",
        "channel",
        "username",
        "webhook_token",
        "slack_webhook_conn_id",
    )
    ignored_arguments: ClassVar[Sequence[str]] = ("link_names",)  # The last provider to take it did not send it.

    def __init__(
        self,
        *,
        slack_webhook_conn_id: str | None = None,
        http_conn_id: str | None = None,
        webhook_token: str | None = None,
        message: str = "",
        blocks: Sequence[Any] | None = None,
        attachments: Sequence[Any] | None = None,
        channel: str | None = None,
        username: str | None = None,
        icon_emoji: str | None = None,
        icon_url: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.slack_webhook_conn_id, self.webhook_token = slack_webhook_conn_id or http_conn_id, webhook_token
        self.channel = channel
        self.message, self.blocks, self.attachments = message, blocks, attachments
        self.username, self.icon_emoji, self.icon_url = username, icon_emoji, icon_url

    def execute(self, context: Context) -> None:
        names = ("blocks", "attachments", "channel", "username", "icon_emoji", "icon_url")
        hook = SlackWebhookHook(slack_webhook_conn_id=self.slack_webhook_conn_id, webhook_token=self.webhook_token)
        hook.send_dict(given(text=self.message, **{name: getattr(self, name) for name in names}))


class SlackNotifier(Notifier):
    template_fields: Sequence[str] = ("text", "channel", "username", "attachments", "blocks")

    def __init__(
        self,
        *,
        slack_conn_id: str = "slack_api_default",
        channel: str = "#general",
        text: str = "No message has been set.",
        username: str = "Prefect",
        icon_url: str | None = None,
        blocks: Sequence[Any] = (),
        attachments: Sequence[Any] = (),
        unfurl_links: bool = True,
        unfurl_media: bool = True,
    ) -> None:
        self.slack_conn_id, self.channel, self.username, self.icon_url = slack_conn_id, channel, username, icon_url
        self.text, self.blocks, self.attachments = text, blocks, attachments
        self.unfurl_links, self.unfurl_media = unfurl_links, unfurl_media

    def notify(self, context: Context) -> None:
        names = ("channel", "text", "username", "icon_url", "unfurl_links", "unfurl_media")
        post(self.slack_conn_id, self.attachments, self.blocks, **{name: getattr(self, name) for name in names})


class SlackWebhookNotifier(Notifier):
    template_fields: Sequence[str] = ("slack_webhook_conn_id", "text", "attachments", "blocks")

    def __init__(
        self,
        *,
        text: str,
        slack_webhook_conn_id: str = "slack_default",
        blocks: Sequence[Any] | None = None,
        attachments: Sequence[Any] | None = None,
    ) -> None:
        self.slack_webhook_conn_id = slack_webhook_conn_id
        self.text, self.blocks, self.attachments = text, blocks, attachments

    def notify(self, context: Context) -> None:
        hook = SlackWebhookHook(slack_webhook_conn_id=self.slack_webhook_conn_id)
        hook.send(text=self.text, blocks=self.blocks, attachments=self.attachments)
