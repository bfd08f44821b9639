"""What was last done in a chat, and reading a message that refers to it: "make that 6pm", "and tomorrow?"."""

import os
import re
from dataclasses import dataclass, replace

from actors.common.text.numbers import ORDINALS
from actors.common.toolkit.tool import Reach, Tool
from actors.messages import Call, Changes, Concluded, Origin, Step, Subject, SubjectKind
from actors.router.rules import Rules, without_politeness

REMEMBERED_FOR = 900
LONGEST_FOLLOW_UP = 200

_PLACE_IN_LIST = rf"{'|'.join(ORDINALS)}|\d\d?(?:st|nd|rd|th)|last|top"
_REFERENCE = re.compile(
    rf"(?i)\b(?:the (?P<place>{_PLACE_IN_LIST})(?: one| file| result| link| item| reminder| note)?"
    r"|(?:that|this) (?:one|file|folder)|its?|that|this)\b(?!['’-])"
)
# A name may be anything, so one of these stands for it while the exact rules read the sentence.
_STAND_INS: dict[SubjectKind, tuple[str, str]] = {
    "reminder": ("reminder {}", "90210"),
    "note": ("note {}", "90210"),
    "trigger": ("trigger {}", "90210"),
    "goal": ("goal {}", "90210"),
    "process": ("process {}", "90210"),
    "item": ("{}", "#90210"),
    "file": ("{}", "/stand/in"),
    "service": ("service {}", "standin"),
    "container": ("container {}", "standin"),
    "page": ("{}", "https://stand.in/"),
}
_PLAINER_VERBS = (
    (r"get rid of|scrap|bin|ditch|drop", "delete"),
    (r"bounce|reboot", "restart"),
    (r"open|show me|show", "read"),
    (r"give me|get me|get|share", "send"),
    (r"got|bought|did|done with", "tick off"),
    (r"close|end", "kill"),
)
# What "the second one", with no verb, may ask for.
_USES: dict[SubjectKind, tuple[str, ...]] = {
    "file": ("send it", "read it", "list it"),
    "page": ("read it",),
    "reminder": ("cancel it",),
    "note": ("delete it",),
    "item": ("tick it off",),
    "process": ("kill it",),
    "container": ("show its logs", "restart it"),
    "trigger": ("pause it", "delete it"),
}
_CORRECTION = r"(?:(?:no|oops|sorry|wait|actually|i meant|(?:make|change) (?:it|that)(?: to)?)[, ]+)+"
_OPERATOR = r"(?:times|plus|minus|divided by|multiplied by|over|squared|cubed|to the power)\b|[-+*/x×÷^] ?[\d(]"


@dataclass
class Talk:
    at: float = 0
    call: Call | None = None
    host: str = ""
    # What the last reply was about, and the last list.
    subjects: tuple[Subject, ...] = ()
    listed: tuple[Subject, ...] = ()
    # How FRIDAY's message began.
    opening: str = ""
    is_with_model: bool = False

    def interrupted(self) -> "Talk":
        """Once something else has been asked for, "it" is no longer what came before, even if that is not done."""
        return replace(self, call=None, subjects=())

    def after_call(self, tool: Tool, news: Concluded, now: float) -> "Talk":
        call, subjects = news.call, news.subjects
        path = call.args.get("path")
        is_a_list = len(subjects) > 1 or (bool(subjects) and bool(subjects[0].label) and not tool.effects.stores)
        # A list lasts only while what is done is about its entries.
        is_about_list = {subject.value for subject in self.listed} & set(map(str, call.args.values()))
        listed = subjects if is_a_list else self.listed if is_about_list and (call.host or "") == self.host else ()
        about = subjects or ((Subject("file", path),) if path else ())
        return Talk(now, call, call.host or "", about, listed, news.opening)

    def is_shown_in(self, quoted: str) -> bool:
        opening, shown = (re.sub(r"\W", "", text) for text in (self.opening[:200], quoted[:1000]))
        return bool(opening) and opening in shown


def place_meant(said: str, length: int) -> int | None:
    """The index that "the second one", or just "2", stands for."""
    found = re.fullmatch(rf"(?:the |number |#)?({_PLACE_IN_LIST}|\d\d?)(?: one)?", said.lower())
    if not found:
        return None
    named = {"last": length, "top": 1} | {word: number for number, word in enumerate(ORDINALS, 1)}
    number = named[found[1]] if found[1] in named else int(found[1].rstrip("stndrh"))
    return number - 1 if 0 < number <= length else None


def _about(talk: Talk, rules: Rules, subject: Subject, before: str, after: str) -> Step | None:
    """The request, if the subject is one whole argument of it."""
    if subject.kind not in _STAND_INS:
        return None
    spelling, stand_in = _STAND_INS[subject.kind]
    plainer = (re.sub(rf"(?i)^(?:{verbs}) ", f"{plain} ", before) for verbs, plain in _PLAINER_VERBS)
    for lead in dict.fromkeys((before, *plainer)):
        found = rules.match(f"{lead}{spelling.format(stand_in)}{after.removesuffix(' to me')}")
        if found and stand_in in found.args.values():
            args = {name: subject.value if value == stand_in else value for name, value in found.args.items()}
            if found.host is None and found.tool.reach is not Reach.NONE:
                return Step(found.tool.name, args, talk.host)
            return Step(found.tool.name, args, found.host)
    return None


