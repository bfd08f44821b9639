"""What FRIDAY says of itself."""

from actors.common.runtime.actor import FridayActor
from actors.common.runtime.health import describe_actor, memory_used
from actors.common.text.formatting import bold, lines, paragraphs
from actors.common.text.quantities import size
from actors.common.toolkit.phrases import phrase
from actors.common.toolkit.tool import BY_OWNER, BY_OWNERS_WORD, tool
from actors.messages import NO_EFFECTS, Call, Reply
from actors.router.help import help_text


class About:
    def __init__(self, router: FridayActor) -> None:
        self._router = router

    @tool(
        NO_EFFECTS,
        "What I can do",
        while_locked=True,
        command="help",
        origins=BY_OWNERS_WORD,
        audited=False,
        phrases=(phrase(r"help|what can you do|(?:show |list )?(?:your |the )?commands"),),
    )
    def help(self, call: Call) -> Reply:
        return Reply(help_text(self._router.shared.catalogue))

    @tool(NO_EFFECTS, "Say hello", while_locked=True, command="start", in_help=False, origins=BY_OWNER, audited=False)
    def start_chat(self, call: Call) -> Reply:
        greeting = "Hello, I am FRIDAY. I run this machine for you."
        return Reply(paragraphs(greeting, help_text(self._router.shared.catalogue)))

    @tool(
        NO_EFFECTS,
        "The health of each of my parts",
        while_locked=True,
        without_remote_control=True,
        command="status",
        origins=BY_OWNERS_WORD,
        audited=False,
        phrases=(phrase(r"(?:what is )?your status|status"),),
    )
    def status(self, call: Call) -> Reply:
        healths, fault = self._router.supervisor.health(), self._router.store.fault
        well = all(health.state == "running" and not health.stuck for health in healths) and not fault
        memory = memory_used(self._router.shared.hosts.link("").keeper_pid)
        heading = (bold("FRIDAY is well" if well else "FRIDAY has trouble"), f" · memory {size(memory)}")
        unsaved = f"⚠️ Nothing is being saved: {fault}." if fault else None
        return Reply(lines(heading, unsaved, "", *(describe_actor(vars(health)) for health in healths)))
