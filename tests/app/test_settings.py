import os

import hypothesis
import pytest
from hypothesis import given
from hypothesis import strategies as st

from friday.config.faults import Fault, SettingsError
from friday.config.loading import load, read_settings
from friday.config.values import Found
from friday.config.yaml_file import read_yaml
from tests.support.telegram import TOKEN


@pytest.fixture
def settings(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("FRIDAY_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("FRIDAY_HOME", str(tmp_path))

    def read(yaml=None, dotenv=None, **variables):
        for name, content in (("config.yaml", yaml), (".env", dotenv)):
            if content is not None:
                (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        for name, value in variables.items():
            monkeypatch.setenv(f"FRIDAY_{name.upper()}", value)
        return load()

    return read


def test_the_environment_beats_dotenv_which_beats_yaml(settings):
    loaded = settings(
        "timezone: Asia/Tokyo\nlog_level: error\ntelegram:\n  chat_id: [5, 6]\napproval_seconds: 1",
        f"\ufeff# mine\r\nexport FRIDAY_TELEGRAM_TOKEN = '{TOKEN}'\r\n"
        "FRIDAY_LOG_LEVEL=DEBUG # loud\r\nFRIDAY_APPROVAL_SECONDS=2",
        approval_seconds="3",
    )
    assert (loaded.timezone, loaded.log_level, loaded.approval_seconds) == ("Asia/Tokyo", "debug", 3)
    assert (loaded.telegram_token, loaded.telegram_chat_id) == (TOKEN, (5, 6))
    assert TOKEN not in repr(loaded)


def test_the_token_is_picked_out_of_botfathers_message(settings):
    pasted = f"Done! Use this token to access the HTTP API:\n{TOKEN}\nKeep it secure."
    assert settings(telegram_token=pasted, telegram_chat_id="5").telegram_token == TOKEN


@pytest.mark.parametrize(
    "written, message",
    [
        ({"telegram_token": "s3cr3t words", "telegram_chat_id": "5"}, "must be a bot token"),
        ({"telegram_token": TOKEN}, "needs both"),
        ({"telegram_token": TOKEN, "telegram_chat_id": "@me"}, "numeric ids"),
        ({"telegram_token": TOKEN, "telegram_chat_id": "-100"}, "needs FRIDAY_TELEGRAM_USER_ID"),
        ({"proxy": "socks4://me:s3cr3t@127.0.0.1"}, "socks5"),
        ({"proxy": "http://me:[s3cr3t]@127.0.0.1"}, "socks5"),
        ({"dotenv": "FRIDAY_LLM_API_KEY:s3cr3t=="}, "Did you mean llm_api_key"),
        ({"timezone": "Mars/Base"}, "IANA"),
        ({"yaml": "\ntelegram:\n  token: s3cr3t"}, "line 3: a secret does not belong"),
        ({"yaml": "log_level: info\ntimezon: UTC"}, "line 2.*Did you mean timezone"),
        ({"yaml": "a: [s3cr3t\nb"}, "line 2"),
        ({"dotenv": "A=1\n\ns3cr3t"}, "line 3: expected NAME=value"),
    ],
)
def test_errors_name_the_cause_and_never_the_value(settings, written, message):
    with pytest.raises(SettingsError, match=message) as error:
        settings(**written)
    assert "s3cr3t" not in str(error.value)


AROUND = "units: imperial\n{}\ngoals_morning: 07:15\n"
TRIGGERS = "triggers:\n  - when: disk over 90%\n{}\n  - when: every day at 07:00\n    command: make\n"


def reading(settings, yaml, dotenv=None):
    with pytest.raises(SettingsError):
        settings(yaml, dotenv, telegram_token=TOKEN, telegram_chat_id="5")
    return read_settings()


@pytest.mark.parametrize(
    "line",
    [
        "quiet_hour: 22:00-07:00",
        "quiet_hours: late",
        "quiet_hours:22:00-07:00",
        "quiet_hours 22:00-07:00",
        "quiet_hours: “22:00-07:00”",
        'quiet_hours: "22:00-07:00',
        "quiet_hours: [22:00",
        "quiet_hours: a: b",
        "llm_context_token: 4000",
        "clock: 24h",
        "llm: {max_tokens: 500}",
        'log_level: "\\U99999999"',
        "llm_model deepseek-chat",
        "telegram: {pol_seconds: 3}",
        "telegram_poll_seconds: 900",
    ],
)
def test_a_fault_costs_only_its_own_line(settings, line):
    found, faults = reading(settings, AROUND.format(line))
    assert (found.units, found.goals_morning, found.quiet_hours) == ("imperial", "07:15", "")
    assert found.telegram_poll_seconds == 25
    assert [fault.is_about_who_may_act for fault in faults] == [False]
    assert "line 2" in faults[0].text


@pytest.mark.parametrize(
    "line",
    [
        "auto_lock_minutes: soon",
        "auto_lock_minute: 5",
        "autolock: 5",
        "Auto lock minutes 5",
        "auto_lock_minutes:5",
        "  auto_lock_minutes: 5",
        "\tauto_lock_minutes: 5",
        "quiet_hours:\n  auto_lock_minutes: 5",
        "  auto_lock_minutes:5",
        "research_folder: notes\n  auto_lock_minutes:5",
        "autolok: 7",
        "commands:\n  up: uptime\n  auto_lock_minutes: 5",
        "idle_minutes: 7",
        "commands:\n  up:\n    run: uptime\n    autolock: 5",
        "triggers:\n  - when: disk over 90%\nuser_id: 5",
        "lisen: 8787",
        "listen: everywhere",
        "user_id: 7",
        "allowed_users: [7]",
        "telegram:\n  user_id 7",
        "telegram: {poll_seconds: 3, user_id: [7}",
        "telegam:\n  user_id: 7",
        "remote_questions:\n  user_ids: '@me'",
        "telegram_api_url: localhost",
        "triggers:\n  - when: disk over 90%\n auto_lock_minutes: 5",
    ],
)
def test_a_fault_in_who_may_act_is_known_however_it_is_typed(settings, line):
    assert any(fault.is_about_who_may_act for fault in reading(settings, AROUND.format(line)).faults)


@pytest.mark.parametrize(
    "line",
    [
        "FRIDAY_AUTO_LOCK_MINUTES 5",
        "FRIDAY_AUTOLOCK=5",
        "AUTO_LOCK_MINUTES=5",
        "FRIDAY_AUTO_LOCK_MINUTES=five",
        "FRIDAY AUTO_LOCK_MINUTES=5",
        "FRIDAY_AUTO LOCK_MINUTES=5",
        "FRIDY_AUTO_LOCK_MINUTES=5",
        "FRIDAY_UNITS=metric FRIDAY_AUTO_LOCK_MINUTES=5",
    ],
)
def test_nor_does_dotenv_fall_back_to_the_yaml(settings, line):
    assert reading(settings, "auto_lock_minutes: 60", line).faults[0].is_about_who_may_act


def test_a_file_that_cannot_be_cut_into_lines_stops_it(settings):
    assert reading(settings, "auto_lock_minutes: 5\nunits imperial\n".encode("utf-16")).faults[0].is_about_who_may_act


@pytest.mark.parametrize(
    "line, kept",
    [
        ("  - when: pigs fly", 2),
        ("  - when: [disk", 2),
        ("    command: make\n   host: vps", 1),
        ("    command: make\nhost: vps", 1),
        ("    command: make\nhots: vps", 1),
        ("    command: make\nmesage: hi\n    host: vps", 1),
    ],
)
def test_a_faulty_trigger_goes_whole_and_alone(settings, line, kept):
    found, faults = reading(settings, TRIGGERS.format(line))
    assert [trigger.when for trigger in found.triggers] == ["disk over 90%", "every day at 07:00"][-kept:]
    assert [fault.is_about_who_may_act for fault in faults] == [False]


@pytest.mark.parametrize(
    "rest",
    [
        " confirm: true",
        "confrim: true",
        "  about: wipe it\n    confirm: true",
        "  wipe: ls",
        "    confirm: [\n  listen: 'ss",
    ],
)
def test_a_faulty_saved_command_goes_whole_and_alone(settings, rest):
    found, faults = reading(settings, f"commands:\n  users: who\n  wipe:\n    run: rm -r cache\n{rest}\n")
    assert [command.name for command in found.commands] == ["users"]
    assert not any(fault.is_about_who_may_act for fault in faults)


@pytest.mark.parametrize("between", [b"# caf\xe9", b"---", b"  upload_mb 5"])
def test_a_fault_beside_the_chat_does_not_cost_it(settings, between):
    found, faults = reading(settings, b"telegram:\n  user_id: 7\n" + between + b"\nunits: imperial\n")
    assert (found.telegram_user_id, found.units) == ((7,), "imperial")
    assert [fault.is_about_who_may_act for fault in faults] == [False]


@pytest.mark.parametrize("key", ["base_ulr", "url", "endpoint"])
def test_a_provider_is_not_used_without_its_faulty_address(settings, key):
    found, _ = reading(settings, f"llm:\n  provider: openai\n  {key}: http://127.0.0.1:1/v1\n  model: m\n")
    assert not found.has_model


@hypothesis.settings(max_examples=1000)
@given(st.data())
def test_one_slip_in_a_good_file_never_drops_the_auto_lock_in_silence(tmp_path_factory, data):
    good = "timezone: UTC\nllm:\n  model: m\nauto_lock_minutes: 5\nunits: metric\n"
    at = data.draw(st.integers(0, len(good) - 1))
    slip = data.draw(st.sampled_from(["", " ", "\t", ":", '"', "x", "\n", "[", "-", "é"]))
    path = tmp_path_factory.mktemp("slip") / "config.yaml"
    path.write_text(good[:at] + slip + good[at + data.draw(st.booleans()) :])
    results = read_yaml(path)
    kept = [each for each in results if isinstance(each, Found) and each.name == "auto_lock_minutes"]
    is_refused = any(isinstance(each, Fault) and each.is_about_who_may_act for each in results)
    is_emptied = "5" not in path.read_text()
    assert kept or is_refused or is_emptied


@pytest.mark.parametrize("typed, zone", [("london", "Europe/London"), ("New York", "America/New_York"), ("utc", "UTC")])
def test_a_city_is_taken_for_its_zone(settings, typed, zone):
    assert settings(timezone=typed).timezone == zone
