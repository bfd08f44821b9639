import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors.common.text.formatting import units
from actors.common.text.redaction import Redactor
from actors.shell import transcript
from actors.shell.capture import Capture
from actors.shell.views import tail


def captured(*chunks, secrets=()):
    capture = Capture(Redactor(secrets))
    for chunk in chunks:
        capture.feed(chunk)
    return capture


@pytest.mark.parametrize(
    "output, text",
    [
        ("\x1b[1;31mred\x1b[0m\x1b(B\r\n", "red\n"),
        (" 1%\r50%\r100%\r\ndone", "100%\ndone"),
        ("long line\r\x1b[Kshort", "short"),
        ("a 1\r\nb 1\r\n\x1b[2A\x1b[2Ka 2\r\n\x1b[2Kb 2\r\n", "a 2\nb 2\n"),
        ("|\x08/\x08-", "-"),
        ("\x1b]0;title\x07\x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\", "link"),
        ("one\x1b7\x1b[24;0fProgress: 5%\x1b8 two", "one two"),
        ("dos\r\r\nfile\r\r\n", "dos\nfile\n"),
        ("a\x1b[?1049hscreen\x1b[?1049lb", "ab"),
    ],
)
def test_cleaning_is_the_same_however_the_output_is_chunked(output, text):
    assert captured(output).finish().text == captured(*output).finish().text == text


@given(st.lists(st.text("ab\n é", max_size=200), max_size=20))
def test_plain_text_is_kept_exactly(chunks):
    capture = captured(*chunks)
    assert "".join(chunks).endswith(capture.glimpse())
    assert capture.finish().text == "".join(chunks)


@given(st.lists(st.sampled_from([*"\x1b[;?019AHJKGhlm\r\n\x08x", "\x1b[", "\x1b[?1049h"])).map("".join))
def test_no_escape_survives(output):
    assert "\x1b" not in captured(output).finish().text


def test_past_the_cap_the_start_and_the_end_are_kept(monkeypatch):
    monkeypatch.setattr(transcript, "MOST_CHARACTERS", 2000)
    output = captured(*(f"{number}\n" for number in range(5000))).finish()
    assert output.text.startswith("0\n1\n") and output.text.endswith("4998\n4999\n")
    assert f"{output.dropped:,} characters left out" in output.text
    assert len(output.text) < 2400


def test_a_secret_is_masked_across_chunks_and_screen_rows():
    assert captured("a hun", "ter2 b", secrets=["hunter2"]).finish().text == "a •••• b"
    screen = captured("\x1b[?1049h" + "x" * 77 + "hun\x1b[2;1Hter2", secrets=["hunter2"])
    assert screen.glimpse() == "x" * 77 + "•••\n••••▮"


@given(st.text("a\t\n😀", max_size=300))
def test_a_tail_fits(text):
    assert units(tail(text, 50)) <= 52
