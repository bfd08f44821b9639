"""The table of tools in docs/commands.md. Run `python -m ops.tool_table` to rewrite it."""

from pathlib import Path

from actors.messages import Origin
from friday.tree import catalogue

PAGE = Path(__file__).parents[1] / "docs/commands.md"
HEADER = "| Tool | Command | Does | Risk | Model | For example |\n|---|---|---|---|---|---|\n"


def page():
    rows = []
    for tool in catalogue():
        if tool.command or tool.example or Origin.MODEL in tool.origins:
            command = f"`/{tool.command}`".replace("|", "\\|") if tool.command else ""
            cells = (
                f"`{tool.name}`",
                command,
                tool.summary,
                tool.risk,
                "yes" * (Origin.MODEL in tool.origins),
                tool.example,
            )
            rows.append(f"| {' | '.join(cells)} |\n")
    return PAGE.read_text().partition(HEADER)[0] + HEADER + "".join(rows)


if __name__ == "__main__":
    PAGE.write_text(page())
