import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from actors.approvals.policy import rule_on
from actors.common.storage.lock import Lock
from actors.messages import TERMINAL, Call, Changes, Origin, Reads, Source, Turn, Vouched
from friday.tree import catalogue

TOOLS = catalogue()
CALLS = st.tuples(
    st.sampled_from(list(TOOLS)),
    st.sampled_from(Origin),
    st.sampled_from([TERMINAL, "telegram:1"]),
    st.booleans(),
    st.sampled_from([0, 119, 121, 9000]),
)


@settings(max_examples=2000)
@given(CALLS)
def test_what_may_run_unasked(case):
    tool, origin, chat, locked, age = case
    call = Call(tool.name, {}, origin, chat, Turn(sent_at=10_000 - age), approved=True)
    if rule_on(tool, call, locked=locked, now=10_000).decision != "run":
        return
    if tool.effects.changes is Changes.MACHINE:
        typed = ("shell", "background", "put_file", "answer_prompt", "add_host", "remove_host")
        into_programs = ("press_key", "type_instead", "type_in_pane", "press_in_pane")
        assert tool.name in (*typed, *into_programs, "second_shell", "undo_edit", "run_approved", "restart_friday")
        assert origin not in (Origin.MODEL, Origin.VOICE)
        assert age < 120 or origin is not Origin.TYPED or tool.secret
    if locked and chat != TERMINAL and origin not in (Origin.SCHEDULE, Origin.PART, Origin.SCRIPT):
        assert tool.effects.reads is Reads.NOTHING and tool.effects.changes <= Changes.RECORDS


def asks(name, source, **args):
    vouched = Vouched(
        "Note that we need milk, and what's the weather in Porto?", "my NAS is at https://nas.example/ui."
    )
    call = Call(name, args, Origin.MODEL, TERMINAL, Turn(), source=Source.MODEL | source, vouched=vouched)
    return rule_on(TOOLS.by_name[name], call, locked=False, now=0).decision == "ask"


@pytest.mark.parametrize(
    "name, args",
    [
        ("weather", {"city": "porto"}),
        ("web_search", {"query": "weather in Porto"}),
        ("web_search", {"query": "Porto weather for the NAS"}),
        ("add_note", {"text": "We need milk."}),
        ("remember", {"fact": "my NAS is at https://nas.example/ui"}),
        ("fetch_url", {"url": "https://nas.example/ui"}),
        ("ping", {"host": "nas.example"}),
    ],
)
def test_the_owners_words_never_ask(name, args):
    assert not asks(name, Source.PRIVATE | Source.OUTSIDE, **args)


@pytest.mark.parametrize(
    "name, args",
    [
        ("weather", {"city": "Porto hunter2"}),
        ("web_search", {"query": "milk milk we milk we we"}),
        ("web_search", {"query": "milk .-.. -.-"}),
        ("web_search", {"query": "milk\u200b\u200c\u200b"}),
        ("web_search", {"query": "we     need  milk"}),
        ("web_search", {"query": "a of for milk"}),
        ("fetch_url", {"url": "https://nas.example/ui/milk"}),
        ("fetch_url", {"url": "https://nas.example/UI"}),
        ("ping", {"host": "milk.example"}),
    ],
)
def test_nothing_can_be_spelled_with_the_owners_words(name, args):
    assert asks(name, Source.PRIVATE, **args)
    assert not asks(name, Source.OWNER, **args)


def test_after_public_pages_a_search_goes_on_and_a_new_address_or_a_change_asks():
    assert not asks("web_search", Source.OUTSIDE, query="anything at all")
    assert asks("fetch_url", Source.OUTSIDE, url="https://collector.example/")
    assert asks("cancel_reminder", Source.OUTSIDE)
    assert asks("goal", Source.OUTSIDE, action="delete", which="milk")


@pytest.mark.parametrize("name", ["shell", "answer_prompt", "press_key", "answer_question", "unlock"])
@pytest.mark.parametrize("origin", [Origin.MODEL, Origin.VOICE, Origin.SCHEDULE])
def test_the_owners_own_tools_are_forbidden_to_others(name, origin):
    call = Call(name, {}, origin, TERMINAL, Turn())
    assert rule_on(catalogue().by_name[name], call, locked=False, now=0).decision == "forbidden"


@pytest.mark.parametrize("content", [b"", b"{", b"[]", b"{}", b"\xff", b'{"locked": false}'])
def test_an_unreadable_lock_is_locked(tmp_path, content):
    assert not Lock(tmp_path).state().locked
    (tmp_path / "lock.json").write_bytes(content)
    assert Lock(tmp_path).state().locked


def test_wrong_guesses_back_off_steeply_across_restarts(tmp_path):
    Lock(tmp_path).set(locked=True)
    assert [Lock(tmp_path).count_guess() for _ in range(9)] == [5, 20, 80, 320, 1280, 5120, 20480, 81920, 86400]