def _referring(talk: Talk, rules: Rules, text: str) -> Step | None:
    for reference in list(_REFERENCE.finditer(text))[:3]:
        place = place_meant(reference["place"], len(talk.listed)) if reference["place"] else None
        meant = talk.subjects if not reference["place"] else () if place is None else (talk.listed[place],)
        if len(meant) == 1 and (step := _about(talk, rules, meant[0], *_around(text, reference))):
            return step
    return None


def _around(text: str, reference: re.Match[str]) -> tuple[str, str]:
    return text[: reference.start()], text[reference.end() :]


def _with_last_number(rules: Rules, text: str, number: str) -> Step | None:
    number = f"({number})" if number.startswith("-") else number
    text = re.sub(r"(?i)^(double|halve) (?:it|that)$", lambda m: "* 2" if m[1][0] in "dD" else "/ 2", text)
    text = re.sub(r"(?i)^(?:add|(subtract|take away)) ([\d.%]+)$", lambda m: f"{'-' if m[1] else '+'} {m[2]}", text)
    text = re.sub(r"(?i)^(multiply|divide) by ", r"\1 that by ", text)
    if re.match(f"(?i){_OPERATOR}", text):
        found = rules.match(f"{number} {text}")
    elif reference := _REFERENCE.search(text):
        found = rules.match(number.join(_around(text, reference)))
    else:
        return None
    return found.step if found and not (found.tool.effects.stores or found.tool.effects.changes) else None


def _from_home(value: object) -> object:
    """So that a path holds on another host too."""
    return re.sub(rf"^{re.escape(os.path.expanduser('~'))}(?=/|$)", "~", value) if isinstance(value, str) else value


def _continuing(talk: Talk, rules: Rules, typed: str, text: str) -> Step | None:
    """The last call once more, with something changed."""
    last = talk.call
    tool = rules.catalogue.by_name.get(last.tool) if last else None
    # The others, such as /cancel, are about FRIDAY itself.
    if not (last and tool and Origin.MODEL in tool.origins):
        return None
    only_reads = not tool.effects.stores and tool.effects.changes is Changes.NOTHING
    said = re.sub(rf"(?i)^(?:(?:what|how) about |{_CORRECTION})| instead$| then$", "", text)
    if only_reads and re.fullmatch(r"(?i)(?:(?:check |do (?:it|that) |once )?(?:again|more)|refresh|and now)", said):
        return Step(tool.name, last.args, last.host if tool.reach is not Reach.NONE else None)
    rest, host = rules.without_host(said if said.lower().startswith("on ") else f"on {said}")
    if only_reads and host is not None and not rest and tool.reach is not Reach.NONE:
        return Step(tool.name, {name: _from_home(value) for name, value in last.args.items()}, host)
    is_more = bool(re.search(r"(?i)^(?:and|also)\b| (?:too|as well)$", typed))
    if only_reads:
        is_more |= said != text or typed.endswith("?") or said.lower().startswith("in ")
    args = tool.continues(last.args, said.removeprefix("also ")) if tool.continues and is_more else None
    # "Thank you too" is no more for the shopping list, and only the owner can tell.
    is_guess = not only_reads and not re.match(r"(?i)(?:and|also)\b", typed)
    return (
        None if args is None else Step(tool.name, args, last.host if tool.reach is not Reach.NONE else None, is_guess)
    )


def _following(talk: Talk, rules: Rules, typed: str, text: str) -> Step | None:
    only = talk.subjects[0] if len(talk.subjects) == 1 else None
    if only and only.kind == "rung":
        is_done = re.fullmatch(r"(?i)(?:all |it'?s )?done(?: it| that)?|did (?:it|that)|✅", text)
        if is_done:
            return Step("snooze", {"choice": f"{only.value}:0"})
        numbered, is_snooze = re.subn(r"(?i)^snooze(?: it| that| this)?", f"snooze reminder {only.value}", text)
        return found.step if is_snooze and (found := rules.match(numbered)) else None
    if only and only.kind == "number" and (step := _with_last_number(rules, text, only.value)):
        return step
    corrected = re.fullmatch(rf"(?i){_CORRECTION}(.+)|(.+) instead", text)
    if corrected:
        said = corrected[1] or corrected[2]
        if step := _referring(talk, rules, f"move it to {said}") if only and only.kind == "reminder" else None:
            return step
        text = said if _REFERENCE.search(said) else text
    return _referring(talk, rules, text) or _continuing(talk, rules, typed, text)


def follow_on(talk: Talk, rules: Rules, typed: str) -> tuple[tuple[Step, ...], ...]:
    """What a message asks for in the light of an earlier one: nothing, one thing, or some to choose from."""
    if len(typed) > LONGEST_FOLLOW_UP:
        return ()
    text = without_politeness(typed)
    place = place_meant(text, len(talk.listed)) if not text.isdecimal() else None
    if place is not None:
        about = replace(talk, subjects=(talk.listed[place],))
        uses = (_referring(about, rules, use) for use in _USES.get(talk.listed[place].kind, ()))
        return tuple((replace(step, is_guess=True),) for step in uses if step)
    step = _following(talk, rules, typed, text)
    return ((step,),) if step else ()
