import io
import json
import re
import tarfile

import pytest

from tests.support.process import Friday, eventually
from tests.support.telegram import OWNER, TOKEN


@pytest.fixture
def elsewhere(tmp_path, telegram):
    """Another machine, with no settings."""
    (tmp_path / "elsewhere").mkdir()
    other = Friday(tmp_path / "elsewhere", telegram)
    del other.env["FRIDAY_TELEGRAM_TOKEN"], other.env["FRIDAY_TELEGRAM_CHAT_ID"], other.env["FRIDAY_HOME"]
    other.data = other.home / ".local/share/friday"
    yield other
    other.close()


def set_up(friday):
    del friday.env["FRIDAY_TELEGRAM_TOKEN"], friday.env["FRIDAY_TELEGRAM_CHAT_ID"]
    assert friday.cli("init", "-y", "--token", TOKEN, "--chat-id", str(OWNER), "--pin", "4821").returncode == 0
    return friday.start(embedding_model="off")


def test_everything_moves_from_a_running_service(stopped, elsewhere, telegram, tmp_path):
    friday, file = set_up(stopped), tmp_path / "friday.tar.gz"
    telegram.ask("/note the key is in the shed", "Saved as note")
    telegram.ask("/save hello echo hi there", "/hello")
    telegram.ask("remind me to stretch tomorrow at 9", "I will remind you")
    telegram.expect("5.5", telegram.upload("bill.csv", b"item,price\ntea,2\ncake,3.5\n", "total price"))
    telegram.expect(
        "Trigger set", telegram.press(telegram.ask("/trigger in 1 hour => !touch ~/ran", "Shall I"), "Approve")
    )
    friday.settle()
    assert "It holds secrets" in friday.cli("backup", str(file)).stdout
    assert file.stat().st_mode & 0o777 == 0o600
    assert "is running" in friday.cli("restore", str(file)).stderr
    friday.close()

    assert elsewhere.cli("restore", str(file)).returncode == 0
    assert {path.stat().st_mode & 0o077 for path in elsewhere.data.rglob("*")} == {0}
    elsewhere.start(embedding_model="off")
    telegram.ask("/notes", "in the shed")
    telegram.ask("/hello", "hi there")
    telegram.ask("/reminders", "stretch")
    telegram.ask("/triggers", "touch ~/ran")
    telegram.ask("what is the average price", "2.75")
    telegram.ask("/lock", "Locked")
    telegram.ask("/unlock 4821", "Unlocked")


def test_a_command_that_fell_due_since_the_backup_does_not_run_again(friday, telegram, tmp_path):
    asked = telegram.ask("/trigger in 4 seconds => !echo ran >> ~/runs", "Shall I")
    telegram.expect("Trigger set", telegram.press(asked, "Approve"))
    friday.stop()
    assert friday.cli("backup", str(tmp_path / "saved")).returncode == 0
    friday.start()
    eventually((friday.home / "runs").exists)
    friday.stop()
    assert "What was here before is in" in friday.cli("restore", str(tmp_path / "saved")).stdout
    friday.start()
    telegram.expect("may have run already")
    assert (friday.home / "runs").read_text() == "ran\n"


def test_without_secrets_it_says_so_and_keeps_those_that_are_there(stopped, telegram, tmp_path):
    friday = set_up(stopped)
    assert "holds no secrets" in friday.cli("backup", "--no-secrets", str(tmp_path / "saved")).stdout
    with tarfile.open(tmp_path / "saved") as archive:
        assert json.load(archive.extractfile("friday-backup.json"))["holds_secrets"] is False
        assert archive.getnames()[1:] == ["config/config.yaml", "data/friday.db"]
    friday.stop()
    assert friday.cli("restore", str(tmp_path / "saved")).returncode == 0
    friday.start()


def test_what_was_open_at_the_backup_is_not_reported_after_a_restore(friday, telegram, tmp_path):
    telegram.ask("/run touch later", "Shall I")
    telegram.ask(f"!FRIDAY_HOME={friday.data} friday backup {tmp_path}/saved", "[exit 0]")
    friday.close()
    assert friday.cli("restore", str(tmp_path / "saved")).returncode == 0
    known = {message.id: message.text for message in telegram.sent()}
    friday.start()
    telegram.ask("!echo back", "back")
    assert [m.text for m in telegram.sent() if m.text != known.get(m.id) and re.search("Interr|was run", m.text)] == []


def test_a_secret_in_the_yaml_is_not_passed_off_as_none(local, tmp_path):
    local.data.mkdir()
    (local.data / "config.yaml").write_text("units: metric\nsearch_url: http://me:hunter2pw@127.0.0.1:9\n")
    assert "Line 2" in local.cli("backup", "--no-secrets", str(tmp_path / "saved")).stderr
    assert "It holds secrets" in local.cli("backup", str(tmp_path / "saved")).stdout


def packed(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return content.getvalue()


def test_a_bad_file_changes_nothing(local, tmp_path):
    local.cli("chat", "/note keep me")
    file, manifest = tmp_path / "saved", {"friday-backup.json": '{"format": 1, "holds_secrets": false}'}
    local.cli("backup", str(file))
    good = file.read_bytes()
    for content, cause in (
        (b"", "damaged"),
        (b"hello", "damaged"),
        (good[:-4], "damaged"),
        (good[:-8] + b"\0\0\0\0" + good[-4:], "damaged"),
        (packed({"notes.txt": "hi"}), "no backup"),
        (packed({**manifest, "data/documents/../../../../escaped": "x"}), "no backup"),
        (packed({"friday-backup.json": '{"format": 2}'}), "newer FRIDAY"),
    ):
        file.write_bytes(content)
        assert cause in local.cli("restore", str(file)).stderr
    assert "keep me" in local.cli("chat", "/notes").stdout
    assert not list(tmp_path.rglob("escaped")) and not list(local.data.glob("*restore*"))
    (tmp_path / "essay.txt").write_text("mine")
    assert "is no backup, so I left it" in local.cli("backup", str(tmp_path / "essay.txt")).stderr
