import contextlib
import itertools
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors.common.toolkit.refusal import Missing, Refusal
from actors.scheduler.times.repeats import coming, next_after
from actors.scheduler.times.sentences import what_and_when
from actors.scheduler.times.when import resolve
from actors.scheduler.triggers.damping import Cooldown

ZONE = ZoneInfo("Europe/Berlin")


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=ZONE).timestamp()


def shown(timestamp):
    return f"{datetime.fromtimestamp(timestamp, ZONE):%m-%d %H:%M}"


MONDAY = at("2027-01-04 14:00")


@pytest.mark.parametrize(
    ("text", "expected"),
    {
        "in 30 minutes": "01-04 14:30", "in half an hour": "01-04 14:30", "in an hour and a half": "01-04 15:30",
        "in 1h30": "01-04 15:30", "90m": "01-04 15:30", "in two hours and ten minutes": "01-04 16:10",
        "in 3 days": "01-07 14:00", "in 2 days at 9": "01-06 09:00", "in a month": "02-04 14:00",
        "tomorrow at 9": "01-05 09:00", "tomorrow 9": "01-05 09:00", "9 tomorrow": "01-05 09:00", (
"on Friday 17:30"
): "01-08 17:30",
        "at 5": (
"01-04 17:00"
), "at 9 a.m.": "01-05 09:00", "615am": "01-05 06:15", "at 05:30": "01-05 05:30", "at 17.30": "01-04 17:30",
        "tonight at 8": "01-04 20:00", "tonight at 1": "01-05 01:00", "at midnight": "01-05 00:00", (
"tomorrow at noon"
): "01-05 12:00",
        "at 12am": "01-05 00:00", "quarter to six pm": "01-04 17:45", "half past seven tomorrow evening": "01-05 19:30",
        "seven fifteen tomorrow": "01-05 07:15", "Monday at 9": "01-11 09:00", "next Monday at 9": "01-11 09:00",
        "March 5th at 3pm": "03-05 15:00", (
"on the twenty-first of March at 8am"
): "03-21 08:00", "25/12 at 10": "12-25 10:00",
        "on 3.4. at 10": "04-03 10:00", "2027-02-01T06:00": "02-01 06:00", "on the 1st at 9": "02-01 09:00",
        "at 8am and 8pm": (
"01-05 08:00, 01-04 20:00"
), "tomorrow at 5; pm": "01-05 17:00", "at 9am; Friday": "01-08 09:00",
        "tomorrow morning; 6:30": "01-05 06:30", (
"next Friday at 9; 15 Jan"
): "01-15 09:00", "at 9; 21:00": "01-04 21:00",
    }.items(),
)  # fmt: skip
def test_times(text, expected):
    assert ", ".join(shown(due.at) for due in resolve(text, MONDAY, ZONE)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        "tomorrow",
        "tomorrow at 5",
        "at 9",
        "Friday morning",
        "next Friday at 9",
        "3/4 at 9",
        "today at 9am",
        "every week at 9",
        "Tuesday 8 January at 9",
    ],
)
def test_what_is_missing_or_ambiguous_is_asked(text):
    with pytest.raises(Missing):
        resolve(text, MONDAY, ZONE)


@pytest.mark.parametrize("text", ["soon", "30 February at 9", "at 25:00", "in 9999999 years", "every 0 minutes"])
def test_what_is_no_time_is_refused(text):
    with pytest.raises(Refusal) as caught:
        resolve(text, MONDAY, ZONE)
    assert not isinstance(caught.value, Missing)


@pytest.mark.parametrize(
    ("text", "start", "expected"),
    [
        ("every weekday at 8", "2027-01-07 09:00", "01-08 08:00, 01-11 08:00, 01-12 08:00"),
        ("Mon-Fri at 8", "2027-01-07 09:00", "01-08 08:00, 01-11 08:00, 01-12 08:00"),
        ("on Mondays and Thursdays at 6pm", "2027-01-04 14:00", "01-04 18:00, 01-07 18:00, 01-11 18:00"),
        ("every other Friday at 9", "2027-01-04 14:00", "01-08 09:00, 01-22 09:00, 02-05 09:00"),
        ("every month on the 31st at 9", "2027-01-04 14:00", "01-31 09:00, 02-28 09:00, 03-31 09:00"),
        ("every day at 10", "2027-03-26 12:00", "03-27 10:00, 03-28 10:00, 03-29 10:00"),
        ("every day at 02:30", "2027-03-26 12:00", "03-27 02:30, 03-28 03:00, 03-29 02:30"),
        ("every weekend at 02:30", "2027-03-26 12:00", "03-27 02:30, 03-28 03:00, 04-03 02:30"),
        ("every day at 02:30", "2027-10-29 12:00", "10-30 02:30, 10-31 02:30, 11-01 02:30"),
        ("every weekend at 02:30", "2027-10-29 12:00", "10-30 02:30, 10-31 02:30, 11-06 02:30"),
        ("every 2 hours", "2027-03-27 23:00", "03-28 01:00, 03-28 04:00, 03-28 06:00"),
    ],
)
def test_repeats_across_daylight_saving(text, start, expected):
    (due,) = resolve(text, at(start), ZONE)
    times = [due.at]
    for _ in range(2):
        times.append(next_after(due.rule, times[-1], times[-1] + 0.01, ZONE))
    assert ", ".join(map(shown, times)) == expected


