"""Plain-language requests that need no model. A rule fires only when it understood the whole request."""

import re
from dataclasses import replace
from typing import Any

from actors.common.machine.hosts import Hosts
from actors.common.toolkit.catalogue import Catalogue
from actors.common.toolkit.tool import Reach, Tool
from actors.messages import TERMINAL, Incoming, Step, Turn
from actors.router import grammar
from actors.router.elsewhere import split_off_host
from supervisors.record import record

# No phrasing is this long, apart from the text of a note.
LONGEST_REQUEST = 300
LONGEST_VERBATIM = 4096

_POLITE = re.compile(
    r"(?:(?:hey|hi|hello|ok|okay|so|um|uh|and|now|well|friday(?! (?:at|\d))"
    r"|please|pls|kindly|just|quickly|go ahead and|let's|lets"
    r"|(?:can|could|would|will) (?:you|u)(?: mind)?|i(?: need| want| would like|'d like) you to"
    r"|you (?:must|need to|should|have to)|help me(?: to)?)(?:[.!](?= ))?[ ,]+)*",
    re.IGNORECASE,
)
_CURIOUS = re.compile(
    r"(?:tell(?:ing)? me(?: about)?|let me know|do you (?:know|have)"
    r"|find out|look up|provide|(?:can|could|may) i (?:get|have|see|know)"
    r"|i(?: really)?(?: need| want| would like|'d like| wanna| wish)"
    r"(?: to)?(?: know| see| hear| check)?|i wonder)[ ,]+",
    re.IGNORECASE,
)
_THANKS = re.compile(r"(?<![ ,])(?:[ ,]+(?:please|pls|thanks|thank you|for me|real quick))+$", re.IGNORECASE)
_CONTRACTION = re.compile(r"^(what|how|where|who|when)(?:'s|s| s)\b", re.IGNORECASE)
JOINT = re.compile(r"(?:[,.]? (?:and then|and also|after that|and|then|also|&)|[.;?,]) |\n", re.IGNORECASE)


@record
class Found:
    tool: Tool
    args: dict[str, Any]
    # The host that the request names, or ALL.
    host: str | None = None

    @property
    def step(self) -> Step:
        return Step(self.tool.name, self.args, self.host)


def _bare(text: str) -> str:
    text = text[_POLITE.match(text).end() :]  # type: ignore[union-attr]
    return _CONTRACTION.sub(r"\1 is", text)


def _readings(text: str) -> list[str]:
    """The request without its politeness, and then also without "tell me" or "I want to know"."""
    text = " ".join(text.replace("’", "'").split())
    # A full stop that is a path ("list .") and the ! of a factorial are not punctuation.
    text = re.sub(r"(?<=[^\s./])\.+$| ?(?<!\?)\?[!?]*+$|(?<!\d)!++$", "", text)
    text = _bare(_THANKS.sub("", text))
    text = re.sub(r",(?= )", "", text)
    curious = _CURIOUS.match(text)
    return [text, _bare(text[curious.end() :])] if curious else [text]


def without_politeness(text: str) -> str:
    return _readings(text)[0]


class Rules:
    def __init__(self, catalogue: Catalogue, hosts: Hosts | None = None) -> None:
        self._hosts = hosts
        self.catalogue = catalogue
        self._phrases = [(tool, phrase) for tool in catalogue for phrase in tool.phrases]

    def compile(self) -> None:
        for _, phrase in self._phrases:
            _ = phrase.compiled

    def without_host(self, text: str) -> tuple[str, str | None]:
        return (self._hosts and split_off_host(text, self._hosts)) or (text, None)

    def match(self, text: str) -> Found | None:
        request, host = self.without_host(text)
        if host is not None:
            found = self._match_one_request(request)
            if found and found.tool.reach is not Reach.NONE:
                return replace(found, host=host)
        return self._match_one_request(text)

    def _match_one_request(self, text: str) -> Found | None:
        found = self.match_swallowing(text)
        # Free text would swallow a second request: "note that it rains and take a screenshot".
        for value in map(str, found.args.values() if found else ()):
            rests = (value[joint.end() :] for joint in JOINT.finditer(value[:LONGEST_REQUEST]))
            if any((second := self.match_swallowing(rest)) and not second.tool.fits_fragments for rest in rests):
                return None
        return found

    def match_swallowing(self, text: str) -> Found | None:
        """Even if its free text holds what may be a second request."""
        readings = _readings(text) if len(text) <= LONGEST_REQUEST else []
        verbatim, beyond = [_bare(text[:LONGEST_VERBATIM])], text[LONGEST_VERBATIM:]
        for tool, phrase in self._phrases:
            for reading in verbatim if phrase.verbatim else readings:
                if (args := phrase.arguments(reading)) is None:
                    continue
                if not beyond:
                    return Found(tool, args)
                # A long paste can only be more of a text that runs to the end.
                for name in tool.effects.stores:
                    if args.get(name) and reading.endswith(args[name]):
                        return Found(tool, {**args, name: args[name] + beyond})
        return None

    def decide(self, text: str) -> Found | None:
        """For `friday route`: any line, as if typed into a chat where nothing is pending."""
        parsed = grammar.parse(Incoming(TERMINAL, Turn(), text))
        rest = text[parsed.start :].strip()
        if parsed.kind == "slash":
            tool = self.catalogue.by_command.get(parsed.command)
            return Found(tool, tool.slash_arguments(rest)) if tool else None
        if parsed.kind == "bang":
            return Found(self.catalogue.by_name["shell"], {"command": rest})
        return self.match(text) if parsed.kind == "plain" else None
