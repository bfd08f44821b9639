import contextlib
import sqlite3
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors.common.storage import store as stores
from actors.common.storage.merging import merge
from actors.common.toolkit.refusal import Refusal


def other_process(store):
    return contextlib.closing(sqlite3.connect(store.path, isolation_level=None, check_same_thread=False))


def texts(db, table):
    return [row[0] for row in db.execute(f"SELECT text FROM {table} ORDER BY text")]


def test_a_busy_database_is_waited_for(tmp_path):
    store = stores.open_store(tmp_path)
    with other_process(store) as other:
        other.executescript("BEGIN IMMEDIATE; INSERT INTO notes (at, text) VALUES (0, 'theirs')")
        # The five seconds that it used to give up after.
        threading.Timer(5.5, other.commit).start()
        store.execute("INSERT INTO notes (at, text) VALUES (0, 'ours')", keep=True)
        assert texts(other, "notes") == ["ours", "theirs"] and store.early_news == []


def test_a_write_back_keeps_what_it_has_not_seen(tmp_path, monkeypatch):
    monkeypatch.setattr(stores, "BUSY_SECONDS", 0)
    store = stores.open_store(tmp_path)
    add = "INSERT INTO history (chat, role, text, source) VALUES ('', '', '{}', 0)".format
    store.execute(add("before"))
    with other_process(store) as other:
        other.executescript(f"BEGIN IMMEDIATE; {add('theirs')}; INSERT INTO notes (at, text) VALUES (0, 'note')")
        store.execute(add("ours"))
        assert "locked" in store.fault
        with pytest.raises(Refusal):
            store.set("name", "value", keep=True)
        other.commit()
        store.recover()
        assert store.fault is None
        assert (texts(other, "history"), texts(other, "notes")) == (["before", "ours", "theirs"], ["note"])


def test_a_file_that_took_the_databases_place_is_kept(tmp_path):
    store = stores.open_store(tmp_path)
    store.set("name", "value")
    (tmp_path / "other").write_bytes(b"someone's")
    (tmp_path / "other").replace(store.path)
    store.close()
    assert stores.open_store(tmp_path).get("name") == "value"
    assert [path.read_bytes() for path in tmp_path.glob("*.found-*")] == [b"someone's"]


CHANGES = st.lists(st.sampled_from(["add", "edit", "remove"]), max_size=6)


@given(CHANGES, CHANGES)
def test_merging_keeps_the_changes_of_both(our_changes, their_changes):
    base, ours, theirs = (sqlite3.connect(":memory:") for _ in range(3))
    for db in (base, ours, theirs):
        db.row_factory = sqlite3.Row
        db.execute("CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT, text TEXT)")
        db.executemany("INSERT INTO t (text) VALUES (?)", [(f"old {number}",) for number in range(12)])
    expected = set(texts(base, "t"))
    for db, changes, first in ((ours, our_changes, 0), (theirs, their_changes, 6)):
        for number, change in enumerate(changes, first):
            old, new = f"old {number}", f"new {number}"
            if change == "add":
                db.execute("INSERT INTO t (text) VALUES (?)", (new,))
            elif change == "edit":
                db.execute("UPDATE t SET text = ? WHERE text = ?", (new, old))
            else:
                db.execute("DELETE FROM t WHERE text = ?", (old,))
            expected |= set() if change == "remove" else {new}
            expected -= set() if change == "add" else {old}
    merge(base, ours, theirs)
    assert texts(theirs, "t") == sorted(expected)
