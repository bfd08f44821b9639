"""A keeper's log of one shell."""

import json
from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from supervisors.keeper import log


def read(kept, after, limit):
    events = []
    while after < kept.last:
        lines, after = kept.after(after, limit)
        events += map(json.loads, lines.splitlines())
    return events


@given(st.lists(st.text(max_size=300), max_size=30), st.integers(0, 2000), st.data())
def test_reading_gives_each_event_after_a_number_once_and_in_order(texts, limit, data):
    kept, numbers = log.Log("s"), [0]
    for text in texts:
        kept.add("output", text=text)
        numbers.append(kept.last)
    forgotten = data.draw(st.integers(0, len(texts)))
    kept.forget(numbers[forgotten])
    seen = data.draw(st.integers(forgotten, len(texts)))
    assert [event["text"] for event in read(kept, numbers[seen], limit)] == texts[seen:]


@given(st.lists(st.sampled_from(["output", "output", "output", "typed"]), min_size=1, max_size=200))
def test_a_full_log_keeps_its_start_its_end_and_all_that_is_not_output(kinds):
    kept = log.Log("s")
    with mock.patch.multiple(log, MOST_KEPT=10_000, _DROPPED_AT_ONCE=1000):
        for at, kind in enumerate(kinds):
            kept.add(kind, text="x" * 300 if kind == "output" else "", at=at)
    places = [event["at"] for event in read(kept, 0, 1000)]
    assert places == sorted(set(places))
    assert {*range(len(kinds))[:9], len(kinds) - 1, *(at for at, kind in enumerate(kinds) if kind == "typed")} <= {
        *places
    }
    assert sum(kinds[at] == "output" for at in places) <= 21
