"""From what was typed to a tool and its arguments."""

import json
from dataclasses import replace
from typing import Any

from actors.common.machine.destinations import ALL
from actors.common.machine.hosts import Hosts
from actors.common.text.formatting import clip, code, fail, units
from actors.common.text.links import spell_out_links
from actors.common.text.spelling import near_matches
from actors.common.toolkit.catalogue import Catalogue
from actors.common.toolkit.refusal import HeldSecret, Refusal
from actors.common.toolkit.tool import Reach, Tool
from actors.messages import TERMINAL, AskedFor, Incoming, Origin, Prompting, Reply, Source, Step
from actors.router import grammar
from actors.router.elsewhere import split_off_host
from actors.router.typography import Repair, repair, repair_command
from supervisors.record import record

# Telegram Desktop cuts a long text somewhere past this length, and the first piece looks complete.
MAY_BE_CUT = 2048
_ABOUT_FRIDAY = ("", "friday", "yourself", "now", "all")
EDITED = "You edited this message. An edit never runs by itself."


@record
class Draft:
    tool: Tool
    args: dict[str, Any]
    extra_caution: str | None = None
    host: str | None = None
    is_guess: bool = False
    source: Source = Source.OWNER
    takes_quoted_files: bool = False


@record
class DirectReply:
    """The router answers by itself."""

    reply: Reply
    # The message may hold a PIN or a password, and is deleted.
    secret: bool = False


def points_elsewhere(text: str) -> bool:
    """Whether an argument only stands for the message that is replied to."""
    return text.lower() in ("", "this", "that", "it", "these", "those", "this message")


def with_addresses(incoming: Incoming) -> Incoming:
    if not any(entity.url for entity in incoming.entities):
        return incoming
    return replace(incoming, text=spell_out_links(incoming.text, incoming.entities), entities=())


def as_meant(incoming: Incoming, start: int) -> str:
    """For a request that holds a command, which the gate will show before anything comes of it."""
    if incoming.chat == TERMINAL:
        return incoming.text[start:].strip()
    return repair(incoming.text, incoming.entities, start).text


def from_slash(catalogue: Catalogue, hosts: Hosts, incoming: Incoming, parsed: grammar.Parsed) -> Draft | DirectReply:
    wanted, rest = catalogue.by_command.get(parsed.command), incoming.text[parsed.start :].strip()
    if wanted is None:
        return _unknown(catalogue, parsed.command, rest)
    if wanted.takes_command:
        return from_command(wanted, incoming, parsed.start)
    if wanted.quoted_fills:
        rest = with_addresses(incoming).text[parsed.start :].strip()
    host = None
    if wanted.reach is not Reach.NONE and not wanted.keeps_words and (split := split_off_host(rest, hosts)):
        rest, host = split
    try:
        if wanted.reach is not Reach.NONE and host is None and _may_be_host(wanted, rest, hosts):
            rest, host = "", ALL if rest.lower() == ALL else hosts.known(rest)
        args = wanted.slash_arguments(rest)
        if wanted.holds_command(**args):
            meant = as_meant(incoming, parsed.start)
            args = wanted.slash_arguments(
                split[0] if host is not None and (split := split_off_host(meant, hosts)) else meant
            )
    except Refusal as refusal:
        return DirectReply(refusal.as_reply(), secret=isinstance(refusal, HeldSecret))
    return _misuse(wanted, args) or Draft(wanted, args, host=host)


def for_service(catalogue: Catalogue, hosts: Hosts, incoming: Incoming, parsed: grammar.Parsed) -> Step | None:
    """As in "/restart nginx", where the command alone is about FRIDAY."""
    wanted, rest = catalogue.by_command.get(parsed.command), incoming.text[parsed.start :].strip()
    if not (wanted and wanted.for_services) or rest.lower() in _ABOUT_FRIDAY:
        return None
    name, host = split_off_host(rest, hosts) or (rest, None)
    if wanted.slash == "status" and (not name or hosts.named(name) is not None):
        return Step("system_health", host=hosts.named(name) if name else host)
    if not name:
        return Step(wanted.for_services, host=host)
    return Step(wanted.for_services, {"name": name}, host, is_guess=incoming.edited, names=(("name", "service"),))


def _misuse(wanted: Tool, args: dict[str, Any]) -> DirectReply | None:
    """The gate would refuse this too, but by the argument's name, which the owner has never seen."""
    for name, parameter in wanted.parameters.items():
        if name in args and not wanted.is_owners_own and (parameter.choices or parameter.kind in (int, float)):
            try:
                parameter.checked(args[name], "", is_here=True)
            except Refusal:
                given = clip(str(args[name]), 40)
                return DirectReply(
                    fail(f"“{given}” must be {parameter.wanted}. Like this: ", code(f"/{wanted.command}"))
                )
    return None


def _may_be_host(wanted: Tool, rest: str, hosts: Hosts) -> bool:
    """As in "/disk vps", for a tool that could make nothing else of the word."""
    if not (rest and hosts.destinations) or wanted.from_slash:
        return False
    first = next(iter(wanted.parameters.values()), None)
    return first is None or ((first.kind is int or bool(first.choices)) and rest.lower() in (ALL, *hosts.destinations))


