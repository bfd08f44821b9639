"""Shopping lists, to-do lists and others."""

import re
import sqlite3
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from actors.common.runtime.site import Site
from actors.common.runtime.task import Task
from actors.common.storage.sources import source_of
from actors.common.text.formatting import bold, clip, code, in_rows, lines, one_line, paragraphs, say
from actors.common.text.quantities import count
from actors.common.text.wording import worded
from actors.common.toolkit.phrases import MY, SHOW, Arguments, phrase
from actors.common.toolkit.refusal import Missing, Refusal
from actors.common.toolkit.tool import BY_OWNER, tool
from actors.messages import READS_PRIVATE, Button, Changes, Effects, Plan, Reads, Reply, Step, Subject, Suggestion
from actors.tools import readers

MOST_ITEMS, LONGEST_ITEM = 5000, 500
MOST_BUTTONS, MOST_SHOWN = 40, 100
SHOPPING, TO_DO = "shopping", "to-do"
_CHANGES = Effects(reads=Reads.PRIVATE, changes=Changes.RECORDS)
_LIST = (
    rf"{MY}(?:(?!(?:the|my|reminders?|process|pip|container|contacts?|play)\b)(?P<name%d>to[ -]do|[^\W\d][\w-]*) list"
    r"|(?P<name%d>groceries|shopping|to[ -]?dos?)|list)"
)


def _name(said: str) -> str:
    name = re.sub(r"^(?:my|the) | ?\blist$", "", " ".join(said.lower().split()))
    if re.fullmatch(r"grocer(?:y|ies)|shop(?:p?ing)?", name):
        return SHOPPING
    return TO_DO if re.fullmatch(r"to[ -]?dos?|tasks?|chores?", name) else clip(name, 40)


def _names(site: Site) -> list[str]:
    return [row["list"] for row in site.store.execute("SELECT list FROM list_items GROUP BY list ORDER BY min(id)")]


def _items(site: Site, name: str) -> list[sqlite3.Row]:
    """With no name, those of every list."""
    return site.store.execute("SELECT * FROM list_items WHERE ?1 IN ('', list) ORDER BY id", (_name(name),))


def _shown(site: Site, name: str, heading: str = "") -> Reply:
    items = sorted(_items(site, name), key=lambda item: item["done"])[:MOST_SHOWN]
    if not items:
        return Reply(paragraphs(heading, f"The {name} list is empty."))
    items.sort(key=lambda item: item["id"])
    rows = {item["id"]: f"{'✅' if item['done'] else '▫️'} {item['text']}" for item in items}
    total = len(_items(site, name))
    buttons = [Button(clip(row, 30), "tick", str(number)) for number, row in rows.items()][:MOST_BUTTONS]
    clearing = [(Button("🧹 Clear the ticked", "tick", f"clear {item['id']}"),) for item in items if item["done"]][:1]
    more = f"… and {total - MOST_SHOWN:,} more." if total > MOST_SHOWN else None
    return Reply(
        paragraphs(heading, lines(bold(name.capitalize()), *rows.values(), more)),
        buttons=(*in_rows(buttons, 2), *clearing),
        source=source_of(items),
        subjects=tuple(Subject("item", f"#{item['id']}", one_line(item["text"], 40)) for item in items),
    )


@tool(
    READS_PRIVATE,
    "A shopping, to-do or other list, with buttons to tick",
    line="lists",
    command="list [name]",
    example="show my shopping list",
    phrases=(
        phrase(rf"(?:{SHOW}|what is (?:on|in) ){_LIST % (1, 2)}", lambda args: args or None),
        phrase(rf"{SHOW}my lists?"),
    ),
    reader=readers.show_list,
)
def show_list(task: Task, *, name: str = "") -> Reply:
    names = _names(task)
    if name or len(names) == 1:
        return _shown(task, _name(name) or names[0])
    if not names:
        return say("You have no lists. Try: ", code("add milk and eggs to the shopping list"))
    rows = [
        f"{each.capitalize()}: {count(sum(not item['done'] for item in _items(task, each)), 'item')}"
        for each in names[:20]
    ]
    suggestions = tuple(Suggestion(each.capitalize(), (Step("", {"name": each}),)) for each in names[:20])
    return Reply(lines(*rows), suggestions=suggestions, source=source_of(_items(task, "")))


