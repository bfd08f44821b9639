"""Write a value in each spelling that people use, and read it back."""

import calendar
from datetime import date, datetime, timedelta
from fractions import Fraction
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors.common.text.answers import read_choice
from actors.common.text.numbers import with_digits
from actors.messages import Query
from actors.router.rules import Rules
from actors.scheduler.times import repeats
from actors.scheduler.times.when import end_of_day, resolve
from actors.scheduler.triggers import conditions
from actors.scheduler.triggers.conditions import Condition
from actors.scheduler.triggers.records import understood
from actors.tools.arithmetic import evaluate
from friday.tree import catalogue

ZONE = ZoneInfo("Asia/Tokyo")
# A Friday, and the eve of a leap year.
NOW = datetime(2027, 12, 31, 23, 59, 30, tzinfo=ZONE)
LEAP_YEAR = [date(2028, 1, 1) + timedelta(days) for days in range(366)]
TOOLS = catalogue()
RULES = Rules(TOOLS)

SMALL = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
SMALL += ["thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"]
TENS = ["", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
IRREGULAR = {"one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth", "nine": "ninth"}
IRREGULAR |= {"twelve": "twelfth", "twenty": "twentieth", "thirty": "thirtieth"}


def spoken(number, hyphen="-", joint=" "):
    for size, name in ((10**9, "billion"), (10**6, "million"), (1000, "thousand"), (100, "hundred")):
        if number >= size:
            many, rest = divmod(number, size)
            head = f"{spoken(many, hyphen, joint)} {name}"
            return f"{head}{joint if rest < 100 else ' '}{spoken(rest, hyphen, joint)}" if rest else head
    if number < 20:
        return SMALL[number]
    tens, units = divmod(number, 10)
    return f"{TENS[tens]}{hyphen}{SMALL[units]}" if units else TENS[tens]


def spoken_nth(number):
    tens, hyphen, last = spoken(number).rpartition("-")
    return tens + hyphen + IRREGULAR.get(last, f"{last}th")


def nth(number):
    return f"{number}{'th' if 10 < number < 20 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def moments(text, now=NOW):
    return [datetime.fromtimestamp(due.at, ZONE) for due in resolve(text, now.timestamp(), ZONE)]


def reminder(sentence):
    found = RULES.match(sentence)
    assert found and found.tool.name == "remind", sentence
    assert "when" in found.args, sentence
    return found.args["text"], moments(found.args["when"])


DATE_SPELLINGS = {
    "3 September": lambda d: f"{d.day} {d:%B}",
    "3 Sep": lambda d: f"{d.day} {d:%b}",
    "3 Sept": lambda d: f"{d.day} {d:%b}".replace("Sep", "Sept"),
    "03 sep 2028": lambda d: f"{d:%d %b %Y}".lower(),
    "3 Sep 28": lambda d: f"{d.day} {d:%b %y}",
    "3. September": lambda d: f"{d.day}. {d:%B}",
    "the 3rd of September": lambda d: f"the {nth(d.day)} of {d:%B}",
    "the third of September": lambda d: f"the {spoken_nth(d.day)} of {d:%B}",
    "September 3": lambda d: f"{d:%B} {d.day}",
    "Sep. 3": lambda d: f"{d:%b}. {d.day}",
    "September 3rd, 2028": lambda d: f"{d:%B} {nth(d.day)}, {d.year}",
    "September the 3rd": lambda d: f"{d:%B} the {nth(d.day)}",
    "September third": lambda d: f"{d:%B} {spoken_nth(d.day)}",
    "Sunday 3 September": lambda d: f"{d:%A} {d.day} {d:%B}",
    "Sun, Sep 3": lambda d: f"{d:%a}, {d:%b} {d.day}",
    "3-Sep-2028": lambda d: f"{d.day}-{d:%b-%Y}",
    "2028-09-03": lambda d: f"{d:%Y-%m-%d}",
    "2028/9/3": lambda d: f"{d.year}/{d.month}/{d.day}",
    "03.09.2028": lambda d: f"{d:%d.%m.%Y}",
    "3.9.28": lambda d: f"{d.day}.{d.month}.{d:%y}",
}


@pytest.mark.parametrize("spelling", DATE_SPELLINGS)
def test_every_day_of_a_leap_year(spelling):
    for day in LEAP_YEAR:
        written = DATE_SPELLINGS[spelling](day)
        nine = datetime(day.year, day.month, day.day, 9, tzinfo=ZONE)
        assert reminder(f"remind me on {written} at 9am to pay") == ("pay", [nine]), written
        assert reminder(f"remind me to pay on {written} at 9am") == ("pay", [nine]), written
        goal = TOOLS.by_command["goal"].slash_arguments(f"Run by {written}")
        deadline = end_of_day(goal["deadline"], NOW.timestamp(), ZONE)
        assert (goal["text"], datetime.fromtimestamp(deadline, ZONE)) == ("Run", nine.replace(hour=23, minute=59))


def test_a_date_with_slashes_that_can_be_read_only_one_way():
    for day in (day for day in LEAP_YEAR if day.day > 12):
        for written in (f"{day:%d/%m}", f"{day:%m/%d}", f"{day:%d/%m/%Y}", f"{day.month}/{day.day}/{day:%y}"):
            assert [moment.date() for moment in moments(f"{written} at 9am")] == [day], written


@pytest.mark.parametrize("month", range(1, 13))
def test_the_end_of_every_month(month):
    (moment,) = moments(f"end of {calendar.month_name[month]} at 9am")
    assert moment.date() == date(2028, month, calendar.monthrange(2028, month)[1])


WEEKDAY_SPELLINGS = (
    "monday mon",
    "tuesday tue tues",
    "wednesday wed weds",
    "thursday thu thur thurs",
    "friday fri",
    "saturday sat",
    "sunday sun",
)


@pytest.mark.parametrize("weekday", range(7))
def test_every_weekday(weekday):
    (day,) = (day for day in LEAP_YEAR[:7] if day.weekday() == weekday)
    for name in WEEKDAY_SPELLINGS[weekday].split():
        for written in (f"on {name} at 9am", f"this {name.title()} at 9am", f"at 9am on {name}", f"on {name}. at 9am"):
            expected = ("pay", [datetime(2028, 1, day.day, 9, tzinfo=ZONE)])
            assert reminder(f"remind me {written} to pay") == expected, written
            assert reminder(f"remind me to pay {written}") == expected, written


def clock_spellings(hour, minute):
    twelve, half = hour % 12 or 12, "am" if hour < 12 else "pm"
    yield from (f"{hour:02}:{minute:02}", f"{hour:02}.{minute:02}", f"{hour:02}:{minute:02}:00")
    yield from (f"{twelve}:{minute:02}{half}", f"{twelve}.{minute:02} {half.upper()}", f"{twelve}{minute:02}{half}")
    yield from (f"{twelve}:{minute:02} {half[0]}.m.", f"{hour:02}{minute:02}", f"{hour:02}h{minute:02}")
    if 5 <= hour != 12:
        part = "morning" if hour < 12 else "afternoon" if hour < 18 else "evening"
        yield f"{twelve}:{minute:02} in the {part}"
    if minute == 0:
        yield from (f"{twelve}{half}", f"{spoken(twelve)} {half}", f"{twelve} o'clock {half}")
    else:
        yield f"{spoken(twelve)} {'oh ' if minute < 10 else ''}{spoken(minute)} {half}"
    words = {5: "five", 15: "quarter", 30: "half"}
    if minute in words:
        yield f"{words[minute]} past {spoken(twelve)} {half}"
    if 60 - minute in (5, 15):
        yield f"{words[60 - minute]} to {spoken((hour + 1) % 12 or 12)} {'am' if (hour + 1) % 24 < 12 else 'pm'}"


@pytest.mark.parametrize("hour", range(24))
def test_every_hour(hour):
    for minute in (0, 5, 15, 30, 45, 55, 59):
        for written in clock_spellings(hour, minute):
            expected = ("pay", [datetime(2028, 1, 1, hour, minute, tzinfo=ZONE)])
            assert reminder(f"remind me tomorrow at {written} to pay") == expected, written
            assert reminder(f"remind me to pay at {written} on 1 January") == expected, written


UNITS = {1: "s sec secs seconds", 60: "m min mins minutes", 3600: "h hr hrs hours", 86400: "d days", 604800: "w weeks"}
LENGTHS = st.sampled_from([(seconds, name) for seconds, names in UNITS.items() for name in names.split()])


@given(st.integers(3, 999), LENGTHS, st.sampled_from(["in {} {}", "in {}{}", "{} {} from now", "after {} {}"]))
def test_a_length_of_time(amount, unit, form):
    expected = ("pay", [NOW + timedelta(seconds=amount * unit[0])])
    assert reminder(f"remind me {form.format(amount, unit[1])} to pay") == expected
    assert reminder(f"remind me to pay in {spoken(amount, joint=' and ')} {unit[1]}") == expected


@given(st.integers(1, 48), st.integers(1, 59))
def test_hours_and_minutes(hours, minutes):
    for form in ("in {}h{}m", "in {}h{}", "in {} hours and {} minutes", "in {} hours {}", "in {} hr, {} min"):
        assert moments(form.format(hours, minutes)) == [NOW + timedelta(hours=hours, minutes=minutes)], form


def first_three(text):
    (due,) = resolve(text, NOW.timestamp(), ZONE)
    times = [due.at]
    for _ in range(2):
        times.append(repeats.next_after(due.rule, times[-1], times[-1], ZONE))
    return [datetime.fromtimestamp(at, ZONE) for at in times]


@given(st.sets(st.integers(0, 6), min_size=1), st.integers(0, 23), st.sampled_from([" and ", ", ", "/"]))
def test_a_repeat_on_weekdays(weekdays, hour, joint):
    days = [day for day in LEAP_YEAR if day.weekday() in weekdays][:3]
    expected = [datetime(day.year, day.month, day.day, hour, 30, tzinfo=ZONE) for day in days]
    for lead, names in (("every", calendar.day_name), ("each", calendar.day_abbr)):
        text = f"{lead} {joint.join(names[day] for day in sorted(weekdays))} at {hour:02}:30"
        assert first_three(text) == expected, text
    plural = f"on {joint.join(calendar.day_name[day] + 's' for day in sorted(weekdays))} at {hour:02}:30"
    assert first_three(plural) == expected
    # What FRIDAY says of a repeat can be typed back.
    assert first_three(repeats.in_words(resolve(plural, NOW.timestamp(), ZONE)[0].rule)) == expected


@pytest.mark.parametrize("day", range(1, 32))
def test_a_monthly_repeat(day):
    expected = [date(2028, month, min(day, calendar.monthrange(2028, month)[1])) for month in (1, 2, 3)]
    for text in (
        f"every month on the {nth(day)}",
        f"on the {spoken_nth(day)} of every month",
        f"monthly on {nth(day)}",
    ):
        assert [moment.date() for moment in first_three(f"{text} at 9am")] == expected, text


def test_a_yearly_repeat():
    for day in LEAP_YEAR[::7]:
        times = first_three(f"every year on {day.day} {day:%B} at 9am")
        assert [moment.date() for moment in times] == [day.replace(year) for year in (2028, 2029, 2030)]


@given(st.integers(1, 500), LENGTHS.filter(lambda unit: unit[0] <= 3600))
def test_a_repeat_at_an_interval(amount, unit):
    expected = [NOW + timedelta(seconds=amount * unit[0] * times) for times in (1, 2, 3)]
    for text in (f"every {amount} {unit[1]}", f"every {amount}{unit[1]}", f"every {spoken(amount)} {unit[1]}"):
        assert first_three(text) == expected, text


@given(st.integers(0, 10**12 - 1) | st.integers(0, 2000), st.sampled_from("- "), st.sampled_from([" ", " and "]))
def test_a_number_in_words(number, hyphen, joint):
    assert with_digits(f"take {spoken(number, hyphen, joint)} steps") == f"take {number} steps"


OPERATORS = {
    "+": (" + ", "+", " plus ", " added to "),
    "-": (" - ", " − ", " minus ", " take away "),
    "*": (" * ", "×", " x ", " times ", " multiplied by "),
    "/": (" / ", "÷", " over ", " divided by "),
}
NUMBERS = st.builds(
    lambda number, spell: (Fraction(number), spell(number)),
    st.integers(1, 99_999),
    st.sampled_from([str, "{:,}".format, spoken, "{}.0".format]),
)


@st.composite
def combined(draw, parts):
    (left, left_text), (right, right_text) = draw(parts), draw(parts)
    sign = draw(st.sampled_from("+-*/" if right else "+-*"))
    value = {"+": left + right, "-": left - right, "*": left * right, "/": left / (right or 1)}[sign]
    return value, f"({left_text}{draw(st.sampled_from(OPERATORS[sign]))}{right_text})"


@given(st.recursive(NUMBERS, combined, max_leaves=6))
def test_a_sum(case):
    value, text = case
    assert abs(Fraction(evaluate(text)) - value) <= abs(value) / 10**11, text


GAUGES = {"disk": "disk drive storage", "memory": "memory RAM", "cpu": "cpu CPU", "battery": "battery"}
WAYS = {True: ["over", "is above", "exceeds", ">", "goes over"], False: ["under", "is below", "<", "drops below"]}


@given(st.data(), st.sampled_from(sorted(GAUGES)), st.integers(0, 100), st.booleans())
def test_a_limit(data, gauge, limit, above):
    name, way = data.draw(st.sampled_from(GAUGES[gauge].split())), data.draw(st.sampled_from(WAYS[above]))
    amount = data.draw(st.sampled_from([f"{limit}%", f"{limit} %", f"{spoken(limit)} percent"]))
    assert conditions.parse(f"when the {name} {way} {amount}") == Condition("gauge", gauge, "", limit, above)


NAMES = st.from_regex(r"[a-z][a-z0-9_-]{0,12}", fullmatch=True)
PATHS = st.lists(NAMES | st.sampled_from(["My Scans", "é.log"]), min_size=1, max_size=3).map(
    lambda p: "/" + "/".join(p)
)
CONDITIONS = st.one_of(
    st.builds(Condition, st.just("gauge"), st.just("temperature"), st.just(""), st.integers(0, 150), st.booleans()),
    st.builds(Condition, st.just("gauge"), st.just("disk"), NAMES.map("/mnt/{}".format), st.integers(0, 100)),
    st.builds(Condition, st.sampled_from(["process", "unit"]), NAMES),
    st.builds(Condition, st.just("change"), PATHS),
    st.builds(Condition, st.just("log"), PATHS, NAMES, regex=st.booleans()),
)


@given(CONDITIONS)
def test_a_condition_as_friday_shows_it_can_be_typed_back(condition):
    assert understood(str(condition), 0, ZONE, "/", is_here=True) == [(condition, None)]


@given(st.lists(st.integers(1, 12), min_size=1, max_size=5, unique=True), st.sampled_from([",", ", ", " ", " and "]))
def test_picked_options(numbers, joint):
    query = Query("Which?", tuple(f"host-{letter}" for letter in "abcdefghijkl"), multi=True)
    expected = tuple(query.options[number - 1] for number in numbers)
    assert read_choice(query, joint.join(map(str, numbers))).picked == expected
    assert read_choice(query, ", ".join(expected).upper()).picked == expected


def test_a_goal_that_is_all_leads_is_read_once():
    text = "in " * 20_000
    assert TOOLS.by_command["goal"].slash_arguments(text) == {"action": "add", "text": text}
