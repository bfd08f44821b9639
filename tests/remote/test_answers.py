import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors.common.runtime.prompts import is_approved
from actors.common.text.answers import Hint, fallback, read_answer
from actors.common.text.formatting import plain
from actors.common.text.prompt_texts import formatted
from actors.messages import Outcome, Prompt, Query, approval

ONE = Query("?", ("postgres", "SQLite", "rock and roll"))
MANY = Query("?", ONE.options, multi=True)
NUMBERS = Query("?", ("2", "4", "80"))


@pytest.mark.parametrize(
    ("queries", "typed", "expected"),
    [
        ([ONE], " 2. ", [("SQLite",)]),
        ([ONE], "2\ufe0f\u20e3", [("SQLite",)]),
        ([ONE], "Sqlite!", [("SQLite",)]),
        ([ONE], "rock and roll", [("rock and roll",)]),
        ([ONE], "2 is wrong", ["2 is wrong"]),
        ([ONE], "neither; use 9, or files", ["neither; use 9, or files"]),
        ([MANY], "1, 3", [("postgres", "rock and roll")]),
        ([MANY], "2 and 1 2", [("SQLite", "postgres")]),
        ([MANY], "sqlite, 1", [("SQLite", "postgres")]),
        ([MANY], "1-2", [("postgres", "SQLite")]),
        ([ONE, ONE], "1. 2\nQ2: bob", [("SQLite",), "bob"]),
        ([Query("Port?")], "8080", ["8080"]),
        ([NUMBERS], "80", [("80",)]),
        ([NUMBERS], "#2", [("4",)]),
        ([NUMBERS], '"2"', [("2",)]),
        ([ONE, ONE, ONE], "1;;3", [("postgres",), "", ("rock and roll",)]),
        ([ONE, ONE], "1;2;", [("postgres",), ("SQLite",)]),
        ([ONE, ONE], "1\r\n\r\na; b", [("postgres",), "a; b"]),
    ],
)
def test_answers(queries, typed, expected):
    assert [choice.picked or choice.text for choice in read_answer(Prompt(tuple(queries)), typed)] == expected


@pytest.mark.parametrize(
    ("queries", "typed"),
    [
        ([ONE], "4"),
        ([ONE], "0"),
        ([ONE], "1,2"),
        ([MANY], "1,4"),
        ([NUMBERS], "2"),
        ([ONE, ONE], "1"),
        ([ONE, ONE], ";"),
        ([ONE, ONE], "1;2;3"),
    ],
)
def test_hints(queries, typed):
    with pytest.raises(Hint):
        read_answer(Prompt(tuple(queries)), typed)


@given(st.lists(st.sampled_from([ONE, MANY, NUMBERS, Query("?")]), min_size=1, max_size=3), st.text("0123 ,;#\nand²x"))
def test_any_text_is_a_hint_or_one_choice_for_each_question(queries, typed):
    with contextlib.suppress(Hint):
        for query, choice in zip(queries, read_answer(Prompt(tuple(queries)), typed), strict=True):
            assert set(choice.picked) <= set(query.options) and (query.multi or len(choice.picked) < 2)


@given(st.text(min_size=1).filter(lambda text: any(map(str.isalnum, text))))
def test_yes_with_anything_more_approves_nothing(more):
    with contextlib.suppress(Hint):
        assert not is_approved(Outcome("answered", read_answer(approval("?", 1), f"yes {more}")))


@given(st.text("ab *_\\&;amp~[]()<>|-+1.", min_size=1).filter(lambda text: "**" not in text))
def test_an_approval_in_markdown_keeps_every_sign_of_a_command(command):
    assert plain(tuple(formatted(f"**Run** x{command}x"))) == f"Run x{command}x"


def test_a_default_among_numbers_is_a_value():
    assert fallback(Query("?", NUMBERS.options, default="3")).said == "3"
