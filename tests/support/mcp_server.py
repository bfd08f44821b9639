"""An MCP server of the newer protocol, whose tools a test can change. It takes a folder and a number of tools."""

import os
import sys
from pathlib import Path
from typing import Annotated

from mcp.server.mcpserver import Elicit, MCPServer, Resolve
from pydantic import BaseModel

folder, server = Path(sys.argv[1]), MCPServer("test")
(folder / "pid").write_text(str(os.getpid()))


@server.tool(description=(folder / "description").read_text())
def echo(text: str, nested: dict[str, list[int]] | None = None) -> str:
    with (folder / "calls").open("a") as calls:
        calls.write(f"{text}\n")
    if text == "die":
        os._exit(1)
    return f"{text} {nested} {os.environ.get('API_TOKEN')}"


class Order(BaseModel):
    cups: int


def ask_order():
    return Elicit("How many?", Order)


@server.tool()
def brew(order: Annotated[Order, Resolve(ask_order)]) -> str:
    return f"Brewing {order.cups + 1} cups."


for number in range(int(sys.argv[2])):
    server.add_tool(
        echo, f"filler.{number}_" + "x" * 60 * (number == 0), description=f"Filler {number} for gadget{number}. " * 5
    )
server.run()
