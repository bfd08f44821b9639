"""Reading the webhooks of Alertmanager, Grafana, Uptime Kuma and GitHub."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from actors.channel.inbound.request import HttpRequest
from actors.common.text.formatting import one_line
from actors.common.text.notices import Notice
from actors.common.text.quantities import count

REMEMBERED_FOR = 7 * 86400
# Uptime Kuma says only that a monitor is down, so after this long that is news again, in case its "up" was lost.
KUMA_REMEMBERED_FOR = 3600
MOST_COMMITS = 5


@dataclass(frozen=True)
class Sighting:
    """It is a repeat if its subject was last seen in the same state."""

    subject: str
    state: str = ""
    seconds: float = REMEMBERED_FOR


# Whether a sighting is news, which also records it.
IsNews = Callable[[Sighting], bool]


def _at(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _text(value: Any, *path: str) -> str:
    """Empty if it is missing, or is not a plain value."""
    found = _at(value, *path)
    return str(found).strip() if isinstance(found, str | int | float) else ""


def _alert_rows(alert: Any) -> list[str]:
    mark = "🟢" if _text(alert, "status") == "resolved" else "🔴"
    where = [_text(alert, "labels", name) for name in ("instance", "severity")]
    name = " · ".join(filter(None, [_text(alert, "labels", "alertname") or "Alert", *where]))
    said = dict.fromkeys(_text(alert, "annotations", key) for key in ("summary", "description", "message"))
    return [f"{mark} {name}{' is resolved' if mark == '🟢' else ''}", *filter(None, said)]


def _alertmanager(fields: dict[str, Any], is_news: IsNews) -> Notice | None:
    """Grafana's are the same. Each notice repeats the alerts of its group that were sent before."""
    rows, link = [], ""
    for alert in fields["alerts"]:
        identity = _text(alert, "fingerprint") or json.dumps(_at(alert, "labels"), sort_keys=True)
        if is_news(Sighting(f"{identity} {_text(alert, 'startsAt')} {_text(alert, 'status')}")):
            rows += _alert_rows(alert)
            link = link or _text(alert, "panelURL") or _text(alert, "generatorURL")
    if rows and (left_out := _text(fields, "truncatedAlerts")) not in ("", "0"):
        rows.append(f"The sender left out {left_out} more.")
    return Notice("\n".join(rows), link=link if link.startswith("http") else "") if rows else None


def _kuma(fields: dict[str, Any], is_news: IsNews) -> Notice | None:
    monitor, status = (
        _text(fields, "monitor", "id") or _text(fields, "monitor", "name"),
        _text(fields, "heartbeat", "status"),
    )
    if monitor and status and not is_news(Sighting(f"monitor {monitor}", status, KUMA_REMEMBERED_FOR)):
        return None
    name, state = _text(fields, "monitor", "name"), {"0": "🔴 {} is down", "1": "🟢 {} is up"}.get(status, "{}")
    return Notice(_text(fields, "msg"), state.format(name) if name else "")


def _github_push(fields: dict[str, Any]) -> tuple[str, str]:
    listed = fields.get("commits")
    commits = listed if isinstance(listed, list) else []
    branch = _text(fields, "ref").removeprefix("refs/heads/").removeprefix("refs/")
    subjects = [one_line(_text(commit, "message").partition("\n")[0], 100) for commit in commits[-MOST_COMMITS:]]
    what = (
        f"deleted {branch}" if fields.get("deleted") is True else f"push of {count(len(commits), 'commit')} to {branch}"
    )
    return what, "\n".join(f"• {subject}" for subject in subjects)


def _github(request: HttpRequest, fields: dict[str, Any], is_news: IsNews) -> Notice | None:
    event, delivery = request.header("x-github-event"), request.header("x-github-delivery")
    if delivery and not is_news(Sighting(delivery)):
        return None
    kinds = (event, "pull_request", "issue", "discussion", "release", "alert")
    subject: dict[str, Any] = next((fields[kind] for kind in kinds if isinstance(fields.get(kind), dict)), {})
    action = (
        "merged" if _at(subject, "merged") is True and fields.get("action") == "closed" else _text(fields, "action")
    )
    what = " ".join(filter(None, (event.replace("_", " "), action)))
    if conclusion := _text(subject, "conclusion"):
        what += f": {conclusion}"
    number = f"#{_text(subject, 'number')}" if _text(subject, "number") else ""
    name = _text(subject, "title") or _text(subject, "name") or _text(subject, "tag_name") or _text(fields, "zen")
    text = f"{number} {name}\n{one_line(_text(fields, 'comment', 'body'), 500)}".strip()
    if event == "push":
        what, text = _github_push(fields)
    who = _text(fields, "sender", "login") or _text(fields, "pusher", "name")
    where = _text(fields, "repository", "full_name") or _text(fields, "organization", "login") or "GitHub"
    links = (_text(fields, "comment", "html_url"), _text(subject, "html_url"), _text(fields, "compare"))
    link = next(filter(None, links), _text(fields, "repository", "html_url"))
    return Notice(text, f"{where}: {what}{f', by {who}' if who else ''}", link=link if link.startswith("http") else "")


def reader_for(request: HttpRequest, fields: dict[str, Any]) -> Callable[[IsNews], Notice | None] | None:
    """None if it is no webhook that is known. The reader gives None for a repeat."""
    if request.header("x-github-event"):
        return lambda is_news: _github(request, fields, is_news)
    if (
        isinstance(fields.get("alerts"), list)
        and fields["alerts"]
        and fields.keys() & {"groupKey", "receiver", "orgId"}
    ):
        return lambda is_news: _alertmanager(fields, is_news)
    if fields.keys() >= {"heartbeat", "monitor", "msg"}:
        return lambda is_news: _kuma(fields, is_news)
    return None