def on_host(catalogue: Catalogue, draft: Draft) -> Draft | DirectReply:
    """For a draft that names its host."""
    wanted = draft.tool
    if wanted.reach is Reach.NONE and not (wanted.effects.converses and draft.host != ALL):
        return DirectReply(fail("That is not about one machine, so leave the host out."))
    if draft.host != ALL:
        return draft
    if wanted.takes_command:
        return Draft(catalogue.by_name["command_on_all"], {"command": draft.args["command"]}, draft.extra_caution)
    # What needs the owner at hand, such as an editor, is not offered to the model either.
    if Origin.MODEL not in wanted.origins and not wanted.takes_quoted_files:
        return DirectReply(fail("That works on one host at a time."))
    if missing := wanted.missing(draft.args):
        return DirectReply(fail(f"For all hosts, say the {missing[0]} too."))
    return Draft(
        catalogue.by_name[("request_on_all")],
        {"summary": wanted.summary, "tool": wanted.name, "arguments": json.dumps(draft.args)},
        is_guess=draft.is_guess,
    )


def _unknown(catalogue: Catalogue, typed: str, rest: str) -> DirectReply:
    commands = catalogue.by_command
    # "/unlock1234", and any mistyped /unlock, still holds the PIN.
    run_together = [name for name, known in commands.items() if known.secret and typed.startswith(name)]
    near = run_together or near_matches(typed, commands)
    secret = bool(near and commands[near[0]].secret and (rest or not typed.isalpha()))
    name = "such command" if secret else f"command /{clip(typed, 40)}"
    hint = f"Did you mean /{near[0]}?" if near else "/help shows what there is."
    return DirectReply(fail(f"There is no {name}. {hint}"), secret)


def from_command(wanted: Tool, incoming: Incoming, start: int) -> Draft | DirectReply:
    typed = incoming.text[start:].strip()
    from_phone = incoming.chat != TERMINAL
    repaired = repair_command(incoming.text, incoming.entities, start) if from_phone else Repair(typed)
    if not repaired.text.strip():
        example = f"/{wanted.slash} df -h" if wanted.slash else "!df -h"
        return DirectReply(fail("Add a command, like this: ", code(example)))
    caution = None
    if incoming.edited:
        caution = EDITED
    elif from_phone and units(incoming.text) >= MAY_BE_CUT:
        caution = "This is long enough for your Telegram app to have cut it in two. Check that it is whole."
    elif repaired.guess:
        caution = (
            f"I had to guess at what you typed: {repaired.guess}. A command in a code block is run exactly as it is."
        )
    args: dict[str, Any] = {"command": repaired.text}
    if repaired.text != typed and "repaired" in wanted.parameters:
        args["repaired"] = True
    return Draft(wanted, args, caution)


def from_bang(catalogue: Catalogue, incoming: Incoming, start: int) -> Draft | DirectReply:
    if incoming.text[start:].strip() in ("!", "！") and not incoming.edited:
        return Draft(catalogue.by_name["again"], {})
    return from_command(catalogue.by_name["shell"], incoming, start)


def from_answer(
    wanted: Tool, incoming: Incoming, start: int, prompts: tuple[Prompting, ...], *, password_is_over: bool
) -> Draft | DirectReply:
    if not prompts:
        return DirectReply(
            fail("Nothing is waiting for that answer, so I deleted it and sent it nowhere."), secret=True
        )
    if len(prompts) > 1:
        several = "Several prompts are waiting. I deleted that; send it again as a reply to the one you mean."
        return DirectReply(fail(several), secret=True)
    if password_is_over and incoming.turn.replied_to is None and not incoming.replied_to_key:
        over = "The password prompt is over, so I deleted that. If it was for the next prompt, send it again."
        return DirectReply(fail(over), secret=True)
    typed = incoming.text[start:]
    args: dict[str, Any] = {"text": typed, "shell": prompts[0].shell, "prompt": prompts[0].key}
    if incoming.chat != TERMINAL:
        repaired = repair(incoming.text, incoming.entities, start)
        args["altered"] = repaired.text != typed.strip()
        if args["altered"] and not repaired.guess:
            args["repaired"] = typed[: len(typed) - len(typed.lstrip())] + repaired.text
    return Draft(wanted, args)


def from_uploads(wanted: Tool, incoming: Incoming) -> Draft | DirectReply:
    if all(upload.kind == "video" for upload in incoming.uploads):
        return DirectReply(fail("To save a video, send it with the caption ", code("/put <path>"), "."))
    # A forward's caption is someone else's words, not the owner's question.
    caption = "" if incoming.forwarded else incoming.text.strip()
    return Draft(wanted, {"question": caption} if caption else {})


def from_follow_up(catalogue: Catalogue, asked: AskedFor, incoming: Incoming) -> Draft | DirectReply:
    if asked.call.tool not in catalogue.by_name:
        return DirectReply(fail("What that was for is no longer available."))
    text = incoming.text.strip()
    answer = asked.so_far + (text.rstrip(".") if incoming.turn.heard else text)
    call = asked.call
    args = {**call.args, asked.argument: answer}
    return Draft(catalogue.by_name[call.tool], args, host=call.host, is_guess=call.is_guess, source=call.source)


def from_location(catalogue: Catalogue, asked: AskedFor | None, incoming: Incoming) -> Draft | DirectReply:
    place = ", ".join(f"{degrees:.2f}" for degrees in incoming.location or ())
    if asked and asked.argument == "city":
        return from_follow_up(catalogue, asked, replace(incoming, text=place))
    # One that is forwarded may be where someone else is.
    return Draft(catalogue.by_name["set_home_city"], {"city": place}, is_guess=incoming.forwarded)
