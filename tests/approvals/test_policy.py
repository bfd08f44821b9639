import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors.approvals.policy import rule_on
from actors.common.lock import Lock
from actors.common.tool import Risk
from actors.messages import TERMINAL, Call, Origin, Turn
from friday.tree import catalogue

CALLS = st.tuples(
    st.sampled_from([tool for tool in catalogue() if not tool.doubt]),
    st.sampled_from(Origin),
    st.sampled_from([TERMINAL, "telegram:1"]),
    st.booleans(),
    st.sampled_from([0, 119, 121, 9000]),
)


@given(CALLS)
def test_what_may_run_unasked(case):
    tool, origin, chat, locked, age = case
    call = Call(tool.name, {}, origin, chat, Turn(sent_at=10_000 - age), approved=True)
    if rule_on(tool, call, locked=locked, now=10_000).decision == "run":
        assert tool.risk is not Risk.DANGEROUS or (tool.name, origin, age < 120) == ("shell", Origin.TYPED, True)
        assert tool.risk is Risk.HARMLESS or not locked or chat == TERMINAL or origin is Origin.SCHEDULE


@pytest.mark.parametrize("name", ["shell", "answer_prompt", "press_key", "decide", "unlock"])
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
