"""Sends through Apprise."""

import re
from collections.abc import Sequence

from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat, NotifyType
from apprise.plugins.opsgenie import OPSGENIE_API_LOOKUP, NotifyOpsgenie
from apprise.plugins.pagerduty import NotifyPagerDuty

from dqs_core.adapters.alerts.webhook import post, refusal
from dqs_core.domain.alerts.messages import Message

_ASSET = AppriseAsset(app_id="DQS", app_desc="DQS", image_url_mask="", image_url_logo="", async_mode=False)


def notify(urls: str, message: Message, seconds: float, complaints: Sequence[str]) -> str | None:
    """Returns why it failed. `complaints` fills with what Apprise logs meanwhile."""
    services = Apprise(asset=_ASSET)
    if not services.add(urls):
        return "Apprise cannot use the URL in its variable; try it with `apprise --dry-run`"
    problems = []
    for service in services:
        service.socket_connect_timeout = service.socket_read_timeout = seconds
        if isinstance(service, NotifyPagerDuty | NotifyOpsgenie):
            problems.append(_page(service, message, seconds, complaints))
        else:
            problems.append(_send(service, message, complaints))
    return next(filter(None, problems), None)


def _page(
    service: NotifyPagerDuty | NotifyOpsgenie, message: Message, seconds: float, complaints: Sequence[str]
) -> str | None:
    """A pager keeps one alert for an incident. A notice is opened and closed, since nothing else would close it."""
    key = f"dqs-{message.incident}"
    if isinstance(service, NotifyPagerDuty):
        service.dedup, service.action, service.severity = key, "trigger", service.severity or message.severity
        service.details["message"] = message.text  # its summary is cut short
    else:
        service.alias, service.action = key, "new"
    problem = None if message.event == "resolved" else _send(service, message, complaints)
    if problem or message.event in ("opened", "escalated"):
        return problem
    if isinstance(service, NotifyPagerDuty):
        service.action = "resolve"
        return _send(service, message, complaints)
    # Apprise closes only by ids that it has kept on the local disk, so this goes by the alias.
    url = f"{OPSGENIE_API_LOOKUP[str(service.region_name)]}/{key}/close?identifierType=alias"
    return post(url, {"source": "DQS", "note": message.title}, {"Authorization": f"GenieKey {service.apikey}"}, seconds)


def _send(service: NotifyBase, message: Message, complaints: Sequence[str]) -> str | None:
    if Apprise(service, asset=_ASSET).notify(message.text, message.title, _type_of(message), NotifyFormat.TEXT):
        return None
    said = " ".join(complaints)
    if status := re.search(r"\berror=([1-5]\d\d)\b", said):
        return refusal(int(status[1]))
    if "connection" in said.lower():
        return f"{service.service_name} cannot be reached, or refused the connection; check its URL and the network"
    return f"{service.service_name} did not take the message; try its URL with `apprise -vv`"


def _type_of(message: Message) -> NotifyType:
    if message.event in ("resolved", "notice"):
        return NotifyType.SUCCESS if message.event == "resolved" else NotifyType.INFO
    return NotifyType.WARNING if message.severity == "warning" else NotifyType.FAILURE
