"""How people ask for reminders, timers and alarms."""

import re
from collections.abc import Mapping
from typing import Any

from actors.common.toolkit.phrases import MY, SHOW, Arguments, phrase
from actors.scheduler.times.lengths import seconds_in
from actors.scheduler.times.sentences import what_and_when
from actors.scheduler.times.words import read, read_loosely

_WANT = (
    r"(?:i(?: really| just| also)?"
    r"(?: need| want| would like|'d like| must| gotta| have to| have got to| wanna| should| require)(?: to)? |want "
    r"|need |(?:can|could|may) i |how about |please |make sure (?:that )?|be sure to |remember to |don't forget to )*"
)
_SET = (
    r"(?:(?:(?:re)?set(?:ting)?(?: up| off)?|setup|make(?: up)?|create|add|start|begin|schedule|put(?: on| in)?"
    r"|get|have|give|open(?: up)?|play|program|turn on|activate|run|use|do|enter|save|write)(?: me)? )?"
)
_A = r"(?:(?:an?|the|my|one|another|new|brand|quick|morning|wake[ -]?up) )*"
_DONE = r"(?: (?:is |to be )?(?:set(?: up)?|made|created|started|going))?(?: for me)?"
_LIST = r"(?:reminders?(?: lists?)?|list of (?:reminders|things to remember))"


def sentence(args: Arguments) -> Arguments | None:
    said = args.pop("rest", "")
    what, when = what_and_when(re.sub(r"(?i)^[:,]\s*|^for me\b ?", "", said.strip()))
    if not when and said.lower().lstrip().startswith("for "):
        what, when = what_and_when(re.sub(r"(?i)^\s*for (?:me\b ?)?", "", said))
    if re.fullmatch(
        r"(?i)(?:me|again|please|something|this(?: message)?|that|it|do (?:this|that|it|something))?"
        r"(?: ?(?:later(?: on)?|at a later time|again|please))*",
        what,
    ):
        what = ""
    return {**args, **{name: text for name, text in (("text", what), ("when", when)) if text}}


def _remind_me(args: Arguments) -> Arguments | None:
    """ "Remind me what my PIN is" and "remind me of my schedule" are questions."""
    said = args.get("rest", "").strip().lower()
    found = sentence(args)
    if not found or not found.keys() & {"text", "when"}:
        return found
    asks = re.match(
        r"again in [\w. ]+(?<![a-z]) ?(?:min|hour|day)\w*\W*$"
        r"|(?:again )?(?:of |about )?(?:what|how|when|where|who|why|which|if|whether)\b",
        said,
    )
    return found if not asks and ("when" in found or re.match(r"to |that |about |later |:", said)) else None


def _timed(args: Arguments) -> Arguments | None:
    """What is said around "timer" or "alarm" is its time, its purpose, or both."""
    said = " ".join(filter(None, (args.pop("length", ""), args.pop("rest", "").strip())))
    said = re.sub(r"(?i)\b(?:to (?:go off|ring|sound|wake me(?: up)?)|for me|now)\b ?", "", said).strip()
    said = re.sub(r"(?i)\band (?:another|one|an alarm|a second)(?: one| alarm)?(?: set)? (?:for|at)\b", "and", said)
    said = re.sub(
        r"(?i)^(?:one )?(?:for|of|to|on)\b ?(?=.)|(?<=\w) for(?= tom+or+ow| today| tonight| \w+day)", "", said
    )
    if not said or read_loosely(said):
        return {**args, "when": said} if said else args
    what, when = what_and_when(said)
    purpose = re.fullmatch(r"(?is)(.+?) for (.+)", said)
    if not when and purpose and read(purpose[2]):
        what, when = purpose[1], purpose[2]
    if re.search(r"(?i)\b(?:and|then|but|not|is|on|off)\b", what) or len(what.split()) > 8:
        return None
    return {**args, "text": what, **({"when": when} if when else {})}


def _only_a_time(args: Arguments) -> Arguments | None:
    return args if read(args["when"]) or ("kind" in args and read_loosely(args["when"])) else None


def _waking(args: Arguments) -> Arguments | None:
    parts = read_loosely(args["when"])
    bare = parts and not parts.daypart and parts.clocks and all(not c.half and 4 <= c.hour < 12 for c in parts.clocks)
    return _only_a_time({**args, "when": f"{args['when']} in the morning"} if bare else args)


