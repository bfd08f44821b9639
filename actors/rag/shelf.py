"""Which documents each chat has."""

import shutil
import sqlite3
import time
from pathlib import Path

from actors.common.runtime.actor import Shared
from actors.common.toolkit.refusal import Refusal
from actors.messages import new_id
from actors.rag.folder import VECTORS_FILE, Named
from actors.rag.limits import MOST_DOCUMENTS


class Shelf:
    def __init__(self, shared: Shared) -> None:
        self._store, self._root = shared.store, shared.settings.data_dir / "documents"

    def of(self, chat: str) -> list[sqlite3.Row]:
        """Newest first."""
        return self._store.execute("SELECT * FROM documents WHERE chat = ? ORDER BY id DESC", (chat,))

    def active(self, chat: str) -> list[Named]:
        """The folders and names of those in the conversation."""
        return [self.named(row) for row in self.of(chat) if row["active"]]

    def mentioned(self, chat: str, text: str) -> list[Named]:
        """The conversation's documents, or just those that the text names."""
        if not (documents := self.active(chat)):
            raise Refusal("There is no document in this conversation. Send one, or see /docs.")
        return [named for named in documents if named[1].lower() in text.lower()] or documents

    def pair(self, chat: str, text: str, meant: list[Named]) -> tuple[Named, Named]:
        """Two to compare: in the order that the text names them, or else the older first.

        A file that is sent again is compared with the one that it replaced.
        """
        known = [self.named(row) for row in self.of(chat)]
        meant = [named for named in known if named in meant]
        if len(meant) == 2:
            new, old = meant
            is_named_first = 0 <= text.lower().find(new[1].lower()) < text.lower().find(old[1].lower())
            return (new, old) if is_named_first else (old, new)
        new = meant[0]
        namesakes = [named for named in known if named[1] == new[1]]
        if not (others := [named for named in (*namesakes, *meant, *self.active(chat)) if named != new]):
            raise Refusal(f"I have only {new[1]}. Send the other one, and ask again.")
        return others[0], new

    def chats_with_active(self) -> set[str]:
        return {row["chat"] for row in self._store.execute("SELECT DISTINCT chat FROM documents WHERE active")}

    def named(self, row: sqlite3.Row) -> Named:
        return str(self._root / row["folder"]), row["name"]

    def new_folder(self, chat: str) -> Path:
        if len(self.of(chat)) >= MOST_DOCUMENTS:
            raise Refusal(f"This chat has {MOST_DOCUMENTS} documents, which is my limit. /docs forgets some.")
        self._root.mkdir(mode=0o700, exist_ok=True)
        (folder := self._root / new_id()).mkdir(mode=0o700)
        return folder

    def add(self, chat: str, folder: Path, name: str, extent: str, digest: str, *, wants_vectors: bool) -> None:
        """The same file sent again takes the place of the first."""
        twins = [row for row in self.of(chat) if row["digest"] == digest]
        self._store.execute(
            "INSERT INTO documents (chat, folder, name, extent, digest, wants_vectors, at) "
            "VALUES (?, ?, ?, ?, ?, ?, ?)",
            (chat, folder.name, name, extent, digest, wants_vectors, time.time()),
            keep=True,
        )
        for twin in twins:
            self.forget(twin)

    def set_aside_namesakes(self, chat: str, name: str, digest: str, before: float) -> bool:
        sql = (
            "UPDATE documents SET active = 0 WHERE chat = ? AND name = ? "
            "AND digest != ? AND at < ? AND active RETURNING id"
        )
        return bool(self._store.execute(sql, (chat, name, digest, before)))

    def forget(self, row: sqlite3.Row) -> None:
        self._store.execute("DELETE FROM documents WHERE id = ?", (row["id"],), keep=True)
        shutil.rmtree(self._root / row["folder"], ignore_errors=True)

    def use(self, row: sqlite3.Row) -> None:
        self._store.execute("UPDATE documents SET active = 1 WHERE id = ?", (row["id"],))

    def set_aside(self, chat: str) -> None:
        self._store.execute("UPDATE documents SET active = 0 WHERE chat = ?", (chat,))

    def lacking_vectors(self) -> list[Named]:
        wanting = map(
            self.named, self._store.execute("SELECT * FROM documents WHERE wants_vectors AND active ORDER BY id DESC")
        )
        return [named for named in wanting if not Path(named[0], VECTORS_FILE).exists()]

    def sweep(self) -> None:
        """Remove what an interrupted upload left. If records were lost, what looks left over may be all there is."""
        known = {row["folder"] for row in self._store.execute("SELECT folder FROM documents")}
        trusted_since = float(self._store.get("rebuilt_at") or 0)
        for folder in self._root.glob("*") if not self._store.fault else ():
            if folder.name not in known and folder.stat().st_mtime > trusted_since:
                shutil.rmtree(folder, ignore_errors=True)
