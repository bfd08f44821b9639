"""Which host each chat is on, and its folder on each. Only the gate changes them."""

import os

from actors.common.storage.store import Store


class Whereabouts:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._home = os.path.expanduser("~")

    def host_of(self, chat: str) -> str:
        return self._store.get(f"host:{chat}") or ""

    def folder_of(self, chat: str, host: str | None) -> str:
        return self._store.get(_folder_key(chat, host)) or ("~" if host else self._home)

    def move(self, chat: str, host: str) -> None:
        self._store.set(f"host:{chat}", host or None, keep=True)

    def enter(self, chat: str, host: str, folder: str) -> None:
        """An empty folder is the home folder."""
        self._store.set(_folder_key(chat, host), folder or None)

    def reset(self, chat: str) -> None:
        """It stays on its host."""
        self._store.set(_folder_key(chat, ""), None)
        self._store.forget(f"cwd:{chat}@")


def _folder_key(chat: str, host: str | None) -> str:
    return f"cwd:{chat}@{host}" if host else f"cwd:{chat}"