def _split(items: str, name: str) -> list[str]:
    """A thing to do may hold "and" and commas itself."""
    if "\n" in items:
        pieces = items.split("\n")
    else:
        pieces = re.split(";" if name == TO_DO else r";|,(?!\d)(?: and | & )?| and | & ", items)
    return [text for piece in pieces if (text := re.sub(r"^[-•*] ", "", piece.strip()).strip('"“”'))]


def _list_meant(site: Site, name: str) -> str:
    names = _names(site)
    if _name(name) or len(names) == 1:
        return _name(name) or names[0]
    options = {each.capitalize(): {"name": each} for each in [*names[:6], SHOPPING, TO_DO]}
    raise Missing("name", "To which list?", options=options)


def _more_items(last: Mapping[str, Any], said: str) -> Arguments | None:
    found = re.fullmatch(r"(?i)(?:add (.+)|(.+) (?:too|as well))", said)
    return {**last, "items": found[1] or found[2]} if found else None


def _plan_adding(site: Site, *, items: str, name: str = "") -> Plan:
    return Plan((worded("The list: {name}", name=_list_meant(site, name)),))


@tool(
    Effects(reads=Reads.PRIVATE, stores=("items", "name"), changes=Changes.RECORDS),
    "Add to a shopping, to-do or other list",
    line="lists",
    action="Add {items} to a list",
    prepare=_plan_adding,
    example="add milk and eggs to the shopping list",
    asks={"items": "What shall I add?"},
    phrases=(
        phrase(rf"(?:add|put) (?P<items>.+?) (?:to|on|onto) {_LIST % (1, 2)}(?:,? please)?[.!?]?", verbatim=True),
    ),
    continues=_more_items,
    quoted_fills="items",
    reader=readers.list_items,
)
def add_to_list(task: Task, *, items: str, name: str = "") -> Reply:
    name = _list_meant(task, name)
    texts = _split(items, name)
    if not texts or max(map(len, texts)) > LONGEST_ITEM:
        raise Refusal(f"An item is 1 to {LONGEST_ITEM} characters.")

    def add() -> list[int]:
        if len(_items(task, "")) + len(texts) > MOST_ITEMS:
            raise Refusal(f"I keep at most {MOST_ITEMS:,} items. Clear some first.")
        known = {item["text"].casefold() for item in _items(task, name) if not item["done"]}
        fresh = {text.casefold(): text for text in texts if text.casefold() not in known}.values()
        sql = "INSERT INTO list_items (list, text, source) VALUES (?, ?, ?) RETURNING id"
        added = [task.store.execute(sql, (name, text, task.call.source))[0]["id"] for text in fresh]
        task.undo_log.add_rows(f"added to the {name} list", "list_items", added=added)
        return added

    added = [f"#{number}" for number in task.store.transact(add, keep=True)]
    reply = _shown(task, name, f"Added {count(len(added), 'item')}." if added else "That is on it already.")
    # "It" is the one thing that was added; "the second one" is the second that is shown.
    return replace(reply, subjects=(Subject("item", added[0]),)) if len(added) == 1 else reply


