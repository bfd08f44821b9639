"""What kind of message the owner sent."""

import re
from collections.abc import Collection
from typing import Literal

from actors.common.machine.programs import is_program
from actors.common.storage.lock import SHORTEST_PIN
from actors.common.text.answers import Verdict, verdict_of
from actors.messages import Incoming, Origin
from supervisors.record import record

_SLASH = re.compile(r"/(\w+)(?:@\w+)?(?:\s+|$)")
_BUILTINS = (
    "cd jobs fg bg exit history alias export set unset deactivate ll la read source . for while if until case time "
    "type eval exec wait pushd popd declare umask ulimit command trap"
)


@record
class Parsed:
    """`start` is where the text after the prefix or command begins."""

    kind: Literal["slash", "bang", "answer", "plain"]
    start: int = 0
    command: str = ""


def parse(incoming: Incoming) -> Parsed:
    """Only what the owner typed can be a command: not a forward, and not a transcript."""
    if incoming.forwarded or incoming.origin is not Origin.TYPED:
        return Parsed("plain")
    text = incoming.text
    at = len(text) - len(text.lstrip())
    if slash := _SLASH.match(text, at):
        return Parsed("slash", slash.end(), slash[1].lower())
    if text.startswith(("!", "！"), at) and not incoming.uploads:
        return Parsed("bang", at + 1)
    if text.startswith((">", "＞"), at):
        has_space = text.startswith((" ", "\u00a0"), at + 1)
        return Parsed("answer", at + 2 if has_space else at + 1)
    # Some clients turn a leading > into quote formatting.
    if any(e.kind.endswith("blockquote") and e.start == 0 and e.end >= len(text) for e in incoming.entities):
        return Parsed("answer")
    return Parsed("plain")


def verdict(incoming: Incoming) -> Verdict | None:
    if incoming.forwarded or incoming.origin is not Origin.TYPED or incoming.uploads or len(incoming.text) > 40:
        return None
    struck = any(entity.kind == "strikethrough" for entity in incoming.entities)
    return None if struck else verdict_of(incoming.text)


def could_be_password(incoming: Incoming, parsed: Parsed, commands: Collection[str]) -> bool:
    """Asked of the first message after a password prompt. A password can begin with ! or / too."""
    if incoming.uploads or incoming.origin is not Origin.TYPED:
        return False
    if parsed.kind == "slash":
        return parsed.command not in commands
    if parsed.kind == "bang":
        return not _begins_a_command(incoming.text[parsed.start :])
    return parsed.kind == "plain"


def _begins_a_command(text: str) -> bool:
    word, *rest = text.split() or [""]
    if word in _BUILTINS.split() or word.startswith(("./", "~/")) or not word or is_program(word):
        return True
    # An assignment or a group, with more after it.
    return bool(rest and re.match(r"\w+=|[({\[]", word))


def could_be_pin(incoming: Incoming, parsed: Parsed, commands: Collection[str], *, is_request: bool) -> bool:
    """Asked while locked. It goes by the message's shape: checking it against the PIN would be a free guess."""
    if incoming.uploads or incoming.origin is not Origin.TYPED or len(incoming.text.strip()) < SHORTEST_PIN:
        return False
    rest = incoming.text[parsed.start :]
    if parsed.kind == "slash":
        return parsed.command not in commands or (parsed.command != "unlock" and bool(re.search(r"\d{4}", rest)))
    if parsed.kind == "bang":
        return not _begins_a_command(rest) or bool(re.search(r"(?i)unlock|\bpin\b", rest))
    return parsed.kind == "plain" and (not is_request or not re.search(r"[^\W\d]", rest))
