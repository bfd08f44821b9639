"""Reading which host a request is for."""

import re
from dataclasses import replace

from actors.common.machine.destinations import ALL
from actors.common.machine.hosts import Hosts
from actors.messages import Incoming

_EVERY_HOST = r"all(?: (?:my |the )?(?:hosts|machines|servers))?|every (?:host|machine|server)"
_ON_A_HOST = re.compile(
    r"(?i)(?<!certificate)(?<!cert)(?:^| )(?:on|of|from) "
    rf"(?:(?P<all>{_EVERY_HOST})|(?:the |my )?(?P<name>[\w.@:-]{{0,99}}\w))(?=$|[ ,:?.!])[,:]?"
)
# After one of these, words may be a command's or a quotation's own.
_LITERAL = re.compile(r"[\"“`!]|=>")
_THIS_MACHINE = re.compile(r"(?i)\bthis (?:machine|computer|pc|laptop)\b")
_HOW_IS = re.compile(
    r"(?i)(?:how(?: is|['’]?s) (?P<name>[\w.@:-]{1,100}?)(?: doing)?"
    r"|is (?P<other>[\w.@:-]{1,100}) (?:up|ok|okay|alive|online))[ ?]*"
)
LONGEST_SEARCHED = 1000


def split_off_host(text: str, hosts: Hosts) -> tuple[str, str] | None:
    """ "disk space on vps" without its host, and that host or ALL."""
    if not hosts.destinations or len(text) > LONGEST_SEARCHED:
        return None
    if (asked := _HOW_IS.fullmatch(text)) and (host := hosts.named(asked["name"] or asked["other"])):
        return "how is the machine", host
    literal = _LITERAL.search(text.rstrip("!"))
    for found in reversed(list(_ON_A_HOST.finditer(text))):
        host = ALL if found["all"] else hosts.named(found["name"])
        is_last = not text[found.end() :].strip(" ?.!")
        is_literal = literal and found.start() > literal.start() and not (is_last and literal[0] in '"“')
        if host is not None and not is_literal:
            return (text[: found.start()] + text[found.end() :]).strip(), host
    return (text, "") if _THIS_MACHINE.search(text) and not literal else None


def after_host(incoming: Incoming, start: int) -> tuple[str, Incoming | None]:
    """For "/on vps uptime", where `start` is after the command: the name, and the request as if sent by itself."""
    found = re.compile(r"([^\s,]{0,200}?)[,:]?(?:\s+|$)").match(incoming.text, start)
    if not found or found.end() == len(incoming.text):
        return "", None
    cut = found.end()
    entities = tuple(replace(e, start=max(e.start - cut, 0), end=e.end - cut) for e in incoming.entities if e.end > cut)
    return found[1], replace(incoming, text=incoming.text[cut:], entities=entities)
