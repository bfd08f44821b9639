"""Several requests in one message."""

import re
from collections.abc import Iterator

from actors.messages import Step
from actors.router.rules import JOINT, LONGEST_REQUEST, Found, Rules

MOST_REQUESTS = 5
MOST_JOINTS = 8

Reading = tuple[Step, ...]


def halves_of(text: str) -> Iterator[tuple[str, str]]:
    """Each way to cut it in two, but for those inside a quotation."""
    for joint in list(JOINT.finditer(text))[:MOST_JOINTS]:
        first, second = text[: joint.start()].strip(), text[joint.end() :].strip()
        if first and second and len(re.findall(r'["“”`]', first)) % 2 == 0:
            yield first, second


def with_verb_of(first: str, second: str) -> str | None:
    """In "restart nginx and cron", the second request is "restart cron"."""
    stem = re.sub(r"(?i)(?: the| my)? \S+$", "", first)
    return f"{stem} {second}" if len(second.split()) <= 2 and stem != first else None


def _continued(first: Found, said: str) -> Found | None:
    args = first.tool.continues(first.args, said.rstrip("?.!")) if first.tool.continues else None
    return None if args is None else Found(first.tool, args, first.host)


def _in_order(rules: Rules, text: str, before: Found | None, room: int, said_before: str = "") -> list[Found]:
    """All of the text as requests, or none."""

    def one(part: str) -> Found | None:
        found = rules.match(part) or (_continued(before, part) if before else None)
        if not found and before and (repeated := with_verb_of(said_before, part)):
            again = rules.match(repeated)
            found = again if again and again.tool is before.tool and not again.tool.effects.stores else None
        return None if found and found.tool.secret else found

    for head, tail in halves_of(text) if room > 1 else ():
        first = one(head)
        if first and not first.tool.missing(first.args) and (rest := _in_order(rules, tail, first, room - 1, head)):
            return [first, *rest]
    last = one(text) if before else None
    return [last] if last else []


def readings_of(rules: Rules, text: str, whole: Found | None) -> tuple[Reading, ...]:
    """What the exact rules make of a message: nothing, one reading, or two for the owner to choose from.

    `whole` is what they make of it as one request.
    """
    may_be_several = len(text) <= LONGEST_REQUEST and not (whole and not whole.tool.continues)
    several = _in_order(rules, text, None, MOST_REQUESTS) if may_be_several else []
    if whole and several and not (several[1].tool is whole.tool and whole.tool.effects.stores):
        several = []
    if not several:
        return ((whole.step,),) if whole else ()
    steps, as_one = tuple(found.step for found in several), rules.match_swallowing(text)
    # In "note that it rains and take a screenshot", the note may go on to the end.
    is_open = as_one and as_one.args.keys() >= several[0].args.keys() and several[1].tool is not as_one.tool
    return (steps, (as_one.step,)) if as_one and is_open else (steps,)