def _fitting(site: Site, items: str, name: str) -> list[sqlite3.Row]:
    rows, found = sorted(_items(site, name), key=lambda row: row["done"]), []

    def like(said: str) -> list[sqlite3.Row]:
        wanted = re.sub(r"^(?:the|some|my) ", "", said.casefold())
        exact = [row for row in rows if wanted in (f"#{row['id']}", row["text"].casefold())]
        return exact[:1] or [
            row for row in rows if re.search(rf"\b{re.escape(wanted.removesuffix('s'))}", row["text"].casefold())
        ]

    for said in [items] if like(items) else _split(items, SHOPPING):
        fitting = like(said)
        if not fitting:
            raise Refusal(f"“{clip(said, 100)}” is on none of your lists. /list shows them.")
        if len(fitting) > 1:
            options = {clip(row["text"], 40): {"items": f"#{row['id']}"} for row in fitting[:6]}
            raise Missing("items", f"Which one is “{clip(said, 100)}”?", options=options if said == items else None)
        found += fitting
    if not found:
        raise Missing("items", "Which item?")
    return found


def _change(site: Site, rows: list[sqlite3.Row], sql: str, label: str) -> None:
    def write() -> None:
        for row in rows:
            site.store.execute(f"{sql} WHERE id = ?", (row["id"],))
        site.undo_log.add_rows(label, "list_items", rows)

    site.store.transact(write, keep=True)


def _plan_ticking(site: Site, *, items: str, name: str = "", remove: bool = False) -> Plan:
    return Plan(tuple(worded("• {text}", text=row["text"]) for row in _fitting(site, items, name)))


@tool(
    _CHANGES,
    "Tick an item off a list, or remove it",
    line="lists",
    action=lambda remove=False, **_: "Take this off its list:" if remove else "Tick this off:",
    prepare=_plan_ticking,
    example="tick off milk",
    asks={"items": "Which item?"},
    phrases=(
        phrase(rf"(?:tick|cross|check) off (?P<items>.+?)(?: (?:on|from) {_LIST % (1, 2)})?"),
        phrase(rf"(?:tick|cross) (?P<items>.+?) off(?: (?:of )?{_LIST % (1, 2)})?"),
        phrase(rf"(?:remove|delete|take) (?P<items>.+?) (?:from|off) (?:of )?{_LIST % (1, 2)}", remove=True),
        phrase(r"(?:remove|delete) (?P<items>#\d+)", remove=True),
    ),
    reader=readers.list_items,
)
def tick_off(task: Task, *, items: str, name: str = "", remove: bool = False) -> Reply:
    rows = _fitting(task, items, name)
    done = f"{'removed' if remove else 'ticked off'} {one_line(', '.join(row['text'] for row in rows), 100)}"
    _change(task, rows, "DELETE FROM list_items" if remove else "UPDATE list_items SET done = 1", done)
    return _shown(task, rows[0]["list"], f"{done[0].upper()}{done[1:]}.")


@tool(
    _CHANGES,
    "Empty a list",
    line="lists",
    action="Empty the list {name}",
    example="clear the shopping list",
    asks={"name": "Which list?"},
    phrases=(phrase(rf"(?:clear|empty|delete) {_LIST % (1, 2)}"),),
)
def clear_list(task: Task, *, name: str) -> Reply:
    rows = _items(task, name) if _name(name) else []
    if not rows:
        raise Refusal("There is nothing on such a list. /list shows them.")
    _change(task, rows, "DELETE FROM list_items", f"emptied the {_name(name)} list")
    return say(f"Removed {count(len(rows), 'item')}. /undo brings them back.")


@tool(_CHANGES, "A button of a list", line="lists", origins=BY_OWNER, button=True, audited=False)
def tick(task: Task, *, choice: str) -> Reply:
    rows = task.store.execute("SELECT * FROM list_items WHERE id = ?", (choice.removeprefix("clear "),))
    if not rows:
        raise Refusal("That is no longer on the list. /list shows it as it is now.")
    name = rows[0]["list"]
    if choice.startswith("clear "):
        ticked = [item for item in _items(task, name) if item["done"]]
        _change(task, ticked, "DELETE FROM list_items", f"cleared the ticked from the {name} list")
    else:
        _change(task, rows, "UPDATE list_items SET done = NOT done", f"ticked {one_line(rows[0]['text'], 60)}")
    return replace(_shown(task, name), replaces_pressed=True)
