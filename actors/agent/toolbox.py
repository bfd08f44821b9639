"""Describing tools to a model. Not all would fit a small one, so it gets the likely ones and can ask for more."""

import json
from typing import Any

from actors.common.toolkit.catalogue import Catalogue
from actors.common.toolkit.search_words import nearest
from actors.common.toolkit.tool import Offer, Reach, Tool
from actors.messages import Origin

MORE = "more_tools"
FIRST_OFFER_BYTES = 4300
_NAMES = {"type": "array", "items": {"type": "string"}}


def _function(name: str, description: str, properties: dict[str, Any], required: list[str]) -> dict[str, Any]:
    parameters = {"type": "object", "properties": properties, **({"required": required} if required else {})}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}


def schema(tool: Tool, *, with_hosts: bool = False) -> dict[str, Any]:
    parameters = [parameter for parameter in tool.parameters.values() if parameter.name != "choice"]
    properties = {parameter.name: parameter.schema() for parameter in parameters}
    if with_hosts and tool.reach is Reach.ANY_HOST and tool.fixed_host is None:
        properties["host"] = {"type": "string"}
    return _function(tool.name, tool.hint or tool.summary, properties, [p.name for p in parameters if p.required])


class Toolbox:
    def __init__(
        self, catalogue: Catalogue, request: str, also: tuple[str, ...] = (), *, with_hosts: bool = False
    ) -> None:
        self._with_hosts = with_hosts
        self.usable = {tool.name: tool for tool in catalogue if Origin.MODEL in tool.origins}
        likely = [tool.name for tool in nearest(self.usable.values(), request)[:6]]
        always = [name for name, tool in self.usable.items() if tool.offer is Offer.ALWAYS]
        if_room = [name for name, tool in self.usable.items() if tool.offer is Offer.IF_ROOM]
        room = FIRST_OFFER_BYTES - sum(len(name) + 1 for name in self.usable) - 250
        self._offered: set[str] = set()
        for name in dict.fromkeys(name for name in (*also, *always, *likely, *if_room) if name in self.usable):
            room -= len(json.dumps(schema(self.usable[name], with_hosts=with_hosts), separators=(",", ":"))) - len(name)
            if room < 0:
                break
            self._offered.add(name)

    def offer(self, names: list[str]) -> list[str]:
        """Add tools to the offer; returns those that exist."""
        known = [name for name in names if name in self.usable]
        self._offered.update(known)
        return known

    def schemas(self) -> list[dict[str, Any]]:
        rest = " ".join(name for name in self.usable if name not in self._offered)
        more = _function(MORE, f"Load any of these tools: {rest}", {"names": _NAMES}, ["names"])
        return [
            *(schema(tool, with_hosts=self._with_hosts) for name, tool in self.usable.items() if name in self._offered),
            more,
        ]
