"""The supervision tree and the catalogue of tools, as data."""

from functools import partial

from actors.agent.actor import AgentActor
from actors.agent.choosing import Choosing
from actors.approvals.actor import GateActor
from actors.approvals.audit import Audit
from actors.approvals.away import Away
from actors.approvals.cancelling import Cancelling
from actors.approvals.jobs import Jobs
from actors.approvals.locking import Locking
from actors.approvals.placing import Placing
from actors.approvals.questions import Questions
from actors.approvals.remote_prompts import RemotePrompts
from actors.channel.board_actor import BoardActor
from actors.channel.discord.channel import WebhookChannel
from actors.channel.discord.webhook import WebhookActor
from actors.channel.inbound.actor import InboundActor
from actors.channel.telegram.actor import TelegramActor
from actors.channel.telegram.channel import TelegramChannel
from actors.channel.terminal.control import ControlActor
from actors.common.runtime.actor import FridayActor, Shared
from actors.common.runtime.channel import Channel
from actors.common.settings import Settings
from actors.common.toolkit.catalogue import Catalogue
from actors.common.toolkit.tool import declared_in
from actors.hosts import everywhere, managing
from actors.hosts.supervisor import HostsSupervisor
from actors.mcp.supervisor import McpSupervisor
from actors.messages import (
    AGENT,
    BOARD,
    CONTROL,
    DISCORD,
    GATE,
    HOSTS,
    INBOUND,
    MCP,
    NOTIFIER,
    PANES,
    RAG,
    ROUTER,
    SCHEDULER,
    SHELL,
    STT,
    TELEGRAM,
    TOOLS,
    WEB,
)
from actors.notifier.actor import NotifierActor
from actors.rag.actor import RagActor
from actors.router.about import About
from actors.router.actor import RouterActor
from actors.router.attaching import Attaching
from actors.scheduler import countdown
from actors.scheduler.actor import SchedulerActor
from actors.scheduler.checks.tools import CheckTools
from actors.scheduler.goals import tools as goal_tools
from actors.scheduler.reminders import changing as reminder_changes
from actors.scheduler.reminders import tools as reminders
from actors.scheduler.triggers import tools as trigger_tools
from actors.shell.following import Following
from actors.shell.history import History
from actors.shell.panes.actor import PanesActor
from actors.shell.saved import SavedCommands
from actors.shell.supervisor import ShellSupervisor
from actors.stt.actor import SttActor
from actors.tools import (
    browsing,
    calculator,
    changing,
    containers,
    desktop,
    development,
    editing,
    lists,
    looking,
    naming,
    network,
    notes,
    processes,
    searching,
    services,
    settings,
    sound,
    system,
    time_of_day,
    transfer,
    trash,
    undo,
    upkeep,
    weather,
)
from actors.tools.actor import ToolsActor
from actors.tools.listing import Listing
from actors.web.actor import WebActor
from supervisors.actor import Child
from supervisors.spec import Policy

# In starting order: the wires come last, so that nothing arrives before it can be answered.
ACTORS: dict[str, type[FridayActor]] = {
    NOTIFIER: NotifierActor,
    HOSTS: HostsSupervisor,
    SHELL: ShellSupervisor,
    PANES: PanesActor,
    TOOLS: ToolsActor,
    MCP: McpSupervisor,
    AGENT: AgentActor,
    RAG: RagActor,
    STT: SttActor,
    WEB: WebActor,
    SCHEDULER: SchedulerActor,
    GATE: GateActor,
    ROUTER: RouterActor,
    CONTROL: ControlActor,
    INBOUND: InboundActor,
    BOARD: BoardActor,
    DISCORD: WebhookActor,
    TELEGRAM: TelegramActor,
}

# No message can be answered without these, so their mail waits for them and they are retried sooner.
ESSENTIAL = {NOTIFIER, GATE, ROUTER, TELEGRAM}

