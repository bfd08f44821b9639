"""Goals: their progress, when they are at risk, and the daily check-ins."""

import sqlite3
from datetime import datetime, time, timedelta, tzinfo

from actors.common.runtime import clock
from actors.common.runtime.events import Event, Events
from actors.common.settings import Settings
from actors.common.storage.store import Store
from actors.common.text.formatting import bold, clip, code, italic, lines, paragraphs
from actors.common.text.quantities import bar, duration
from actors.messages import Body, Button, Keyboard
from supervisors.record import record

DAY = 86400
# Percentage points by which progress may trail the time used.
SLACK = 20
UNTOUCHED_DAYS = 7
_HEADINGS = ("☀️ Morning check-in", "🌙 Evening review: what moved today?")


@record
class Goal:
    row: sqlite3.Row
    steps: tuple[sqlite3.Row, ...]

    @property
    def progress(self) -> int:
        if self.row["state"] == "done":
            return 100
        return (
            sum(step["progress"] for step in self.steps) // len(self.steps) if self.steps else int(self.row["progress"])
        )

    def risk(self, now: float) -> tuple[str, str]:
        """Its kind and its reason, or two empty strings."""
        row = self.row
        if row["state"] != "active":
            return "", ""
        if row["deadline"] and now > row["deadline"]:
            return "overdue", f"its deadline has passed, with {self.progress}% done"
        used = 100 * (now - row["created"]) / max(row["deadline"] - row["created"], 1) if row["deadline"] else 0
        if used - self.progress >= SLACK:
            return "behind", f"{used:.0f}% of the time is used, and {self.progress}% is done"
        if now - row["touched"] >= UNTOUCHED_DAYS * DAY:
            return "untouched", f"nothing has been recorded for {(now - row['touched']) // DAY:.0f} days"
        return "", ""

    def shown(self, now: float, zone: tzinfo) -> Body:
        row, mark = self.row, {"paused": " ⏸", "done": " ✅"}.get(self.row["state"], "")
        rows: list[Body] = [
            (bold(f"{row['id']}. {row['title']}"), mark),
            (code(f"{bar(self.progress)} {self.progress}%"),),
        ]
        if row["deadline"] and row["state"] != "done":
            left = f" · {duration(row['deadline'] - now)} left" if row["deadline"] > now else ""
            rows.append((italic(f"by {clock.spelled(row['deadline'], zone).removesuffix(' 23:59')}{left}"),))
        for step in self.steps:
            percent = f" · {step['progress']}%" if 0 < step["progress"] < 100 else ""
            rows.append((f"{'☑' if step['progress'] == 100 else '☐'} {step['id']}. {step['title']}{percent}",))
        return lines(*rows, (f"⚠️ At risk: {self.risk(now)[1]}",) if self.risk(now)[0] else None)

    def buttons(self) -> tuple[Button, ...]:
        number = self.row["id"]
        if self.row["state"] != "active":
            return (Button(f"▶️ Resume {number}", "goal", f"{number} resume"),) if self.row["state"] == "paused" else ()
        if open_steps := [step for step in self.steps if step["progress"] < 100]:
            return tuple(
                Button(f"☑ {clip(step['title'], 18)}", "goal", f"{step['id']} done") for step in open_steps[:2]
            )
        steps = (Button(f"{number}: +{step}%", "goal", f"{number} +{step}") for step in (10, 25))
        return (*steps, Button(f"{number}: done", "goal", f"{number} done"))


def all_goals(store: Store) -> list[Goal]:
    steps: dict[int | None, list[sqlite3.Row]] = {}
    for row in store.execute("SELECT * FROM goals ORDER BY id"):
        steps.setdefault(row["parent"], []).append(row)
    return [Goal(row, tuple(steps.get(row["id"], ()))) for row in steps.get(None, ())]


def exist(store: Store) -> bool:
    return bool(store.execute("SELECT 1 FROM goals LIMIT 1"))


def skip_check_ins(store: Store, until: float) -> None:
    store.set("goals:checked_in", str(until))


def overview(goals: list[Goal], now: float, zone: tzinfo) -> tuple[Body, Keyboard]:
    body = paragraphs(*(goal.shown(now, zone) for goal in goals))
    return body, tuple(filter(None, (goal.buttons() for goal in goals)))[:20]


def check_in_times(settings: Settings, now: float, zone: tzinfo) -> list[tuple[float, str]]:
    """From yesterday to tomorrow, in order, each with its heading."""
    today = datetime.fromtimestamp(now, zone).date()
    named = zip((settings.goals_morning, settings.goals_evening), _HEADINGS, strict=True)
    return sorted(
        (clock.on_the_wall(today + timedelta(shift), time.fromisoformat(at), zone), heading)
        for at, heading in named
        if at != "off"
        for shift in (-1, 0, 1)
    )


def review(store: Store, settings: Settings, now: float, zone: tzinfo) -> None:
    """Publish the check-in that is due, and a nudge for each goal newly at risk. Call it in a transaction."""
    goals, events = [goal for goal in all_goals(store) if goal.row["state"] == "active"], Events(store)
    due, heading = max((entry for entry in check_in_times(settings, now, zone) if entry[0] <= now), default=(0, ""))
    if due > float(store.get("goals:checked_in") or 0) and any(goal.row["created"] < due for goal in goals):
        store.set("goals:checked_in", str(due))
        body, buttons = overview(goals, now, zone)
        events.publish(
            Event("goal_check_in", settings.home_chat, lines(bold(heading), "", body), due, "goals", buttons)
        )
    for goal in goals:
        if (kind := goal.risk(now)[0]) != goal.row["risk"]:
            store.execute("UPDATE goals SET risk = ? WHERE id = ?", (kind, goal.row["id"]))
            if kind:
                key = f"goal.{goal.row['id']}"
                events.publish(
                    Event("goal_at_risk", goal.row["chat"], goal.shown(now, zone), now, key, (goal.buttons(),))
                )
