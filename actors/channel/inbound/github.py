"""Reading GitHub's webhooks."""

from typing import Any

from actors.channel.inbound.payloads import IsNews, Sighting, part_of, text_at
from actors.channel.inbound.request import HttpRequest
from actors.common.text.formatting import one_line
from actors.common.text.notices import Notice
from actors.common.text.quantities import count

MOST_COMMITS = 5
# Where events keep what they are about, in the order of a sentence.
_IN_SUBJECT = ("title", "name", "tag_name", "head_branch")
_DETAILS = (
    "zen",
    "ref_type",
    "ref",
    "context",
    "description",
    "alert.dependency.package.name",
    "alert.security_advisory.severity",
    "alert.security_advisory.summary",
    "alert.rule.description",
    "alert.secret_type_display_name",
)


def _first(fields: dict[str, Any], *paths: str) -> str:
    return next(filter(None, (text_at(fields, *path.split(".")) for path in paths)), "")


def _push(fields: dict[str, Any]) -> tuple[str, str]:
    listed = fields.get("commits")
    commits = listed if isinstance(listed, list) else []
    branch = text_at(fields, "ref").removeprefix("refs/heads/").removeprefix("refs/")
    if fields.get("deleted") is True:
        return f"deleted {branch}", ""
    subjects = [one_line(text_at(commit, "message").partition("\n")[0], 100) for commit in commits[-MOST_COMMITS:]]
    kind = "forced push" if fields.get("forced") is True else "push"
    return f"{kind} of {count(len(commits), 'commit')} to {branch}", "\n".join(f"• {each}" for each in subjects)


def _other(event: str, fields: dict[str, Any], subject: str) -> tuple[str, str]:
    is_merged = part_of(fields, subject, "merged") is True and fields.get("action") == "closed"
    what = f"{event} {'merged' if is_merged else text_at(fields, 'action')}".strip()
    if outcome := _first(fields, f"{subject}.conclusion", "review.state", "deployment_status.state", "state"):
        what += f": {outcome}"
    number = text_at(fields, subject, "number")
    paths = (*(f"{subject}.{name}" for name in _IN_SUBJECT), *_DETAILS)
    details = " · ".join(dict.fromkeys(filter(None, (_first(fields, path) for path in paths))))
    comment = one_line(_first(fields, "comment.body", "review.body"), 500)
    return what.replace("_", " "), f"{number and '#' + number} {details}\n{comment}".strip()


def read(request: HttpRequest, fields: dict[str, Any], is_news: IsNews) -> Notice | None:
    event, delivery = request.header("x-github-event"), request.header("x-github-delivery")
    if delivery and not is_news(Sighting(delivery)):
        return None
    kinds = (event, "pull_request", "issue", "discussion", "release", "alert")
    subject = next((kind for kind in kinds if isinstance(fields.get(kind), dict)), "")
    what, text = _push(fields) if event == "push" else _other(event, fields, subject)
    who = _first(fields, "sender.login", "pusher.name")
    where = _first(fields, "repository.full_name", "organization.login") or "GitHub"
    link = _first(fields, "comment.html_url", f"{subject}.html_url", "compare", "target_url", "repository.html_url")
    return Notice(text, f"{where}: {what}{f', by {who}' if who else ''}", link=link if link.startswith("http") else "")
