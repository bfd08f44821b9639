"""Setting and changing goals. A sub-goal is a row with a parent."""

import re
import sqlite3
from typing import Any, Literal

from actors.common.runtime import clock
from actors.common.runtime.site import Site
from actors.common.runtime.task import Task
from actors.common.storage.sources import source_of
from actors.common.text.formatting import say
from actors.common.text.numbers import with_digits
from actors.common.text.wording import worded
from actors.common.toolkit.phrases import MY, SHOW, Arguments, phrase
from actors.common.toolkit.readers import own_words
from actors.common.toolkit.refusal import Missing, Refusal
from actors.common.toolkit.tool import tool
from actors.messages import (
    READS_PRIVATE,
    Changes,
    Effects,
    Plan,
    Reads,
    Reply,
    Source,
    Subject,
)
from actors.scheduler.goals.records import Goal, all_goals, overview
from actors.scheduler.times.sentences import MOST_WORDS
from actors.scheduler.times.when import end_of_day
from actors.scheduler.times.words import MONTHS, read

MOST_GOALS = 500
LONGEST_TITLE = 200
_USAGE = (
    "/goal <title> [by <date>] sets one. "
    "/goal 3 changes one, with 60%, +10, done, pause, resume, delete, add <sub-goal>, by <date> or rename <title>."
)
_STATES = {"complete": "done", "pause": "paused", "resume": "active"}
_VERBS = {
    "done": "complete",
    "finished": "complete",
    "completed": "complete",
    "finish": "complete",
    "remove": "delete",
    "unpause": "resume",
}
_VERB = r"done|completed?|finish(?:ed)?|pause|resume|unpause|delete|remove"

Action = Literal["show", "add", "progress", "complete", "pause", "resume", "delete", "rename", "deadline"]
_WORDINGS = {
    "show": "Show your goals",
    "add": "Add to your goals:\n{text:block}",
    "progress": "Record progress on a goal: {text}",
    "rename": "Rename a goal to {text}",
    "deadline": "Change a goal's deadline",
    **{verb: f"{verb.title()} a goal" for verb in ("complete", "pause", "resume", "delete")},
}


def _new(text: str) -> Arguments:
    """Further lines are sub-goals."""
    title, newline, steps = text.strip().partition("\n")
    leads = list(re.finditer(r"(?i),? (?:by|before|due|until|(?=in |within ))\s*", title))
    for lead in leads[-MOST_WORDS:]:
        deadline = title[lead.end() :].rstrip(".")
        if read(deadline) or (lead[0].strip(", ") and re.fullmatch(rf"(?i){MONTHS}|20\d\d", deadline)):
            return {"action": "add", "text": title[: lead.start()] + newline + steps, "deadline": deadline}
    return {"action": "add", **({"text": text} if text else {})}


def _from_words(text: str) -> Arguments:
    found = re.fullmatch(r"(?is)#?(\d+) (.+)", text)
    swapped = re.fullmatch(rf"(?i)({_VERB}) #?(\d+)", text)
    which, rest = (found[1], found[2].strip()) if found else (swapped[2], swapped[1]) if swapped else ("", "")
    verb, _, argument = rest.partition(" ")
    if re.fullmatch(rf"(?i){_VERB}", rest):
        return {"action": _VERBS.get(rest.lower(), rest.lower()), "which": which}
    if amount := re.fullmatch(r"(?i)(?:(?:progress|is|at|to) )*([+-]?\d+) ?(?:%|percent)?(?: done| complete)?", rest):
        return {"action": "progress", "which": which, "text": amount[1]}
    if part := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?(?:%|(?:/|of) ?([1-9]\d{0,5}))", rest):
        return {"action": "progress", "which": which, "text": str(int(100 * float(part[1]) / int(part[2] or 100)))}
    if text.isdecimal() or text.lower() in ("list", "show", "status", "help"):
        return {"action": "show"}
    if verb.lower() in ("add", "rename"):
        return {"action": verb.lower(), "which": which, "text": argument}
    return {"action": "deadline", "which": which, "deadline": argument} if verb.lower() == "by" else _new(text)


def _progress(args: Arguments) -> Arguments | None:
    percent = with_digits(args.pop("percent"))
    return {**args, "action": "progress", "text": percent} if percent.isdecimal() else None


