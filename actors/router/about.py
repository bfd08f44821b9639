"""What FRIDAY says of itself."""

from dataclasses import replace

from actors.common.runtime.actor import FridayActor
from actors.common.toolkit.phrases import phrase
from actors.common.toolkit.tool import BY_OWNER, BY_OWNERS_WORD, tool
from actors.messages import NO_EFFECTS, Call, Reply
from actors.router.help import WELCOME, help_on
from actors.router.status import status_of_parts

_FEATURE = r"(?P<choice>(?:reminder|timer|trigger|alert|goal|voice note|setting)s?|time ?zone|quiet hours)"


class About:
    def __init__(self, router: FridayActor) -> None:
        self._router = router

    @tool(
        NO_EFFECTS,
        "What I can do",
        while_locked=True,
        command="help [topic]",
        button=True,
        origins=BY_OWNERS_WORD,
        audited=False,
        phrases=(
            phrase(r"help|what can you do|(?:show |list )?(?:your |the )?commands|i(?: am|'?m) confused"),
            phrase(rf"how (?:do|can) i (?:set|make|add|create|change|use|send)(?: up)? (?:an? |the |my )?{_FEATURE}"),
            phrase(rf"how (?:do|does) (?:an? |the )?{_FEATURE} work"),
            phrase(rf"help (?:with|on) {_FEATURE}"),
        ),
    )
    def help(self, call: Call, *, choice: str = "") -> Reply:
        return replace(help_on(self._router.shared.catalogue, choice), replaces_pressed=True)

    @tool(NO_EFFECTS, "Say hello", while_locked=True, command="start", in_help=False, origins=BY_OWNER, audited=False)
    def start_chat(self, call: Call) -> Reply:
        return WELCOME

    @tool(
        NO_EFFECTS,
        "The health of each of my parts",
        while_locked=True,
        without_remote_control=True,
        command="status [all]",
        for_services="service_status",
        button=True,
        origins=BY_OWNERS_WORD,
        audited=False,
        phrases=(phrase(r"(?:what is )?your status|status"),),
    )
    def status(self, call: Call, *, choice: str = "") -> Reply:
        return status_of_parts(self._router, call.chat, in_full=choice.lower() == "all")
