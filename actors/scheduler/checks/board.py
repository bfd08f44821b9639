"""What /checks shows."""

import math

from actors.common.runtime import clock
from actors.common.runtime.pool import Pool
from actors.common.runtime.spool import spool
from actors.common.runtime.task import Task
from actors.common.text.formatting import bold, in_rows, italic, lines, one_line, paragraphs
from actors.common.text.quantities import duration
from actors.messages import Attachment, Body, Button, Reply
from actors.scheduler.checks.check import Check
from actors.scheduler.checks.monitor import Monitor
from actors.scheduler.checks.uptime import DAY, KEPT_DAYS, STRETCH, Stretch, Uptime
from actors.scheduler.triggers.records import Trigger
from supervisors.record import record

ON_A_PAGE = 15
MOST_DRAWN = 8
# In the order of the board.
_MARKS = {
    "failing": "🔴",
    "down": "🔴",
    "unknown": "🟡",
    "recovering": "🟡",
    "in doubt": "🟡",
    "not looked at yet": "⚪",
    "up": "🟢",
    "paused": "⏸",
}


@record
class Entry:
    trigger: Trigger
    state: str
    since: float = 0
    found: str = ""
    muted_until: float = 0


def _state_of(check: Check) -> str:
    incident, finding = check.incident, check.finding
    if not incident.is_down:
        return "in doubt" if incident.is_suspect else "up" if finding else "not looked at yet"
    if finding and (finding.passed or finding.is_blind):
        return "recovering" if finding.passed else "unknown"
    return "failing" if check.probe.condition.kind in ("certificate", "gauge") else "down"


def entries(monitor: Monitor, triggers: list[Trigger]) -> list[Entry]:
    """On the actor's thread."""
    monitor.uptime.save()
    found = []
    for trigger in triggers:
        check = monitor.checks.get(trigger.id)
        if check is None:
            found.append(Entry(trigger, "paused" if trigger.paused else "not looked at yet"))
            continue
        state = _state_of(check)
        since = check.incident.changed_at if state in ("up", "down", "failing", "unknown") else 0
        text = " ".join([check.finding.text, *check.finding.data.splitlines()[-2:]]) if check.finding else ""
        found.append(Entry(trigger, state, since, text, monitor.muted_until(check)))
    return sorted(found, key=lambda entry: list(_MARKS).index(entry.state))


def _percent(stretch: Stretch | None) -> str:
    """Rounded down, so that 100% means no failure at all."""
    percent = stretch.percent if stretch else None
    return "–" if percent is None else f"{math.floor(round(percent * 100, 6)) / 100:g}%"


def _rows(task: Task, entry: Entry, day: Stretch | None, month: Stretch | None) -> Body:
    zone, trigger, redact = clock.owners_zone(task.shared), entry.trigger, task.shared.redact.strictly
    state = entry.state.capitalize()
    if entry.since:
        state += f" for {duration(max(clock.now() - entry.since, 0))}, since {clock.spelled(entry.since, zone)}"
    muted = f"🔕 Muted until {clock.spelled(entry.muted_until, zone)}" if entry.muted_until else None
    return lines(
        (f"{_MARKS[entry.state]} {trigger.id}. ", bold(one_line(redact(trigger.label), 80))),
        state,
        f"24 h {_percent(day)} · 30 d {_percent(month)}",
        italic(one_line(redact(entry.found), 160)),
        muted,
    )


def _picture(task: Task, painter: Pool, shown: list[Entry]) -> tuple[Attachment, ...]:
    now, uptime = clock.now(), Uptime(task.store)
    history = {entry: found for entry in shown[:MOST_DRAWN] if (found := uptime.stretches(entry.trigger.id, now - DAY))}
    if not history or task.by_model:
        return ()
    end = int(now // STRETCH + 1) * STRETCH
    starts = range(min(end - 3600, *(min(found) for found in history.values())), end, STRETCH)
    rows = []
    for entry, found in history.items():
        stretches = [found.get(start, Stretch()) for start in starts]
        rows.append(
            {
                "label": f"{entry.trigger.id}. {one_line(task.shared.redact.strictly(entry.trigger.label), 48)}",
                "millis": [each.millis / each.answers if each.answers else None for each in stretches],
                "percents": [each.percent for each in stretches],
            }
        )
    first, last = (f"{clock.local(task.shared, at):%a %H:%M}" for at in (starts[0], now))
    picture = spool(task.settings, "checks.png", b"", photo=True)
    painter.call(task, "draw", 30, rows=rows, first_time=first, last_time=last, path=picture.path)
    return (picture,)


def board(task: Task, painter: Pool, listed: list[Entry], page: int) -> Reply:
    now, uptime = clock.now(), Uptime(task.store)
    day, month = uptime.since(now - DAY), uptime.since(now - KEPT_DAYS * DAY)
    pages = math.ceil(len(listed) / ON_A_PAGE)
    page = min(max(page, 1), pages)
    shown = listed[(page - 1) * ON_A_PAGE : page * ON_A_PAGE]
    states = [entry.state for entry in listed]
    totals = ", ".join(f"{states.count(state)} {state}" for state in _MARKS if state in states)
    blocks = (_rows(task, entry, day.get(entry.trigger.id), month.get(entry.trigger.id)) for entry in shown)
    numbers = [entry.trigger.id for entry in shown if entry.state != "paused"][:8]
    buttons = [Button(f"🔍 {number}", "check_action", f"look {number}") for number in numbers]
    if page < pages:
        buttons.append(Button(f"Page {page + 1} of {pages}", "checks", f"page {page + 1}"))
    heading = bold(f"Checks: {totals}") if len(listed) > 1 else None
    return Reply(paragraphs(heading, *blocks), buttons=in_rows(buttons, 4), files=_picture(task, painter, shown))