def _find(site: Site, which: str) -> sqlite3.Row:
    rows = site.store.execute("SELECT * FROM goals")
    found = [
        row
        for row in rows
        if (str(row["id"]) == which if which.isdecimal() else which.casefold() in row["title"].casefold())
    ]
    if len(found) != 1:
        raise Refusal(
            f"{'Several goals match' if found else 'There is no goal'} “{which}”. /goals lists them with their numbers."
        )
    return found[0]


def _source(goals: list[Goal]) -> Source:
    return source_of(row for goal in goals for row in (goal.row, *goal.steps))


def _wording(action: Action = "add", text: str = "", deadline: str = "", **_: str) -> str:
    what = _WORDINGS[action] if text or "{text" not in _WORDINGS[action] else "Set or change a goal"
    return f"{what}\nBy {{deadline}}" if deadline else what


def _plan(site: Site, *, which: str = "", **_: str) -> Plan:
    return Plan((worded("The goal: {title}", title=_find(site, which)["title"]),)) if which else Plan()


def _check_it_is_new(site: Site, text: str) -> None:
    """ "/goal 2 5 km" is more likely about goal 2 than a new one."""
    found = re.fullmatch(r"#?(\d{1,9}) (\d.*)", text)
    if found and (rows := site.store.execute("SELECT title FROM goals WHERE id = ?", (found[1],))):
        question = f"How far along is “{rows[0]['title']}”? Give a percentage, such as 50%."
        raise Missing("choice", question, so_far=f"{found[1]} ")
    if found:
        raise Missing("text", f"There is no goal {found[1]}. What shall a new one be called?")


def _titles(text: str) -> list[str]:
    titles = [title for line in text.splitlines() if (title := re.sub(r"^[-•*]\s*", "", line.strip()))]
    if not titles:
        raise Missing("text", f"What is the goal?\n\n{_USAGE}")
    if max(map(len, titles)) > LONGEST_TITLE:
        raise Refusal(f"A goal's title can be at most {LONGEST_TITLE} characters.")
    return titles


def _add(task: Task, titles: list[str], deadline: float | None, parent: int | None) -> int:
    if task.store.execute("SELECT count(*) FROM goals")[0][0] + len(titles) > MOST_GOALS:
        raise Refusal(f"I keep at most {MOST_GOALS} goals and sub-goals. Delete some first.")
    sql = "INSERT INTO goals (chat, title, parent, deadline, created, touched, source)"
    sql += " VALUES (?1, ?2, ?3, ?4, ?5, ?5, ?6) RETURNING id"
    for title in titles:
        row = (task.call.chat, title, parent, None if parent else deadline, clock.now(), task.call.source)
        added = task.store.execute(sql, row)
        parent = parent or added[0]["id"]
    return parent or 0


def _changes(task: Task, row: sqlite3.Row, action: Action, text: str) -> dict[str, Any]:
    if action == "rename":
        return {"title": _titles(text)[0], "source": task.call.source}
    if action == "progress":
        if not (found := re.fullmatch(r"([+-]?)(\d{1,3}) ?%?", text.strip())) or int(found[2]) > 100:
            raise Refusal("Progress is a percentage, such as 60 or +10.")
        if task.store.execute("SELECT 1 FROM goals WHERE parent = ?", (row["id"],)):
            raise Refusal("That goal's progress is that of its sub-goals. Record it on one of them.")
        sign, amount = found[1], found[2]
        start = row["progress"] if sign else 0
        progress = min(max(start + int(sign + amount), 0), 100)
        return {"progress": progress, "state": "done" if progress == 100 else "active"}
    if row["parent"] and action != "complete":
        raise Refusal("That is a sub-goal. It can be given progress, completed, renamed or deleted.")
    return {"state": _STATES[action], **({"progress": 100} if row["parent"] else {})} if action in _STATES else {}


def _change(task: Task, row: sqlite3.Row, changes: dict[str, Any]) -> None:
    assignments = ", ".join(f"{column} = ?" for column in changes)
    task.store.execute(f"UPDATE goals SET {assignments} WHERE id = ?", (*changes.values(), row["id"]))


