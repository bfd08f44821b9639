"""The tools that there are. They can come and go, so readers get a snapshot that never changes."""

import itertools
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import MappingProxyType

from actors.common.toolkit.tool import Tool


class Catalogue:
    def __init__(self, tools: Iterable[Tool]) -> None:
        by_name: dict[str, Tool] = {}
        by_command: dict[str, Tool] = {}
        for found in tools:
            if found.name in by_name or found.slash in by_command:
                raise ValueError(f"{found.name} is declared twice")
            by_name[found.name] = found
            if found.slash:
                by_command[found.slash] = found
        self.by_name: Mapping[str, Tool] = MappingProxyType(by_name)
        self.by_command: Mapping[str, Tool] = MappingProxyType(by_command)

    def __iter__(self) -> Iterator[Tool]:
        return iter(self.by_name.values())


class Registry:
    def __init__(self, built_in: Iterable[Tool]) -> None:
        self._lock = threading.Lock()
        self._by_publisher = {"": tuple(built_in)}
        self.current = Catalogue(self._by_publisher[""])
        self.on_change: Callable[[], object] = lambda: None

    def publish(self, publisher: str, tools: Iterable[Tool]) -> None:
        """In place of that publisher's earlier ones. If a name is taken, it raises ValueError and changes nothing."""
        with self._lock:
            by_publisher = {**self._by_publisher, publisher: tuple(tools)}
            self.current = Catalogue(itertools.chain.from_iterable(by_publisher.values()))
            self._by_publisher = by_publisher
        self.on_change()
