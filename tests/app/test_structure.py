"""The rules of docs/architecture.md that the import contracts cannot state."""

import collections.abc
import dataclasses
import json
import re
import typing

import pytest

from actors import messages
from actors.common.storage.schema import MIGRATIONS
from actors.common.storage.serialising import from_json, to_json
from actors.common.toolkit.catalogue import Registry
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import tool
from actors.messages import (
    NO_EFFECTS,
    Call,
    Cancel,
    Origin,
    Plan,
    Reply,
    Reset,
    Result,
    Source,
    Span,
    Speak,
    Turn,
    Upload,
    markdown,
)
from tests.support.process import ROOT

SOURCE = [path for package in ("friday", "actors", "supervisors") for path in (ROOT / package).rglob("*.py")]
MESSAGES = [kind for kind in vars(messages).values() if isinstance(kind, type) and dataclasses.is_dataclass(kind)]


def test_each_table_is_named_by_its_owner_alone():
    rows = re.findall(r"(?m)^\| (`.+`) \| `(actors/\S+)` \|", (ROOT / "docs/architecture.md").read_text())
    owners = {table: owner for tables, owner in rows for table in re.findall(r"\w+", tables)}
    tables = re.findall(r"CREATE TABLE (\w+)", "".join(MIGRATIONS))
    users = {table: set() for table in tables}
    for path in SOURCE:
        for table in re.findall(r"\b(?:FROM|INTO|UPDATE|JOIN) (\w+)", path.read_text()):
            # Each document has a database of its own, which index.py makes.
            if table in users and path.name not in ("schema.py", "index.py"):
                users[table].add(str(path.relative_to(ROOT)))
    assert all(users.values())
    strays = {table: [user for user in users[table] if not user.startswith(owners[table])] for table in tables}
    assert {table: found for table, found in strays.items() if found} == {}


def kinds_in(annotation):
    yield typing.get_origin(annotation) or annotation
    if typing.get_origin(annotation) not in (typing.Literal, collections.abc.Mapping):
        for inner in typing.get_args(annotation):
            yield from kinds_in(inner)


@pytest.mark.parametrize("message", MESSAGES, ids=lambda kind: kind.__name__)
def test_a_message_is_frozen_and_typed_all_the_way_down(message):
    with pytest.raises(dataclasses.FrozenInstanceError):
        object.__new__(message).chat = "other"
    kinds = {kind for annotation in typing.get_type_hints(message).values() for kind in kinds_in(annotation)}
    assert not kinds & {list, dict, set, bytearray, object, typing.Any, collections.abc.Callable}


def test_a_calls_arguments_cannot_change_and_survive_json():
    given = {"options": ["a", "b"], "ratio": 0.5, "name": "caf\udce9"}
    call = Call("x", given, Origin.MODEL, "terminal", Turn(), source=Source.MODEL | Source.PRIVATE)
    given["options"].append("c")
    with pytest.raises(TypeError):
        call.args["ratio"] = 1
    assert call.args["options"] == ("a", "b")
    call = dataclasses.replace(call, args={"options": ["a"]}, uploads=(Upload("ref", "a.txt", 3),))
    result = Result(call, Reply(("text", markdown("*b*"))))
    assert from_json(to_json(result), Result) == result
    assert json.loads(to_json(result))["call"]["args"] == {"options": ["a"]}


def test_records_are_equal_by_value_and_show_no_private_field():
    assert len({Span("a"), Span("a"), Span("b")}) == 2
    assert Plan(folder="/a", remark="one") == Plan(folder="/a", remark="other") != Plan(folder="/b")
    assert Cancel("a") != Reset("a")
    assert repr(Speak("terminal", "my password")) == "Speak(chat='terminal')"


@pytest.mark.parametrize("given, named", [((), {}), (("a", "b"), {}), (("a",), {"other": 1})])
def test_a_record_takes_exactly_its_fields(given, named):
    with pytest.raises(TypeError):
        Cancel(*given, **named)


@tool(NO_EFFECTS, "Scale something", command="scale <by>")
def scale(task, *, by: float, times: int = 1, tags: tuple[str, ...] = ()):
    return Reply((str(by * times),))


@pytest.mark.parametrize("given, taken", [(0.5, 0.5), (2, 2.0), ("1.25", 1.25), (" 50% ", 50.0)])
def test_a_tool_may_take_a_float(given, taken):
    assert scale.checked({"by": given}, "/") == {"by": taken}
    assert scale.parameters["by"].schema() == {"type": "number"}


@pytest.mark.parametrize("args", [{"by": "much"}, {"by": True}, {"by": 1, "times": 1.5}, {"by": 1, "tags": 7}, {}])
def test_a_wrong_argument_is_refused(args):
    with pytest.raises(Refusal, match=r"must be|needs by"):
        scale.checked(args, "/")


def test_tools_come_and_go_and_a_clash_changes_nothing():
    registry, changes = Registry(()), []
    registry.on_change = lambda: changes.append(sorted(registry.current.by_command))
    before = registry.current
    registry.publish("one", [scale])
    with pytest.raises(ValueError, match="twice"):
        registry.publish("other", [scale])
    registry.publish("one", [])
    assert changes == [["scale"], []]
    assert list(before) == []