@tool(
    Effects(reads=Reads.PRIVATE, stores=("text",), changes=Changes.RECORDS),
    "Set a goal, or record progress on one",
    line="plans",
    command="goal <title> [by <date>]",
    action=_wording,
    prepare=_plan,
    from_slash=_from_words,
    hint="Add or change a goal. which: its number (for add, the parent of a sub-goal). text: title, or percentage",
    button=True,
    example="set a goal to run 10 km by 1 June",
    phrases=(
        phrase(
            r"(?:(?:set|add|create|make)(?: me)? (?:a )?(?:new )?|new )goal(?:(?: to| of|:) (?P<text>.+))?",
            lambda a: _new(a.get("text", "")),
            verbatim=True,
        ),
        phrase(r"add (?:a )?(?:sub-?goal|step) (?P<text>.+) to goal (?P<which>\d+)", action="add"),
        phrase(
            rf"(?P<verb>{_VERB}) {MY}(?:goal (?P<which>\d+)|(?P<which2>[\w ]+) goal)"
            r"|(?:mark )?goal (?P<which3>\d+) (?:is |as )?(?P<verb2>done|complete)",
            lambda a: {"action": _VERBS.get(a["verb"].lower(), a["verb"].lower()), "which": a["which"]},
        ),
        phrase(
            rf"(?:set |update )?{MY}(?:goal (?P<which>\d+)|(?P<which2>\w+) goal) "
            r"(?:is(?: at)?|to|at) (?P<percent>[\w -]+?) ?(?:%|percent)(?: done)?",
            _progress,
        ),
    ),
    reader=own_words("text", to_the_end=True),
)
def goal(
    task: Task, *, action: Action = "add", which: str = "", text: str = "", deadline: str = "", choice: str = ""
) -> Reply:
    if action == "show":
        return list_goals.function(task) or Reply()
    if choice:
        return goal.function(task, **_from_words(choice)) or Reply()
    if action == "add" and not which:
        _check_it_is_new(task, text)
    if action == "add" and not deadline:
        text, deadline = (found := _new(text)).get("text", ""), found.get("deadline", "")
    now, zone = clock.now(), clock.owners_zone(task.shared)
    ends = end_of_day(deadline, now, zone) if deadline and deadline.lower() != "none" else None
    row = _find(task, which) if which or action != "add" else None

    def apply() -> Reply:
        top = (row["parent"] or row["id"]) if row else None
        if action == "add" or row is None:
            top = _add(task, _titles(text), ends, top)
        elif action == "delete":
            task.store.execute("DELETE FROM goals WHERE ?1 IN (id, parent)", (row["id"],))
        else:
            _change(
                task,
                row,
                {**_changes(task, row, action, text), **({"deadline": ends} if deadline else {}), "touched": now},
            )
        task.store.execute("UPDATE goals SET touched = ? WHERE id = ?", (now, top))
        # A goal with sub-goals is done when they all are, and open again when one is added.
        if row and (row["parent"] or action == "add"):
            sql = (
                "UPDATE goals SET state = iif((SELECT min(progress) FROM goals "
                "WHERE parent = ?1) = 100, 'done', replace(state, 'done', 'active')) WHERE id = ?1"
            )
            task.store.execute(sql, (top,))
        changed = [goal for goal in all_goals(task.store) if goal.row["id"] == top]
        if not changed:
            return Reply((f"Deleted the goal: {row and row['title']}",), source=source_of([row] if row else []))
        # The owner is looking at it now, so this state needs no nudge.
        _change(task, changed[0].row, {"risk": changed[0].risk(now)[0]})
        body, buttons = overview(changed, now, zone)
        return Reply(("🎯 ", *body), buttons=buttons, source=_source(changed), subjects=(Subject("goal", str(top)),))

    def apply_undoably() -> Reply:
        before, reply = task.store.execute("SELECT * FROM goals"), apply()
        added = [each["id"] for each in task.store.execute("SELECT id FROM goals")]
        task.undo_log.add_rows("added a goal" if action == "add" else "changed a goal", "goals", before, added)
        return reply

    return task.store.transact(apply_undoably, keep=True)


@tool(
    READS_PRIVATE,
    "Your goals and their progress",
    line="plans",
    command="goals",
    from_slash=lambda rest: {"choice": rest} if rest else {},
    example="show my goals",
    phrases=(
        phrase(
            rf"{SHOW}(?:all )?{MY}goals"
            rf"|how (?:are {MY}goals(?: going| doing)?|am i doing on my goals)|what goals do i have"
        ),
    ),
)
def list_goals(task: Task, *, choice: str = "") -> Reply:
    if choice:
        raise Refusal(_USAGE)
    goals = all_goals(task.store)
    done = [goal for goal in goals if goal.row["state"] == "done"]
    body, buttons = overview(
        [goal for goal in goals if goal.row["state"] != "done"] + done[-3:], clock.now(), clock.owners_zone(task.shared)
    )
    return Reply(body, buttons=buttons, source=_source(goals)) if goals else say(f"You have no goals. {_USAGE}")
