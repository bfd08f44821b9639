import os

import pytest

from friday.config.loading import SettingsError, load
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
    "given, message",
    [
        ({"telegram_token": "s3cr3t words", "telegram_chat_id": "5"}, "must be a bot token"),
        ({"telegram_token": TOKEN}, "needs both"),
        ({"telegram_token": TOKEN, "telegram_chat_id": "@me"}, "numeric ids"),
        ({"telegram_token": TOKEN, "telegram_chat_id": "-100"}, "needs FRIDAY_TELEGRAM_USER_ID"),
        ({"proxy": "socks4://me:s3cr3t@127.0.0.1"}, "socks5"),
        ({"timezone": "Mars/Base"}, "IANA"),
        ({"yaml": "\ntelegram:\n  token: s3cr3t"}, "line 3: a secret does not belong"),
        ({"yaml": "log_level: info\ntimezon: UTC"}, "line 2.*Did you mean timezone"),
        ({"yaml": "a: [s3cr3t\nb"}, "line 2"),
        ({"dotenv": "A=1\n\ns3cr3t"}, "line 3: expected NAME=value"),
    ],
)
def test_errors_name_the_cause_and_never_the_value(settings, given, message):
    with pytest.raises(SettingsError, match=message) as error:
        settings(**given)
    assert "s3cr3t" not in str(error.value)
