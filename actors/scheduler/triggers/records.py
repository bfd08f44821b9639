"""Triggers as they are stored. Those of config.yaml are copied in at each start."""

import json
import os
import re
import sqlite3
from dataclasses import asdict, replace
from datetime import tzinfo
from pathlib import Path
from typing import cast
from urllib.parse import urlsplit

from actors.common.machine.destinations import HERE
from actors.common.settings import Settings, TriggerSetting
from actors.common.storage.store import Store
from actors.common.text.formatting import clip, code, lines, visible
from actors.common.text.redaction import Redactor
from actors.common.toolkit.parameters import absolute
from actors.common.toolkit.phrases import with_folders
from actors.common.toolkit.refusal import Refusal
from actors.messages import Body, Source
from actors.scheduler.times import repeats
from actors.scheduler.times.when import resolve
from actors.scheduler.triggers import conditions
from actors.scheduler.triggers.condition import ANY, Condition
from actors.scheduler.triggers.file_watchers import ChangeWatcher, LogWatcher
from actors.scheduler.triggers.watchers import LoginWatcher, ProcessWatcher, State, Watcher
from supervisors.keeper.masking import MASK
from supervisors.record import record

MOST_TRIGGERS = 500
SHORTEST_INTERVAL, LONGEST_INTERVAL = 1, 30 * 86400
SLOWEST_PAGE = 120
_WATCHERS: dict[str, type[Watcher]] = {
    "login": LoginWatcher,
    "process": ProcessWatcher,
    "log": LogWatcher,
    "change": ChangeWatcher,
}


@record
class Trigger:
    id: int
    chat: str
    condition: Condition
    setting: TriggerSetting
    from_config: bool
    due: float | None
    state: str
    paused: bool
    last: str
    # Of its message, command or prompt.
    source: Source

    @property
    def title(self) -> str:
        return self.setting.name or self.watched

    @property
    def label(self) -> str:
        """Of a check."""
        return (self.setting.name or self.condition.label) + (f" on {self.host}" if self.host else "")

    @property
    def watched(self) -> str:
        return f"{self.condition} on {self.host}" if self.host else str(self.condition)

    @property
    def host(self) -> str:
        return "" if self.setting.host.lower() == HERE else self.setting.host.lower()

    @property
    def is_one_off(self) -> bool:
        return not self.from_config and (self.condition.kind == "process" or not self.condition.subject)

    @property
    def watched_paths(self) -> tuple[str, ...]:
        """Of this machine's disks."""
        if self.host:
            return ()
        if self.condition.kind in ("change", "log"):
            return (self.condition.subject,)
        if self.condition.kind == "gauge" and self.condition.detail not in ("", ANY):
            return (os.path.expanduser(self.condition.detail),)
        return ()

    def watcher(self) -> Watcher:
        return watcher_for(self.condition, json.loads(self.state))

    def then(self) -> Body:
        setting = self.setting
        if setting.command:
            return ("run ", code(clip(visible(setting.command), 300)))
        return lines(clip(setting.prompt or setting.message, 300) or "tell you")


def watcher_for(condition: Condition, state: State) -> Watcher:
    return _WATCHERS[condition.kind](condition, state)


def _check_sense(condition: Condition) -> None:
    if "\0" in condition.subject + condition.detail:
        raise Refusal("A condition cannot hold a NUL character.")
    if condition.every and not SHORTEST_INTERVAL <= condition.every <= LONGEST_INTERVAL:
        raise Refusal("I can check from once a second to once in 30 days.")
    if condition.kind == "url" and condition.limit > SLOWEST_PAGE:
        raise Refusal(f"I wait at most {SLOWEST_PAGE} s for a page.")
    if condition.kind == "heartbeat" and condition.limit < SHORTEST_INTERVAL:
        raise Refusal("A heartbeat needs at least a second.")
    if condition.kind in ("url", "port", "certificate"):
        try:
            address = urlsplit(condition.subject if condition.kind == "url" else f"//{condition.subject}")
            is_valid = (address.hostname or "").encode("idna") and address.port != 0
        except ValueError:
            is_valid = False
        # Such an address may be a password that was cut in two, so it is not repeated.
        if not is_valid or "@" in condition.subject.partition("#")[2]:
            raise Refusal("That name or port is not valid. In a password, write # as %23, / as %2F and ? as %3F.")


def _same_trigger(setting: TriggerSetting) -> TriggerSetting:
    return replace(setting, notify_remote=None)


def _is_same_check(old: Trigger, condition: Condition, setting: TriggerSetting) -> bool:
    looks_at_the_same = (old.condition.kind, old.condition.label) == (condition.kind, condition.label)
    return condition.is_check and looks_at_the_same and old.setting.host == setting.host


