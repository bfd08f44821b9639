"""Telling which webhook a request is, and reading those of Alertmanager, Grafana and Uptime Kuma."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from actors.channel.inbound import github
from actors.channel.inbound.payloads import IsNews, Sighting, part_of, text_at
from actors.channel.inbound.request import HttpRequest
from actors.common.text.notices import Notice

# Uptime Kuma says only that a monitor is down, so after this long that is news again, in case its "up" was lost.
KUMA_REMEMBERED_FOR = 3600
# Prometheus puts a rule's whole query in its link, which would bury the alert.
LONGEST_LINK = 150
_IN_HEADING = ("alertname", "instance", "severity")


def _pairs(alert: Any, part: str) -> list[str]:
    found = part_of(alert, part)
    names = [name for name in found if name not in _IN_HEADING and name[:2] != "__"] if isinstance(found, dict) else []
    return [f"{name}={text_at(found, name)}" for name in names]


def _alert_rows(alert: Any) -> list[str]:
    is_over = text_at(alert, "status") == "resolved"
    name = " · ".join(filter(None, (text_at(alert, "labels", label) for label in _IN_HEADING))) or "Alert"
    said = dict.fromkeys(text_at(alert, "annotations", key) for key in ("summary", "description", "message"))
    facts = ", ".join([*_pairs(alert, "labels"), *_pairs(alert, "values")])
    return [f"🟢 {name} is resolved" if is_over else f"🔴 {name}", *filter(None, (*said, facts))]


def _urgency(alert: Any) -> tuple[bool, bool]:
    return text_at(alert, "status") == "resolved", text_at(alert, "labels", "severity") != "critical"


def _alertmanager(fields: dict[str, Any], is_news: IsNews) -> Notice | None:
    """Grafana's are the same. Each notice repeats the alerts of its group that were sent before."""
    rows, link = [], ""
    for alert in sorted(fields["alerts"], key=_urgency):
        identity = text_at(alert, "fingerprint") or json.dumps(part_of(alert, "labels"), sort_keys=True)
        if is_news(Sighting(f"{identity} {text_at(alert, 'startsAt')}", text_at(alert, "status"))):
            rows += _alert_rows(alert)
            link = link or text_at(alert, "panelURL") or text_at(alert, "generatorURL")
    if rows and (left_out := text_at(fields, "truncatedAlerts")) not in ("", "0"):
        rows.append(f"The sender left out {left_out} more.")
    is_worth_showing = link.startswith("http") and len(link) <= LONGEST_LINK
    return Notice("\n".join(rows), link=link if is_worth_showing else "") if rows else None


def _kuma(fields: dict[str, Any], is_news: IsNews) -> Notice | None:
    name, status = text_at(fields, "monitor", "name"), text_at(fields, "heartbeat", "status")
    monitor = text_at(fields, "monitor", "id") or name
    if monitor and status and not is_news(Sighting(f"monitor {monitor}", status, KUMA_REMEMBERED_FOR)):
        return None
    said, title = text_at(fields, "msg"), {"0": f"🔴 {name} is down", "1": f"🟢 {name} is up"}.get(status, name)
    # Its own words begin with the name and the state already.
    return Notice(said, title if name and not said.startswith(f"[{name}]") else "")


def reader_for(request: HttpRequest, fields: dict[str, Any]) -> Callable[[IsNews], Notice | None] | None:
    """None if it is no webhook that is known. The reader gives None for a repeat."""
    if request.header("x-github-event"):
        return partial(github.read, request, fields)
    has_alerts = isinstance(fields.get("alerts"), list) and fields["alerts"]
    if has_alerts and fields.keys() & {"groupKey", "receiver", "orgId"}:
        return partial(_alertmanager, fields)
    if fields.keys() >= {"heartbeat", "monitor", "msg"}:
        return partial(_kuma, fields)
    return None
