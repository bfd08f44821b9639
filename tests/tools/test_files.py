import io
import os
import zipfile

import pytest

from tests.support.telegram import TOKEN


def approved(telegram, request, expected):
    question = telegram.ask(request, "Shall I")
    shown = question.text
    telegram.expect(expected, telegram.press(question, "Approve"))
    return shown


def trashed(friday):
    return {path.name: path.read_text() for path in (friday.home / ".local/share/Trash/files").iterdir()}


def test_looking_at_files_from_the_shells_directory(friday, telegram):
    telegram.ask("!mkdir -p work/Sub; cd work; printf 'one two\\nthree' > a.txt; seq 9000 > Sub/long.log", "[exit 0]")
    assert telegram.ask("/ls", "2 items").text.endswith("📁 Sub/\na.txt · 13 B")
    telegram.ask("/ls sub", "long.log")
    telegram.ask("read a.txt", "one two\nthree")
    telegram.ask("read Sub/long.log", "8999\n9000\nThe end of 43 KB")
    telegram.ask("!cp Sub/long.log ~/long.txt", "[exit 0]")
    telegram.ask("read ~/long.txt", "Lines 1 to 1421 of")
    telegram.ask("count the words in a.txt", "2 lines, 3 words, 13 characters")
    telegram.ask("find files named *.LOG", "Sub/long.log")
    telegram.ask("which files contain THREE", "a.txt\n   three")
    telegram.ask("how big is ~/work", "43 KB in 2 files")
    telegram.ask("read nothing.txt", "There is no")
    telegram.ask("read /dev/zero", "not a regular file")
    telegram.ask("read /bin/sh", "is not text")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_text_as_people_save_it(friday, telegram, encoding):
    text = "El niño comió paella con ñoquis, y después pidió más café."
    (friday.home / "a.txt").write_bytes(f"{text}\r\n".encode(encoding))
    assert telegram.ask("read a.txt", "paella").text == text


def test_changes_ask_and_lose_nothing(friday, telegram):
    home = friday.home
    assert f"Write this to {home}/a.txt:\n│ first" in approved(telegram, 'write "first" to a.txt', "Saved")
    (home / "a.txt").chmod(0o640)
    assert "This replaces" in approved(telegram, 'write "second" to a.txt', "old one is in the trash")
    assert (home / "a.txt").stat().st_mode & 0o777 == 0o640
    approved(telegram, "make a folder called d", "Made")
    approved(telegram, "copy a.txt to d/", "Copied")
    telegram.ask("move a.txt to ./a.txt", "are the same")
    assert "This replaces" in approved(telegram, "move a.txt to d/", "Moved")
    approved(telegram, "delete d/a.txt", "in the trash")
    telegram.ask("delete ~/", "whole home folder")
    assert sorted(trashed(friday).values()) == ["first", "second", "second"]


def test_get_sends_a_file_or_a_zip(friday, telegram):
    (friday.home / "d/e").mkdir(parents=True)
    (friday.home / "d/e/é.bin").write_bytes(content := os.urandom(100_000))
    assert telegram.expect_file(telegram.say("/get d/e/é.bin")).file == ("é.bin", content)
    name, packed = telegram.expect_file(telegram.say("/get d")).file
    assert (name, zipfile.ZipFile(io.BytesIO(packed)).read("d/e/é.bin")) == ("d.zip", content)
    telegram.ask("!truncate -s 60M big; touch empty", "[exit 0]")
    telegram.ask("/get big", "more than the 50 MB")
    telegram.ask("/get empty", "is empty")


def test_put_saves_a_file_and_asks_before_replacing(friday, telegram):
    telegram.expect("Saved", telegram.upload("x.bin", b"one", "/put in/a.bin"))
    question = telegram.expect("This replaces", telegram.upload("x.bin", b"two", "/put in/a.bin"))
    assert (friday.home / "in/a.bin").read_bytes() == b"one"
    telegram.expect("Saved", telegram.press(question, "Approve"))
    assert (friday.home / "in/a.bin").read_bytes() == b"two"
    telegram.expect("Saved", telegram.upload("../../.bashrc", b"three", "/put new/"))
    assert (friday.home / "new/bashrc").read_bytes() == b"three"
    telegram.expect("cut short", telegram.upload("x", b"part", "/put short", size=99))
    telegram.expect("20 MB", telegram.upload("x", bytes(21 << 20), "/put big"))
    telegram.ask("/put a", "Attach a file")
    assert not (friday.home / "short").exists() and not list((friday.data / "spool").iterdir())


def test_an_album_is_one_turn(stopped, telegram):
    for name, caption in (("a", "/put album"), ("a", None), ("b", None)):
        telegram.upload(name, name.encode(), caption, media_group_id="7")
    stopped.start()
    assert telegram.expect("Saved").text.count("Saved") == 3
    assert sorted(path.name for path in (stopped.home / "album").iterdir()) == ["2-a", "a", "b"]


