"""Browsing, fetching and editing files from the chat."""

import io
import os
import socket
import zipfile

import pytest


def as_code(text):
    return {"entities": [{"type": "pre", "offset": 0, "length": len(text)}]}


def test_ls_has_buttons_and_pages(friday, telegram):
    (folder := friday.home / "many").mkdir()
    for number in range(45):
        (folder / f"{number:02}.txt").write_text(f"file {number}")
    first = telegram.expect("45 items", telegram.press(telegram.ask("/ls", "many"), "📁 many"))
    second = telegram.expect("20.txt", telegram.press(first, "Next"))
    last = telegram.expect("44.txt", telegram.press(second, "Next"))
    assert "19.txt" not in second.text and "Next ▶" not in last.buttons
    shown = telegram.expect("file 41", telegram.press(last, "41.txt"))
    assert telegram.expect_file(telegram.press(shown, "Send it")).file == ("41.txt", b"file 41")
    telegram.expect("📁 many/", telegram.press(last, "Up"))


def test_get_takes_a_glob(friday, telegram):
    for name in ("a.log", "b.log", "odd[1].txt", *(f"{number}.csv" for number in range(7))):
        (friday.home / name).write_text(name)
    telegram.ask("/get *.log", "📎 a.log · 5 B\n📎 b.log")
    telegram.until(lambda: sum(bool(message.file) for message in telegram.sent()) == 2)
    archive = zipfile.ZipFile(io.BytesIO(telegram.expect_file(telegram.say("/get ~/?.csv")).file[1]))
    assert {name: archive.read(name).decode() for name in archive.namelist()} == {
        (f"{n}.csv"): f"{n}.csv" for n in range(7)
    }
    telegram.ask("/get odd[1].txt", "📎 odd[1].txt")
    telegram.ask("/get *.pdf", "No file matches")
    telegram.ask(f"/get {friday.data}/*", "No file matches")


def test_edit_shows_a_diff_applies_it_and_undoes_it(friday, telegram):
    (path := friday.home / "app.conf").write_bytes(b"port = 80\r\nname = x\r\n")
    path.chmod(0o640)
    sent = telegram.say("/edit app.conf")
    assert telegram.expect_file(sent).file == ("app.conf", path.read_bytes())
    telegram.ask("what is 2 + 2", "= 4")
    changed = "port = 8080\nname = x"
    question = telegram.ask(changed, "-port = 80\n+port = 8080\n name = x", **as_code(changed))
    assert path.read_bytes() == b"port = 80\r\nname = x\r\n"
    saved = telegram.expect("Saved", telegram.press(question, "Apply"))
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"port = 8080\r\nname = x\r\n", 0o640)
    friday.stop()
    friday.start()
    telegram.expect("as it was", telegram.press(saved, "Undo"))
    assert path.read_bytes() == b"port = 80\r\nname = x\r\n"


def test_edit_takes_a_file_back_and_minds_changes_made_meanwhile(friday, telegram):
    (path := friday.home / "list.txt").write_text("one\n")
    telegram.ask("/edit list.txt", "✏️")
    friday.stop()
    friday.start()
    path.write_text("one\nmeanwhile\n")
    question = telegram.expect("has changed since I sent it", telegram.upload("list (1).txt", b"one\ntwo\n"))
    assert "-meanwhile\n+two" in question.text
    path.write_text("later\n")
    again = telegram.expect("did not count", telegram.press(question, "Apply"))
    saved = telegram.expect("Saved", telegram.press(again, "Apply"))
    path.write_text("latest\n")
    telegram.expect("has changed since, so I left it", telegram.press(saved, "Undo"))
    (friday.home / "a.bin").write_bytes(bytes(range(256)) * 4)
    telegram.ask("/edit a.bin", "not text")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_a_logs_end_and_an_edit_keep_to_the_files_encoding(friday, telegram, encoding):
    def encoded(text):
        return (f"\ufeff{text}" if encoding == "utf-16-be" else text).replace("\n", "\r\n").encode(encoding)

    (friday.home / "a.log").write_bytes(encoded("".join(f"le café {number} est prêt\n" for number in range(5000))))
    telegram.ask("read a.log", "le café 4998 est prêt\nle café 4999 est prêt\nThe end of")
    (note := friday.home / "note.txt").write_bytes(encoded("le café est prêt, à côté de la fenêtre\n"))
    telegram.ask("/edit note.txt", "✏️")
    changed = "le thé est prêt\nà côté"
    telegram.expect("Saved", telegram.press(telegram.ask(changed, "+à côté", **as_code(changed)), "Apply"))
    assert note.read_bytes() == encoded(f"{changed}\n")


def test_what_fills_a_folder(friday, telegram):
    (friday.home / "films/old").mkdir(parents=True)
    (friday.home / "films/old/big.mkv").write_bytes(os.urandom(3 << 20))
    os.link(friday.home / "films/old/big.mkv", friday.home / "films/old/same.mkv")
    (friday.home / "small.txt").write_bytes(os.urandom(1 << 20))
    with open(friday.home / "sparse", "wb") as sparse:
        sparse.truncate(1 << 30)
    text = telegram.ask("what is taking up space in ~", "Largest files").text
    assert "holds 4.0 MB" in text
    telegram.ask("/du small.txt", "is a file of 1.0 MB")
    assert text.index("3.0 MB films/\n") < text.index("1.0 MB small.txt")


def test_what_listens_on_a_port(friday, telegram):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        assert (
            f"({os.getpid()})\n   127.0.0.1" in telegram.ask((f"what is listening on port {port}?"), f"{port}/tcp").text
        )
    telegram.ask(f"/ports {port}", "Nothing is listening")
