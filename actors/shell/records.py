"""The shells that keepers hold for FRIDAY, as they are stored."""

from dataclasses import astuple

from actors.common.storage.store import Store
from supervisors.record import record


@record
class Shell:
    id: str
    chat: str
    host: str
    # A temporary shell ends when it has nothing more to run.
    temporary: bool
    owners_files: bool
    # Its host cannot run a keeper, so it is a shell here that runs ssh for each command.
    is_plain: bool = False
    only_for_run: str = ""

    @property
    def keepers_host(self) -> str:
        return "" if self.is_plain else self.host


class Shells:
    def __init__(self, store: Store) -> None:
        self._store = store

    def save(self, shell: Shell) -> None:
        self._store.execute("INSERT OR REPLACE INTO shells VALUES (?, ?, ?, ?, ?, ?, ?)", astuple(shell))

    def remove(self, shell_id: str) -> None:
        self._store.execute("DELETE FROM shells WHERE id = ?", (shell_id,))

    def all(self) -> list[Shell]:
        return [Shell(*row) for row in self._store.execute("SELECT * FROM shells ORDER BY rowid")]

    def find(self, shell_id: str) -> Shell | None:
        return next(
            (Shell(*row) for row in self._store.execute("SELECT * FROM shells WHERE id = ?", (shell_id,))), None
        )