@pytest.mark.parametrize(
    ("sentence", "what", "when"),
    [
        ("to call John in 30 minutes", "call John", "in 30 minutes"),
        ("tomorrow at 9 to buy two apples.", "buy two apples", "tomorrow at 9"),
        ("tomorrow to call Ann at 5pm", "call Ann", "tomorrow at 5pm"),
        ("at 9pm that the bins go out tomorrow", "the bins go out tomorrow", "at 9pm"),
        ("in 10 min about the meeting at 4pm", "the meeting at 4pm", "in 10 min"),
        ("to call Ann at 5pm about the lease", "call Ann about the lease", "at 5pm"),
        ("to call Tom Jan 15 at 5pm", "call Tom", "Jan 15 at 5pm"),
        ("to call Tom Fri at 5pm", "call Tom", "Fri at 5pm"),
        ("in 1 hour 30 to eat", "eat", "in 1 hour 30"),
        ("to look at the sun at 5pm", "look at the sun", "at 5pm"),
        ("every day at 7am to jog except on weekends", "jog", "every day at 7am except on weekends"),
        ("to run 30 minutes", "run 30 minutes", ""),
        ("to leave 10 minutes before 5pm", "leave", "10 minutes before 5pm"),
        ("to look at the sun", "look at the sun", ""),
        ("to turn the oven on at 6pm", "turn the oven on", "at 6pm"),
        ("to check in tomorrow at 9", "check in", "tomorrow at 9"),
    ],
)
def test_the_time_is_told_from_the_text(sentence, what, when):
    assert what_and_when(sentence) == (what, when)


@pytest.mark.parametrize(
    "sentence",
    [
        "to leave 20 minutes before the train at 17:30",
        "to call Bo yesterday at 9am",
        "every day at 7am to jog unless it is a holiday",
        "on the 3rd Monday after March to call",
        "to call on Thurdsay at 5pm",
        "to pay rent on Friday because the bank closes at 5pm",
        "to renew it next year on March 3 at 9am",
        "to pay every 2nd Tuesday at 9am",
    ],
)
def test_a_time_that_is_only_half_understood_is_none(sentence):
    assert what_and_when(sentence)[1] == ""


WORDS = (
    "in at on every other next the of and tomorrow tonight friday weekday 0 1 9 12 24 31 "
    "99 2030 9:30 3/4 1st feb pm noon midnight half past min days month year morning ; 1.5"
)


@given(st.lists(st.sampled_from(WORDS.split()), max_size=6).map(" ".join), st.integers(0, 365 * 86400))
def test_any_words_give_a_refusal_or_a_time_that_is_not_past(text, offset):
    with contextlib.suppress(Refusal):
        for due in resolve(text, MONDAY + offset, ZONE):
            assert due.at >= MONDAY + offset - 3600
            assert not due.rule or next_after(due.rule, due.at, due.at, ZONE) > due.at


def test_a_steady_stream_is_reported_ever_less_often():
    cooldown = Cooldown({})
    assert sum(cooldown.allows(now) for now in range(1000, 4600)) == 11
    assert cooldown.allows(9000) and cooldown.allows(9005)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("every second Tuesday of the month at 9am", ["01-12 09:00", "02-09 09:00", "03-09 09:00"]),
        ("the last Friday of every month at 5pm", ["01-29 17:00", "02-26 17:00", "03-26 17:00"]),
        ("every hour between 9 and 5", ["01-04 15:00", "01-04 16:00", "01-04 17:00", "01-05 09:00"]),
        ("biweekly on friday at 9am", ["01-08 09:00", "01-22 09:00", "02-05 09:00"]),
        ("tuesday next week at 9am", ["01-12 09:00", None]),
        ("friday week at 10am", ["01-15 10:00", None]),
        ("15th of next month at 9am", ["02-15 09:00", None]),
        ("10 minutes before 6pm", ["01-04 17:50", None]),
        ("the first Monday of March at 10am", ["03-01 10:00", None]),
        ("the second Sunday in May at 9am", ["05-09 09:00", None]),
        ("the last day of February at 9am", ["02-28 09:00", None]),
        ("every day at 8am in March", ["03-01 08:00", "03-02 08:00"]),
        ("every day at 8am in January", ["01-05 08:00", "01-06 08:00"]),
        ("every day except Wednesday at 7am", ["01-05 07:00", "01-07 07:00"]),
        ("5pm EST", ["01-04 23:00", None]),
        ("tomorrow at 9am Tokyo time", ["01-05 01:00", None]),
        ("tomorrow at half six am", ["01-05 06:30", None]),
        ("every day at 8am 2 times", ["01-05 08:00", "01-06 08:00", None]),
        ("every day at 8am until wednesday", ["01-05 08:00", "01-06 08:00", None]),
    ],
)
def test_the_dates_that_a_time_stands_for(text, expected):
    due = resolve(text, MONDAY, ZONE)[0]
    dates = [*map(shown, itertools.islice(coming(due.rule, due.at, ZONE), 4))] if due.rule else [shown(due.at)]
    assert [*dates, None][: len(expected)] == expected


@given(st.sampled_from([1, 2, 3, 4, 6, 8, 12]), st.integers(1, 9))
def test_a_repeat_with_an_end_comes_as_often_as_fits(hours, days):
    due = resolve(f"every {hours} hours for {days} days", MONDAY, ZONE)[0]
    assert list(coming(due.rule, due.at, ZONE)) == [MONDAY + 3600 * hour for hour in range(hours, days * 24 + 1, hours)]