def test_fridays_own_secrets_are_out_of_reach(stopped, telegram):
    stopped.data.mkdir()
    (stopped.data / ".env").write_text("OTHER=s3cr3t")
    (stopped.home / "soft").symlink_to(stopped.data / ".env")
    os.link(stopped.data / ".env", stopped.home / "hard")
    (stopped.home / "rc.txt").write_text(f"export T={TOKEN}")
    friday = stopped.start()
    for request in (
        f"read {friday.data}/.env",
        "read ./soft",
        "/get hard",
        f"/ls {friday.data}",
        "read /proc/self/environ",
        "/get rc.txt",
    ):
        telegram.ask(request, "own secrets")
    telegram.ask(f"copy {friday.folder} to /tmp/copy", "own secrets")
    telegram.ask(f"which files contain s3cr3t in {friday.folder}/home/..", "0 matches")
    telegram.ask(f"which files contain {TOKEN[:20]}", "0 matches")
    names = zipfile.ZipFile(io.BytesIO(telegram.expect_file(telegram.say("/get ~")).file[1])).namelist()
    assert not {"home/soft", "home/hard", "home/rc.txt"} & set(names)


@pytest.mark.usefixtures("root")
@pytest.mark.parametrize("how", ["put", "write", "copy", "with a second name"])
def test_a_replaced_file_keeps_its_owner_mode_and_attributes(friday, telegram, how):
    path = friday.home / "app.conf"
    path.write_text("old")
    (friday.home / "new.txt").write_text("new")
    os.chown(path, 4321, 4322)
    path.chmod(0o640)
    os.setxattr(path, "user.note", b"kept")
    if how == "with a second name":
        os.link(path, friday.home / "twin")
    if how == "put":
        sent = telegram.upload("x", b"new", "/put app.conf")
    elif how == "copy":
        sent = telegram.say("copy new.txt to app.conf")
    else:
        sent = telegram.say('write "new" to app.conf')
    telegram.expect("in the trash", telegram.press(telegram.expect("This replaces", sent), "Approve"))
    status = path.stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o7777) == (4321, 4322, 0o640)
    assert (path.read_text(), os.getxattr(path, "user.note"), trashed(friday)) == ("new", b"kept", {"app.conf": "old"})
    assert status.st_nlink == (2 if how == "with a second name" else 1)


def test_the_trash_frees_no_space_until_it_is_emptied(friday, telegram):
    for name in "abcd":
        (friday.home / f"{name}.log").write_text(name * 2048)
    telegram.ask("empty the trash", "The trash is empty")
    for name in "abc":
        approved(telegram, f"delete {name}.log", "No space is freed")
    question = telegram.expect("c.log", telegram.press(telegram.sent()[-1], "Delete for good"))
    telegram.expect("Deleted c.log for good (2.0 KB)", telegram.press(question, "Approve"))
    assert "cannot be undone" in approved(telegram, "permanently delete d.log", "for good")
    assert sorted(trashed(friday)) == ["a.log", "b.log"]
    assert "2 items" in approved(telegram, "empty the trash", "it held 4.0 KB")
    assert [path for path in friday.home.rglob("*") if path.is_file()] == []


def test_a_folder_that_has_gained_a_file_is_not_deleted_for_good(friday, telegram):
    (friday.home / "old").mkdir()
    question = telegram.ask("delete ~/old for good", "It holds 0 items")
    (friday.home / "old/precious.txt").touch()
    assert "It holds 1 item" in telegram.expect("have changed", telegram.press(question, "Approve")).text


def test_a_file_with_two_names_is_changed_under_both(friday, telegram):
    (friday.home / "a.txt").write_text("the old contents")
    (friday.home / "b.txt").hardlink_to(friday.home / "a.txt")
    telegram.expect("Saved", telegram.press(telegram.ask('write "new" to a.txt', "Shall I"), "Approve"))
    assert (friday.home / "b.txt").read_text().strip() == "new"
    assert (friday.home / ".local/share/Trash/files/a.txt").read_text() == "the old contents"
    assert not list(friday.home.glob(".friday-*"))


def test_a_copy_over_a_file_keeps_its_mode_and_the_old_contents(friday, telegram):
    (friday.home / "a.txt").write_text("new")
    (friday.home / "b.txt").write_text("old")
    (friday.home / "b.txt").chmod(0o640)
    telegram.expect("Copied", telegram.press(telegram.ask("copy a.txt to b.txt", "Shall I"), "Approve"))
    assert ((friday.home / "b.txt").read_text(), (friday.home / "b.txt").stat().st_mode & 0o777) == ("new", 0o640)
    assert (friday.home / ".local/share/Trash/files/b.txt").read_text() == "old"
