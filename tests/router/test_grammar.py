import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors.messages import Entity, Incoming, Origin, Turn
from actors.router.grammar import parse, verdict
from actors.router.typography import Repair, repair, repair_command


def incoming(text, **details):
    return Incoming("telegram:1", Turn(), text, **details)


@pytest.mark.parametrize(
    "text, kind, rest",
    [
        ("/Help", "slash", ""),
        ("  /run  ls -l", "slash", "ls -l"),
        ("/run\nls", "slash", "ls"),
        ("/tmp/x is full", "plain", "/tmp/x is full"),
        ("!ls", "bang", "ls"),
        ("> two  spaces ", "answer", "two  spaces "),
        (">  indented", "answer", " indented"),
        (">y", "answer", "y"),
        ("hi /help !ls", "plain", "hi /help !ls"),
    ],
)
def test_prefixes(text, kind, rest):
    parsed = parse(incoming(text))
    assert (parsed.kind, text[parsed.start :]) == (kind, rest)


def test_a_quote_is_an_answer():
    assert parse(incoming("y", entities=(Entity("blockquote", 0, 1),))).kind == "answer"


@given(st.sampled_from(["", "!", "/", ">", "yes"]), st.text(max_size=10))
def test_forwards_and_transcripts_are_only_ever_plain(prefix, rest):
    for message in (incoming(prefix + rest, forwarded=True), incoming(prefix + rest, origin=Origin.VOICE)):
        assert (parse(message).kind, verdict(message)) == ("plain", None)


@pytest.mark.parametrize(
    "text, expected",
    [
        *[(text, "approve") for text in ("yes", "YES!", " Do it. ", "Approve", "yes, please")],
        *[(text, "deny") for text in ("No.", "deny", "Don’t do it")],
        *[(text, "cancel") for text in ("STOP!!", "cancel")],
        *[(text, None) for text in ("yes, but wait", "yes?", "yesterday", "not yes", "!yes", "> yes", "yes no")],
    ],
)
def test_only_a_whole_message_is_a_verdict(text, expected):
    assert verdict(incoming(text)) == expected


@pytest.mark.parametrize(
    "arrived, entities, typed",
    [
        ("ls —all", [], "ls --all"),
        ("git checkout — a.py", [], "git checkout -- a.py"),
        ("echo “a b” ‘c’", [], "echo \"a b\" 'c'"),
        ("echo “it’s”", [], 'echo "it\'s"'),
        ('echo "it’s “so”"', [], 'echo "it’s “so”"'),
        ("echo a » f", [], "echo a >> f"),
        ("git diff a…b\u00a0c", [], "git diff a...b c"),
        ("cat init.py", [Entity("italic", 4, 8)], "cat __init__.py"),
        ("a  b  c", [Entity("spoiler", 2, 5)], "a || b || c"),
        ("echo “—”", [Entity("pre", 0, 8)], "echo “—”"),
        ("```sh\necho “—”\n```", [], "echo “—”"),
    ],
)
def test_sure_repairs(arrived, entities, typed):
    assert repair(arrived, entities) == Repair(typed)


@pytest.mark.parametrize(
    "arrived, entities, guess",
    [
        ("echo 'a — b'", [], "echo 'a -- b'"),
        ("ls –la", [], "ls -la"),
        ("ls –help", [], "ls --help"),
        ("rm Ann’s Bo’s", [], "rm Ann's Bo's"),
        ("echo «hi»", [], "echo <<hi>>"),
        ("echo date", [Entity("code", 5, 9)], "echo `date`"),
        ("Ls -l", [], "ls -l"),
    ],
)
def test_guesses_say_so(arrived, entities, guess):
    repaired = repair_command(arrived, entities, 0)
    assert repaired.text == guess and repaired.guess


@given(st.text(st.characters(min_codepoint=32, max_codepoint=126, exclude_characters="`")))
def test_what_no_phone_touched_is_untouched(text):
    assert repair(text, []) == Repair(text.strip())
