"""How people ask for reminders, timers and alarms."""

import re

from actors.common.toolkit.phrases import MY, SHOW, Arguments, any_order, phrase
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
_LISTING_WORDS = (
    "list lists all any everything things? items? read tell show give "
    "go through with walk check see hear out off back over down up "
    "have has do did does i i've there set made put added add saved "
    "included listed created rundown recite repeat review iterate name "
    "say open pull look about upcoming pending active today so far again contents? entries from you us know got some"
)


def sentence(args: Arguments) -> Arguments | None:
    said = args.pop("rest", "")
    what, when = what_and_when(re.sub(r"(?i)^[:,]\s*|^for me\b ?", "", said.strip()))
    if not when and said.lower().lstrip().startswith("for "):
        what, when = what_and_when(re.sub(r"(?i)^\s*for (?:me\b ?)?", "", said))
    if re.fullmatch(
        r"(?i)(?:me|again|please|something|this|that|it|do (?:this|that|it|something))?"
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

_ONLY_LOOKS = (
    r"(?!.*\b(?:and|then|not|n't|how|why|add|remove|delete|clear"
    r"|cancel|erase|take|change|update|create|make|off|to my|to the)\b)"
)
_ASKING = (
    r"(?:what|which|tell|read|show|list|give|recite|repeat|go|review"
    r"|check|name|remind|say|open|pull|bring|(?:is|are) there|do i have)"
)

LIST = (
    phrase(
        any_order(
            "reminders|reminder\\slists?|things\\sto\\sremember",
            f"(?!(?:add|put|set)\\s(?:a|some|reminders))(?:{'|'.join(_LISTING_WORDS.split())}|were|was)",
        )
    ),
    phrase(
        rf"{SHOW}{MY}(?:timers|alarms)|(?:what|which) (?:timers|alarms) (?:are set|are running|do i have)"
        rf"|how (?:much time|long) is left(?: on {MY}timer)?"
    ),
    phrase(
        r"(?:remind me (?:of |about )?)?(?:what|the things?|everything)"
        r"(?: (?:are|were|was|is|the|those|it|things?|that|did|have|all))* i"
        r"(?: (?:was|am|had|have))? (?:(?:ask(?:ed)?|tell|told|want(?:ed)?|need(?:ed)?|trying|supposed)(?: you)? "
        r"to (?:help me )?(?:remember|be reminded|remind me))(?: (?:of|about|to do|earlier|later|today|for me))*"
    ),
    phrase(
        r"(?:(?:check|see|look to see) )?(?:(?:if|whether) (?P<words>.+) is|is (?P<words2>.+?))"
        rf"(?: already)? (?:on|in) {MY}{_LIST}(?: currently| already| yet)?"
    ),
    phrase(
        rf"(?:(?:check|search) {MY}{_LIST} for|(?:do i have|is there|are there|(?:did|have) i "
        r"(?:set(?: up)?|ma[kd]e|add(?:ed)?|created?)) (?:an?|any) reminders?(?: set)? (?:to|for|about|that)"
        rf"|did i (?:add|put) (?:to|on) {MY}{_LIST}(?: that| to)?) (?P<words>.+?)(?: on my list)?"
    ),
    phrase(
        rf"(?:did|have) i (?:already )?(?:add(?:ed)?|put) (?P<words>.+) (?:to|on|in) {MY}{_LIST}"
        rf"|does {MY}{_LIST} (?:have|include|contain) (?P<words2>.+)"
    ),
    phrase(
        rf"{_ONLY_LOOKS}(?={_ASKING}\b).*\b(?:(?:my|the) (?:\w+ )?{_LIST}(?: \w+){{0,3}}"
        rf"|i\b(?: \w+){{1,4}} to (?:remember|be reminded|remind me)(?: (?:of|about|to do|later|earlier|today))*)"
    ),
)
