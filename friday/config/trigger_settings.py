"""Reading the `triggers` list of config.yaml."""

import time
from dataclasses import fields
from datetime import UTC
from typing import Any

import yaml

from actors.common.settings import TriggerSetting
from actors.common.toolkit.refusal import Refusal
from actors.scheduler.triggers.condition import WATCHED_KINDS
from actors.scheduler.triggers.records import MOST_TRIGGERS, understood, watcher_for
from friday.config.nodes import TRUTHS, BadSetting, text_of

_KEYS = [field.name for field in fields(TriggerSetting)]


def _trigger(node: yaml.Node) -> TriggerSetting:
    if not isinstance(node, yaml.MappingNode):
        raise BadSetting(node, "a trigger needs `when:`, and may have `message:`, `command:` or `prompt:`.")
    given: dict[str, Any] = {}
    for key, value in node.value:
        name = str(key.value).lower().replace("-", "_")
        if name not in _KEYS or name in given or not isinstance(value, yaml.ScalarNode):
            raise BadSetting(key, f"a trigger takes plain values, once each, for: {', '.join(_KEYS)}.")
        if name == "when" and value.tag.startswith("!"):
            raise BadSetting(value, "YAML reads a leading ! as a tag. Put the whole condition in quotes.")
        given[name] = TRUTHS.get(text_of(value).lower()) if name == "notify_remote" else text_of(value)
        if given[name] is None:
            raise BadSetting(key, "notify_remote must be true or false.")
    if not given.get("when") or (given.get("command") and given.get("prompt")):
        raise BadSetting(node, "a trigger needs `when:`, and takes a command or a prompt, not both.")
    try:
        for condition, due in understood(given["when"], time.time(), UTC, "/", is_here=True):
            if due and not condition.subject:
                raise Refusal("A time here must repeat, like “every day at 07:00”.")
            if condition.kind == "named":
                raise Refusal(f"Say what {condition.subject} is: a host, a container or a unit.")
            if condition.kind in WATCHED_KINDS:
                watcher_for(condition, {})
    except Refusal as refusal:
        raise BadSetting(node, str(refusal)) from None
    return TriggerSetting(**given)


def read_triggers(node: yaml.Node) -> tuple[TriggerSetting, ...]:
    if not isinstance(node, yaml.SequenceNode) or len(node.value) > MOST_TRIGGERS:
        raise BadSetting(node, f"triggers must be a list of at most {MOST_TRIGGERS}, each beginning with a dash.")
    return tuple(map(_trigger, node.value))
