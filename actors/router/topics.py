"""The topics of /help. A tool belongs to the one that its group names."""

from typing import NamedTuple

from actors.common.text.formatting import code, lines
from actors.messages import Body


class Topic(NamedTuple):
    name: str
    icon: str
    about: Body
    # Other words that open it.
    also: tuple[str, ...] = ()
    is_in_welcome: bool = False


TOPICS = (
    Topic(
        "Shell",
        "💻",
        lines(
            (code("!command"), " — Run it in this chat's shell, which keeps its folder and variables"),
            (code("> text"), " — Answer a prompt. A password is deleted from the chat"),
            (code("!!"), " — Run the last command again"),
        ),
        ("terminal", "bash", "sudo", "tmux", "saved"),
        is_in_welcome=True,
    ),
    Topic(
        "System", "📊", ("Load, processes, services, containers and the network.",), ("services", "docker", "network")
    ),
    Topic("Machines", "🖥", ("Any host that this machine reaches by SSH.",), ("ssh", "servers")),
    Topic("Files", "📁", ("What I delete goes to the trash.",), ("folders",)),
    Topic(
        "Documents",
        "📄",
        lines(
            "Send a PDF, sheet, Word file, e-mail or photo of a page, and then ask about it.",
            "A voice note is taken as if you had typed it. It is transcribed on this machine.",
        ),
        ("pdf", "sheets", "speech", "voice notes"),
        is_in_welcome=True,
    ),
    Topic("Alerts", "🔔", ("I watch sites, disks, containers and backups, and tell you once.",), ("monitoring",), True),
    Topic("Reminders", "⏰", ("Reminders, timers and goals.",), ("timers", "alarms"), True),
    Topic("Everyday", "🗒", ("Notes, lists, sums, the time and the weather.",), ("lists",)),
    Topic("Web", "🌐", ("Answers come with their sources.",), ("search", "internet")),
    Topic("Model", "🧠", ("With a model, ask anything. It asks you before it changes the machine.",), ("ai", "llm")),
    Topic(
        "Coding",
        "🤖",
        ("Coding agents and scripts can ask you here.",),
        ("agents", "git", "development", "claude", "codex"),
    ),
    Topic("Desktop", "🖱", ("This machine's screen, clipboard and sound.",), ("clipboard",)),
    Topic("Safety", "🔒", ("Whoever has this chat has your machines.",), ("security", "pin")),
    Topic(
        "FRIDAY",
        "⚙️",
        ("Looking after me. ", code("!friday backup ~/friday.tar.gz"), " saves all that I know."),
        ("upkeep", "care", "config", "backup"),
    ),
)
