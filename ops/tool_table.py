"""The table of tools in docs/commands.md. Run `python -m ops.tool_table` to rewrite it."""

from pathlib import Path

from actors.common.toolkit.tool import Reach
from actors.messages import Origin, Reads
from friday.tree import catalogue

PAGE = Path(__file__).parents[1] / "docs/commands.md"
HEADER = "| Tool | Command | Does | Effects | Model | Hosts | For example |\n|---|---|---|---|---|---|---|\n"


def effects(tool):
    declared = tool.effects
    words = {
        "reads private data": declared.reads is Reads.PRIVATE,
        "reads secrets": declared.reads is Reads.SECRETS,
        "returns outside text": declared.returns_outside,
        "sends text out": declared.sends or declared.contacts,
        "stores text": declared.stores,
        f"changes {declared.changes.name.lower()}": declared.changes,
        "runs while locked": tool.while_locked,
    }
    return ", ".join(word for word, applies in words.items() if applies)


def page():
    rows = []
    for tool in catalogue():
        if tool.command or tool.example or Origin.MODEL in tool.origins:
            command = f"`/{tool.command}`".replace("|", "\\|") if tool.command else ""
            cells = (
                f"`{tool.name}`",
                command,
                tool.summary,
                effects(tool),
                "yes" if Origin.MODEL in tool.origins else "",
                {Reach.ANY_HOST: "any", Reach.THIS_MACHINE: "here only"}.get(tool.reach, ""),
                tool.example,
            )
            rows.append(f"| {' | '.join(cells)} |\n")
    return PAGE.read_text().partition(HEADER)[0] + HEADER + "".join(rows)


if __name__ == "__main__":
    PAGE.write_text(page())