def understood(when: str, now: float, zone: tzinfo, cwd: str, *, is_here: bool) -> list[tuple[Condition, float | None]]:
    """With paths made absolute and times made rules, and when each is first due."""
    condition = conditions.parse(when)
    if condition is None:
        when = Redactor().strictly(re.sub(r"://\S*@", f"://{MASK}@", when[: conditions.LONGEST_CONDITION]))
        raise Refusal(
            f"I do not understand “{clip(when, 100)}” as a condition. Some that I do: {'; '.join(conditions.EXAMPLES)}."
        )
    _check_sense(condition)
    if condition.kind in ("change", "log"):
        path = absolute(with_folders({"path": condition.subject})["path"], cwd, is_here=is_here)
        return [(replace(condition, subject=os.path.normpath(path)), None)]
    if condition.kind != "time":
        return [(condition, None)]
    if re.match("cron ", condition.subject):
        return [(condition, repeats.next_after(condition.subject, now, now, zone))]
    return [(replace(condition, subject=due.rule), due.at) for due in resolve(condition.subject, now, zone)]


def _trigger(row: sqlite3.Row) -> Trigger:
    condition, setting = Condition(**json.loads(row["condition"])), TriggerSetting(**json.loads(row["setting"]))
    return Trigger(
        row["id"],
        row["chat"],
        condition,
        setting,
        bool(row["from_config"]),
        row["due"],
        row["state"],
        bool(row["paused"]),
        row["last"],
        Source(row["source"]),
    )


class Triggers:
    def __init__(self, store: Store) -> None:
        self._store = store

    def where(self, clause: str = "1", *parameters: object) -> list[Trigger]:
        return list(
            map(_trigger, self._store.execute(f"SELECT * FROM triggers WHERE {clause} ORDER BY id", parameters))
        )

    def checks(self) -> list[Trigger]:
        return [trigger for trigger in self.where() if trigger.condition.is_check]

    def add(
        self,
        chat: str,
        condition: Condition,
        setting: TriggerSetting,
        due: float | None,
        state: State,
        *,
        from_config: bool = False,
        source: Source = Source.OWNER,
    ) -> int:
        sql = "INSERT INTO triggers (chat, condition, setting, due, state, from_config, source)"
        sql += " VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id"
        described = (json.dumps(asdict(condition)), json.dumps(asdict(setting)))
        row = (chat, *described, due, json.dumps(state), from_config, source)
        return int(self._store.execute(sql, row)[0]["id"])

    def update(self, number: int, **columns: object) -> None:
        assignments = ", ".join(f"{column} = ?" for column in columns)
        self._store.execute(f"UPDATE triggers SET {assignments} WHERE id = ?", (*columns.values(), number))

    def rows(self, number: int) -> list[sqlite3.Row]:
        return self._store.execute("SELECT * FROM triggers WHERE id = ?", (number,))

    def remove(self, number: int) -> None:
        self._store.execute("DELETE FROM triggers WHERE id = ?", (number,))

    def next_due(self) -> float | None:
        return cast(float | None, self._store.execute("SELECT min(due) FROM triggers")[0][0])

    def exist(self) -> bool:
        return bool(self._store.execute("SELECT 1 FROM triggers LIMIT 1"))

    def realign(self, now: float, zone: tzinfo) -> None:
        for trigger in self.where("due > ?", now):
            if trigger.condition.subject and trigger.due:
                self.update(trigger.id, due=repeats.next_after(trigger.condition.subject, trigger.due, now, zone))

    def copy_in(self, settings: Settings, now: float, zone: tzinfo) -> None:
        """One that is unchanged keeps its number and its state, and so does a check that looks at the same thing."""
        listed = {_same_trigger(setting): setting for setting in settings.triggers}
        unlisted, kept = [], set()
        for trigger in self.where("from_config"):
            if setting := listed.get(_same_trigger(trigger.setting)):
                self.update(trigger.id, chat=settings.home_chat, setting=json.dumps(asdict(setting)))
                kept.add(setting)
            else:
                unlisted.append(trigger)
        for setting in (setting for setting in listed.values() if setting not in kept):
            is_here = setting.host.lower() in ("", HERE)
            folder = str(Path.home()) if is_here else "~"
            for condition, due in understood(setting.when, now, zone, folder, is_here=is_here):
                if edited := next((old for old in unlisted if _is_same_check(old, condition, setting)), None):
                    unlisted.remove(edited)
                    described = {"condition": json.dumps(asdict(condition)), "setting": json.dumps(asdict(setting))}
                    self.update(edited.id, chat=settings.home_chat, **described)
                else:
                    self.add(settings.home_chat, condition, setting, due, {}, from_config=True)
        for trigger in unlisted:
            self.remove(trigger.id)
