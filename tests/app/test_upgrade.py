"""A data folder written by a released FRIDAY opens whole in this one."""

import contextlib
import io
import sqlite3
import subprocess
import sys
import tarfile

import pytest

from tests.support.model import KEY
from tests.support.process import ROOT, eventually
from tests.support.telegram import OWNER, TOKEN, Refused

VERSION_1 = "f789ebf"
_STORE_SECRETS_AND_AN_EVENT = f"""
import time
from actors.common.events import Event, Events
from actors.common.store import open_store
from actors.messages import Markdown, Span
from friday import paths, vault

vault.write_secrets({{"telegram_token": {TOKEN!r}, "llm_api_key": {KEY!r}}})
body = ("Backup ", Span("done", (("b", ""),)), Markdown(" in *six* minutes"))
Events(open_store(paths.data_dir())).publish(Event("trigger", "telegram:{OWNER}", body, time.time(), "waiting"))
"""


@pytest.fixture
def released(tmp_path):
    git = ["git", "-c", "safe.directory=*", "--git-dir", ROOT / ".git"]
    archive = subprocess.run([*git, "archive", VERSION_1], capture_output=True)
    if archive.returncode:
        pytest.skip("needs the repository's history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(tmp_path / "released", filter="data")
    return tmp_path / "released"


def use_everything(friday, telegram, model):
    """And be killed with a command running, a job asking and a reply unsent."""
    model.script.append("Your cat is called Biscuit.")
    telegram.ask("name my cat for me", "Biscuit")
    for request, reply in (
        ("!cd /usr", "[exit 0]"),
        ("take a note: the gate code is on the fridge", "ote"),
        ("remember that my server is called atlas", "I will remember"),
        ("/remind every day at 9 water the plants", "I will remind you"),
        ("/goal learn Welsh", "learn Welsh"),
        ("/trigger every Monday at 9 => say Put the bins out", "Trigger set"),
    ):
        telegram.ask(request, reply)
    telegram.expect("Ask me", telegram.upload("boiler.txt", b"The boiler was serviced in May by Heatco."))
    telegram.expect(
        "Ask me", telegram.upload("bank.csv", b"Date,Amount,Type\n2026-12-01,2850,Credit\n2026-12-02,7,Debit\n")
    )
    telegram.ask("!echo working; sleep 100", "working")
    command = [sys.executable, "-m", "friday", "ask", "Deploy now?"]
    with subprocess.Popen(command, env=friday.env, cwd=friday.root, stderr=subprocess.DEVNULL):
        telegram.expect("Deploy now?")
        friday.settle()
        telegram.meddle = lambda method, _: Refused(502, "Bad Gateway") if method == "sendMessage" else None
        telegram.say("/lock")
        eventually(lambda: friday.status()["notifier"]["detail"])
        friday.kill()
    telegram.meddle = lambda method, fields: None


def empty_tables(friday):
    with contextlib.closing(sqlite3.connect(friday.data / "friday.db")) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
        tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return [table for table in tables if not db.execute(f"SELECT 1 FROM {table}").fetchone()]


def test_all_that_version_1_stored_is_there(stopped, telegram, model, released):
    stopped.root = released
    stopped.env["PYTHONPATH"] = str(released)
    assert stopped.cli("pin", input="482913\n", cwd=released).returncode == 0
    use_everything(stopped.start(**model.settings()), telegram, model)
    subprocess.run([sys.executable, "-c", _STORE_SECRETS_AND_AN_EVENT], env=stopped.env, cwd=released, check=True)
    assert empty_tables(stopped) == []

    stopped.root = ROOT
    for name in ("PYTHONPATH", "FRIDAY_TELEGRAM_TOKEN", "FRIDAY_LLM_API_KEY"):
        del stopped.env[name]
    stopped.start()
    telegram.expect("🔒")
    telegram.expect("Interrupted: FRIDAY stopped during echo working; sleep 100")
    assert "<b>done</b>in <i>six</i>" in telegram.expect("Backup done").fields["text"].replace("</b> ", "</b>")
    telegram.ask("!pwd", "locked")
    telegram.ask("/unlock 482913", "nlocked")
    for request, reply in (
        ("!pwd", "/usr\n"),
        ("show my notes", "the gate code is on the fridge"),
        ("/memory", "my server is called atlas"),
        ("/reminders", "water the plants"),
        ("/goals", "learn Welsh"),
        ("/triggers", "Put the bins out"),
        ("/audit 50", "cd /usr"),
        ("/docs", "boiler.txt"),
    ):
        telegram.ask(request, reply)
    model.script.append("Heatco did.")
    telegram.ask("who serviced the boiler?", "Heatco did.")
    assert all(text in str(model.requests[-1]) for text in ("serviced in May by Heatco", "Biscuit", "atlas"))
    telegram.ask("how much did I spend?", "Unscripted")
    assert "Money out (Amount where Type is Debit): 7," in model.last_prompt()