_LENGTH = r"(?:(?P<length>(?:[\w.]+[ -]){1,4}?(?:sec(?:ond)?|min(?:ute)?|hour|[ap]m|o'clock)s?|\d[\d:]*(?:[ap]m)?) )?"

REMIND = (
    phrase(
        rf"{_WANT}(?:(?:set (?:up )?an alarm to )?remind me|(?:be|get) reminded)(?P<rest>[ ,:].*|[.?]?)",
        _remind_me,
        verbatim=True,
    ),
    phrase(
        rf"{_WANT}{_SET}{_A}reminder{_DONE}"
        r"(?P<rest>(?: (?:to|for|that|about|of|at|on|in|every|tomorrow|please|later)\b|[,:]).*|[.?]?)",
        sentence,
        verbatim=True,
    ),
    phrase(rf"{_WANT}(?:set|add|create|make) {_A}reminder (?!list|is\b)(?P<rest>.+)", sentence, verbatim=True),
    phrase(
        r"(?:don't let me forget|make sure i (?:remember|don't forget))(?P<rest> (?:to|about|that) .+)",
        sentence,
        verbatim=True,
    ),
    phrase(
        r"(?P<first>\w[^\n]{1,80}?),? (?:please )?remind me (?P<rest>(?:to|that|about|of) .+)",
        lambda a: sentence({"rest": f"{a['first']} {a['rest']}"}) if read(a["first"]) else None,
        verbatim=True,
    ),
    phrase(
        rf"{_WANT}{_SET}{_A}{_LENGTH}(?:timer|countdown){_DONE}"
        r"(?P<rest> (?:for|of|to|on|at|in|\d|\w+ (?:sec|min|hour)).*)?",
        _timed,
        kind="timer",
    ),
    phrase(
        r"(?:start |begin )?(?:count(?:ing)? ?down(?: from| for)?|time(?: me)?(?: for)?) "
        r"(?P<when>.+ (?:sec|min|hour)\w*)",
        _only_a_time,
        kind="timer",
    ),
    phrase(
        r"(?:tell me|let me know|alert me|notify me) (?:when|once|after) (?:it'?s been |it has been )?"
        r"(?P<when>.+? (?:sec|min|hour)\w*)(?: (?:have|has|is|are) (?:passed|up|over|elapsed|gone by))?",
        _only_a_time,
        kind="timer",
    ),
    phrase(
        rf"{_WANT}{_SET}(?:two |2 )?{_A}{_LENGTH}alarms?(?: clock)?{_DONE}"
        r"(?P<rest> (?:for|to|on|at|in|every|tomorrow|one for|\d).*)?",
        _timed,
        kind="alarm",
    ),
    phrase(
        rf"{_WANT}(?:wake me(?: up)?|get me up|be woken(?: up)?|(?:wake|get) up) (?P<when>.+)", _waking, kind="alarm"
    ),
    phrase(
        r"(?:alert me|ping me|notify me|let me know|buzz me|ring (?:me|my phone)) (?P<when>(?:in|at|after) .+)",
        _only_a_time,
        kind="alarm",
    ),
    phrase(rf"(?P<when>.+?) {_WANT}(?:wake me(?: up)?|{_SET}{_A}alarm)", _only_a_time, kind="alarm"),
)

LIST = (
    phrase(
        rf"(?:{SHOW}|what is (?:on|in) )(?:all )?{MY}{_LIST}"
        r"|what reminders (?:do i have|are set)|(?:do i have )?any reminders"
    ),
    phrase(
        rf"{SHOW}{MY}(?:timers|alarms)|(?:what|which) (?:timers|alarms) (?:are set|are running|do i have)"
        rf"|how (?:much time|long) is left(?: on {MY}timer)?"
    ),
    phrase(
        rf"(?:(?:check|search) {MY}{_LIST} for|(?:do i have|is there) an? reminder (?:to|for|about)) (?P<words>.+)"
        rf"|is (?P<words2>.+?) (?:on|in) {MY}{_LIST}"
    ),
)

