import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors.router.rules import Rules
from friday.tree import catalogue

RULES = Rules(catalogue())
LINES = [line.split("\t") for line in Path(__file__).with_name("phrasings.tsv").read_text().splitlines()[1:]]
UNDERSTOOD = [line[0] for line in LINES if line[1] not in ("-", "cancel")]


def test_labelled_lines_reach_their_tool_with_their_arguments():
    def decided(text):
        found = RULES.match(text)
        return [found.tool.name, found.args] if found else ["-"]

    expected = {text: [tool, *map(json.loads, args)] for text, tool, *args in LINES}
    assert {text: decided(text) for text in expected if decided(text) != expected[text]} == {}


@pytest.mark.parametrize("tool", [tool for tool in catalogue() if tool.example], ids=lambda tool: tool.name)
def test_each_example_reaches_its_own_tool(tool):
    assert RULES.match(tool.example).tool.name == tool.name


@given(st.sampled_from(["don't ", "do not ", "please never ", "how do I ", "why did you ", "he said "]))
def test_a_negation_or_a_question_about_it_fires_nothing(prefix):
    assert [text for text in UNDERSTOOD if RULES.match(prefix + text)] == []


def test_a_second_request_fires_nothing():
    assert [text for text in UNDERSTOOD if RULES.match(f"{text.rstrip('?.')} and then take a screenshot")] == []


@given(st.lists(st.sampled_from([word for text in UNDERSTOOD for word in text.split()]), max_size=12).map(" ".join))
def test_whatever_fires_has_only_arguments_that_its_tool_takes(text):
    found = RULES.match(text)
    assert not found or found.args.keys() <= found.tool.parameters.keys()


def test_route_is_a_dry_run(local):
    lines = "calculate 2+2\r\n\n/weather Rome\n!touch x\nsing\ndf -h\nuptime and then what time is it\n"
    assert [json.loads(line) for line in local.cli("route", input=lines).stdout.splitlines()] == [
        {"tool": "calculate", "args": {"expression": "2+2"}, "choices": []},
        {"tool": None, "args": {}, "choices": []},
        {"tool": "weather", "args": {"city": "Rome"}, "choices": []},
        {"tool": "shell", "args": {"command": "touch x"}, "choices": []},
        {"tool": None, "args": {}, "choices": []},
        {"tool": None, "args": {}, "choices": ["shell"]},
        {"tool": "uptime", "args": {}, "choices": [], "then": [{"tool": "datetime", "args": {}}]},
    ]
    assert list(local.home.iterdir()) == []


def test_with_no_model_a_question_about_a_topic_gets_no_button(friday, telegram):
    reply = telegram.ask("how do I take a screenshot on a Mac?", "did not understand")
    assert "friday init" in reply.text and not reply.buttons


def test_a_missing_argument_gets_a_question(friday, telegram):
    telegram.ask("make a note", "What shall the note say?")
    telegram.ask("Buy milk.", "Saved as note 1")
    telegram.ask("/note", "What shall the note say?")
    telegram.ask("cancel", "Never mind")
    telegram.ask("Buy eggs.", "did not understand")


def test_cancel_ends_a_question_about_a_missing_argument(friday, telegram):
    telegram.ask("read a file", "Which file?")
    telegram.ask("/cancel", "Cancelled")
    telegram.ask("/cancel", "Nothing is running")
