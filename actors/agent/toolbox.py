"""Describing tools to a model. Not all would fit a small one, so it gets the likely ones and can ask for more."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

from actors.agent.model import size_of
from actors.common.toolkit.catalogue import Catalogue
from actors.common.toolkit.search_words import nearest
from actors.common.toolkit.tool import Offer, Reach, Tool
from actors.messages import Origin

MORE = "more_tools"
FIRST_OFFER_BYTES = 4700
MOST_LIKELY, MOST_FROM_A_SERVER = 6, 5
# A server with more tools than this is named in their place.
_MOST_NAMED = 12
_NAMES = {"type": "array", "items": {"type": "string"}}


def _function(name: str, description: str, parameters: dict[str, Any]) -> dict[str, Any]:
    return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}


def _object(properties: dict[str, Any], required: list[str]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, **({"required": required} if required else {})}


def schema(tool: Tool, *, with_hosts: bool = False) -> dict[str, Any]:
    if tool.json_schema:
        return _function(tool.name, tool.hint, json.loads(tool.json_schema))
    parameters = [parameter for parameter in tool.parameters.values() if parameter.name != "choice"]
    properties = {parameter.name: parameter.schema() for parameter in parameters}
    if with_hosts and tool.reach is Reach.ANY_HOST and tool.fixed_host is None:
        properties["host"] = {"type": "string"}
    required = [parameter.name for parameter in parameters if parameter.required]
    return _function(tool.name, tool.hint or tool.summary, _object(properties, required))


def _server_of(tool: Tool) -> str:
    return tool.name.partition("__")[0] if tool.json_schema else ""


class Toolbox:
    """Providers cache the start of a request, and tools come first in it. So their order only ever grows at its end."""

    def __init__(self, catalogue: Catalogue, *, with_hosts: bool = False, is_here: bool = True) -> None:
        self._with_hosts = with_hosts
        self.usable = {
            tool.name: tool
            for tool in catalogue
            if Origin.MODEL in tool.origins
            and tool.is_available()
            and (is_here or tool.reach is not Reach.THIS_MACHINE)
        }
        self.offered: list[str] = []

    def _size(self, names: Iterable[str]) -> int:
        return size_of([schema(self.usable[name], with_hosts=self._with_hosts) for name in names])

    def choose(
        self, request: str, by_meaning: Iterable[str], needed: Iterable[str], earlier: list[str], room: int
    ) -> None:
        """Those of the chat's last turn stay, until they and the new ones outgrow `room`."""
        tools = list(self.usable.values())
        by_words = [tool.name for tool in nearest(tools, request)]
        likely = list(dict.fromkeys([*by_words[:2], *by_meaning, *by_words]))[:MOST_LIKELY]
        always, if_room = (
            [tool.name for tool in tools if tool.offer is offer] for offer in (Offer.ALWAYS, Offer.IF_ROOM)
        )
        left, chosen = FIRST_OFFER_BYTES - size_of(self._more()), []
        for name in dict.fromkeys(name for name in (*always, *needed, *likely, *if_room) if name in self.usable):
            if (length := self._size([name])) <= left or name in needed:
                left -= length
                chosen.append(name)
        kept = [name for name in earlier if name in self.usable]
        grown = list(dict.fromkeys([*kept, *(name for name in chosen if name not in if_room or name in likely)]))
        self.offered = grown if kept and self._size(grown) <= room else chosen

    def offer(self, names: Iterable[str]) -> list[str]:
        """Add tools to the offer; returns those that exist."""
        known = [name for name in names if name in self.usable]
        self.offered = list(dict.fromkeys([*self.offered, *known]))
        return known

    def load(self, words: list[str]) -> str:
        """For the model's own call. A server's name gets the names of its tools, and other words pick among those."""
        loaded, said = self.offer(words), []
        for server in dict.fromkeys(word.rstrip("_") for word in words):
            if tools := [tool for tool in self.usable.values() if server and _server_of(tool) == server]:
                fitting = nearest(tools, " ".join(word for word in words if word.rstrip("_") != server))
                loaded += self.offer(tool.name for tool in fitting[:MOST_FROM_A_SERVER])
                said.append(f"{server} has: {' '.join(tool.name for tool in tools)}.")
        if loaded:
            said.insert(0, f"Loaded: {', '.join(loaded)}.")
        return " ".join(said) or "Error: no such tools."

    def _more(self) -> dict[str, Any]:
        """It lists the same names whatever has been loaded, so that it can be cached."""
        servers = Counter(filter(None, map(_server_of, self.usable.values())))
        is_grouped = servers.total() > _MOST_NAMED
        names = [
            name
            for name, tool in self.usable.items()
            if tool.offer is not Offer.ALWAYS and not (is_grouped and tool.json_schema)
        ]
        grouped = f". Or name a server to list its tools: {' '.join(servers)}" if is_grouped else ""
        return _function(
            MORE, f"Load any of these tools: {' '.join(names)}{grouped}", _object({"names": _NAMES}, ["names"])
        )

    def schemas(self) -> list[dict[str, Any]]:
        return [self._more(), *(schema(self.usable[name], with_hosts=self._with_hosts) for name in self.offered)]