_KIND = r"reminder|timer|alarm"
_NO_VERB = r"(?!(?:and|then|all|both|an?|new)\b)"
# "reminder 3", "the dentist reminder", "my 7am alarm", "the reminder to call Ann".
_WHICH = (
    rf"{MY}(?:reminder (?:number |#)?(?P<which>\d+(?:,? \d+)*?)|(?P<which2>(?:{_NO_VERB}[\w:'-]+ ){{0,4}}?(?:{_KIND}))"
    rf"|reminder (?:to|about|for) (?P<which3>.+?))"
)


def _naming(args: Arguments) -> Arguments:
    which = re.sub(r"(?i) ?\breminder$", "", args.pop("which", ""))
    return {**args, "which": which} if which else args


def _moving(args: Arguments) -> Arguments | None:
    is_shift = re.fullmatch(r"(?i)(?:back |by |back by )(.+)|(.+) (?:later|earlier|sooner)", args["when"])
    is_time = seconds_in(is_shift[1] or is_shift[2]) if is_shift else read_loosely(args["when"])
    return _naming(args) if is_time else None


_DROP = r"(?:cancel|delete|remove|clear)"
CANCEL = (
    phrase(rf"{_DROP} all (?:of )?{MY}reminders", which="all"),
    phrase(rf"{_DROP} all (?:of )?{MY}(?P<kind>alarms|timers)", lambda args: {"which": f"all {args['kind'].lower()}"}),
    phrase(rf"(?:{_DROP}|stop|turn off) {_WHICH}", _naming),
    phrase(
        rf"skip (?:the next |(?=tom|tod|ton)){_WHICH}", lambda args: {"which": f"next {_naming(args).get('which', '')}"}
    ),
)

CHANGE = (
    phrase(
        rf"(?:move|change|make|reschedule|postpone|push|shift|delay) {_WHICH} "
        r"(?:(?:back |forward )?(?:to|until|for) )?(?P<when>.+?)(?: instead)?",
        _moving,
    ),
    phrase(rf"""rename {_WHICH} (?:to|as) ["“]?(?P<text>.+?)["”]?""", _naming, verbatim=True),
    phrase(rf"""(?:change|make) {_WHICH} (?:to )?say ["“]?(?P<text>.+?)["”]?""", _naming, verbatim=True),
)


def _snoozing(args: Arguments) -> Arguments | None:
    args = {"choice": f"{args.pop('which')}:", **args} if "which" in args else args
    return args if "when" not in args or args["when"].isdecimal() or read_loosely(args["when"]) else None


SNOOZE = (
    phrase(r"snooze(?: it| that| reminder (?P<which>\d+))?(?: (?:for |until |till |to )?(?P<when>.+))?", _snoozing),
    phrase(r"remind me again (?P<when>(?:in|at|tomorrow|tonight)\b.*)", _snoozing),
    phrase(r"mark (?:it|that|the reminder) (?:as )?done", choice=":0"),
)


def another(first: Mapping[str, Any], said: str) -> Arguments | None:
    """ "… and another for 10 minutes", "… and to buy milk at 6pm". Each must have a whole time of its own."""
    earlier, kind = read_loosely(first.get("when", "")), first.get("kind")
    if not (earlier and (earlier.clocks or earlier.seconds)):
        return None
    further = re.match(
        r"(?i)(?:also )?(?:another(?: one)?|one(?: more)?|a second(?: one)?)(?: (?:timer|alarm|reminder))? ", said
    )
    rest = said[further.end() :] if further else re.sub(r"(?i)^also ", "", said)
    if kind:
        second = _timed({"kind": kind, "rest": rest})
        is_its_own = further or (kind == "timer" and not read(f"{first['when']} and {rest.removeprefix('for ')}"))
        return second if second and "when" in second and is_its_own else None
    second = sentence({"rest": rest}) or {}
    later = read(second.get("when", ""))
    if not ("text" in first and later and (later.clocks or later.seconds) and ("text" in second or further)):
        return None
    # "Tomorrow at 5pm to call Ann and at 6pm to cook" is all for tomorrow.
    keeps_day = later.said() == {"clocks"} and earlier.clocks and earlier.said() != {"clocks"}
    return {
        "text": first["text"],
        **second,
        "when": f"{first['when']}; {second['when']}" if keeps_day else second["when"],
    }