REMOTE_CONTROL = (HOSTS, SHELL, PANES, TOOLS, MCP, AGENT, RAG, STT, WEB, SCHEDULER)

# Where tools are declared, the actor that runs them, and their topic in /help.
DECLARATIONS: tuple[tuple[object, str, str], ...] = (
    (ShellSupervisor, SHELL, "Shell"),
    (Jobs, GATE, "Shell"),
    (History, SHELL, "Shell"),
    (SavedCommands, SHELL, "Shell"),
    (PanesActor, PANES, "Shell"),
    (Attaching, ROUTER, "Shell"),
    (managing, HOSTS, "Machines"),
    (everywhere, HOSTS, "Machines"),
    (Placing, GATE, "Machines"),
    (looking, TOOLS, "System"),
    (system, TOOLS, "System"),
    (processes, TOOLS, "System"),
    (services, TOOLS, "System"),
    (containers, TOOLS, "System"),
    (network, TOOLS, "System"),
    (Listing, TOOLS, "Files"),
    (browsing, TOOLS, "Files"),
    (searching, TOOLS, "Files"),
    (editing, TOOLS, "Files"),
    (Following, SHELL, "Files"),
    (changing, TOOLS, "Files"),
    (trash, TOOLS, "Files"),
    (transfer, TOOLS, "Files"),
    (desktop, TOOLS, "Desktop"),
    (sound, TOOLS, "Desktop"),
    (development, TOOLS, "Coding"),
    (time_of_day, TOOLS, "Everyday"),
    (weather, TOOLS, "Everyday"),
    (calculator, TOOLS, "Everyday"),
    (notes, TOOLS, "Everyday"),
    (lists, TOOLS, "Everyday"),
    (naming, TOOLS, "Everyday"),
    (undo, TOOLS, "Everyday"),
    (reminders, SCHEDULER, "Reminders"),
    (reminder_changes, SCHEDULER, "Reminders"),
    (countdown, SCHEDULER, "Everyday"),
    (goal_tools, SCHEDULER, "Reminders"),
    (trigger_tools, SCHEDULER, "Alerts"),
    (CheckTools, SCHEDULER, "Alerts"),
    (RagActor, RAG, "Documents"),
    (SttActor, STT, "Documents"),
    (WebActor, WEB, "Web"),
    (AgentActor, AGENT, "Model"),
    (Choosing, AGENT, "Model"),
    (McpSupervisor, MCP, "Model"),
    (Cancelling, GATE, "Safety"),
    (Locking, GATE, "Safety"),
    (Audit, GATE, "Safety"),
    (Questions, GATE, "FRIDAY"),
    (RemotePrompts, GATE, "Coding"),
    (Away, GATE, "Coding"),
    (About, ROUTER, "FRIDAY"),
    (RouterActor, ROUTER, "FRIDAY"),
    (settings, TOOLS, "FRIDAY"),
    (upkeep, TOOLS, "FRIDAY"),
)


def catalogue() -> Catalogue:
    return Catalogue(tool for holder, actor, group in DECLARATIONS for tool in declared_in(holder, actor, group))


def channels(settings: Settings) -> tuple[Channel, ...]:
    return (TelegramChannel(settings), WebhookChannel(settings))


def children(shared: Shared) -> list[Child]:
    wanted = {
        TELEGRAM: bool(shared.settings.telegram_token) and shared.mode != "chat",
        INBOUND: bool(shared.settings.listen) and shared.mode != "chat",
        DISCORD: bool(shared.settings.discord_webhook_url),
        BOARD: shared.settings.remote_questions_channel in ("slack", "discord"),
        **dict.fromkeys(REMOTE_CONTROL, shared.mode != "questions"),
    }
    return [
        Child(name, partial(kind, shared=shared), name in ESSENTIAL, Policy(slow_retry=3 if name in ESSENTIAL else 60))
        for name, kind in ACTORS.items()
        if wanted.get(name, True)
    ]
