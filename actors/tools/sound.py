"""The volume, through PipeWire, PulseAudio or ALSA."""

import re
import shutil

from actors.common.machine.programs import output_of
from actors.common.runtime.task import Task
from actors.common.storage.undo_log import Change
from actors.common.text.formatting import say
from actors.common.text.numbers import with_digits
from actors.common.toolkit.phrases import MY, NOW, SHOW, Arguments, phrase
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_ANYONE, BY_PARTS, Offer, Reach, tool
from actors.messages import NO_EFFECTS, Changes, Effects, Origin, Plan, Reply, Step
from actors.tools import readers
from supervisors.record import record

STEP = 10


@record
class Mixer:
    """Commands, with {} for the value."""

    read: tuple[str, ...]
    set_level: str
    set_mute: str
    mute_words: tuple[str, str] = ("0", "1")

    def state(self) -> tuple[int, bool]:
        report = "".join(output_of(*command.split(), seconds=3) for command in self.read)
        if not (level := re.search(r"\b(\d{1,3})%|Volume: (\d+\.\d+)", report)):
            raise Refusal("The mixer reports no volume.")
        return int(level[1] or round(100 * float(level[2]))), bool(re.search(r"MUTED|Mute: yes|\[off\]", report))


_MIXERS = (
    Mixer(
        ("wpctl get-volume @DEFAULT_AUDIO_SINK@",),
        "wpctl set-volume @DEFAULT_AUDIO_SINK@ {}%",
        "wpctl set-mute @DEFAULT_AUDIO_SINK@ {}",
    ),
    Mixer(
        ("pactl get-sink-volume @DEFAULT_SINK@", "env LC_ALL=C pactl get-sink-mute @DEFAULT_SINK@"),
        "pactl set-sink-volume @DEFAULT_SINK@ {}%",
        "pactl set-sink-mute @DEFAULT_SINK@ {}",
    ),
    Mixer(("amixer -M get Master",), "amixer -M set Master {}%", "amixer set Master {}", ("unmute", "mute")),
)


def _working_mixer() -> tuple[Mixer, int, bool]:
    failure = Refusal("The volume needs wpctl (PipeWire), pactl (PulseAudio) or amixer (ALSA), and none is installed.")
    for mixer in (mixer for mixer in _MIXERS if shutil.which(mixer.set_level.split()[0])):
        try:
            return mixer, *mixer.state()
        except Refusal as refusal:
            failure = refusal
    raise failure


_SOUND = (
    rf"(?:that |{MY})(?:(?:speakers?'?s?|sound|audio|system|master) )?"
    r"(?:volume|sound|speakers?|audio)(?: level| setting)?"
)
_UP = r"increased?|raised?|boost(?:ed)?|up|louder|higher|pump up|crank up|bump(?:ed)? up"
_DOWN = r"decreased?|lower(?:ed)?|reduced?|down|quieter|softer"
_WAY = rf"(?P<way%d>{_UP}|{_DOWN})"
_SET = r"(?:set|change|turn|put|make|adjust|bring|move|switch|get|make sure|crank|bump)"
_AMOUNT = r"(?: (?P<how>to|at|on|by))?(?: (?:a )?level(?: of)?)?(?: (?P<amount>[\w -]+?) ?(?:%|percent)?)?"
_BIT = r"(?: a (?:little |tiny )?(?:bit|little|notch|tad)| some| more| slightly)?"


def _level(args: Arguments) -> Arguments | None:
    down = re.fullmatch(_DOWN, args.get("way", ""), re.IGNORECASE)
    if "amount" not in args:
        return {"level": "down" if down else "up"} if "way" in args and "how" not in args else None
    amount = with_digits(args["amount"].lower()).removeprefix("the ")
    amount = {"max": "100", "maximum": "100", "full": "100", "half": "50", "minimum": "0"}.get(amount, amount)
    relative = args.get("how", "by" if "way" in args else "to").lower() == "by"
    if not amount.isdecimal() or (relative and "way" not in args):
        return None
    return {"level": f"{'-' if down else '+'}{amount}" if relative else amount}


@tool(
    Effects(changes=Changes.DESKTOP),
    "Show or set the volume: 0-100, up, down, mute or unmute",
    reach=Reach.THIS_MACHINE,
    offer=Offer.IF_ROOM,
    prepare=lambda site, level="": Plan(effects=None if level else NO_EFFECTS),
    action=lambda level="": "Set the volume: {level}" if level else "Look at the volume",
    command="volume [0-100]",
    origins=BY_ANYONE | BY_PARTS,
    example="set the volume to 30",
    phrases=(
        phrase(rf"{SHOW}{MY}(?:current )?volume(?: level)?(?: at| set to| set at)?{NOW}|how loud is {_SOUND}"),
        phrase(
            rf"(?P<level>mute|unmute)(?: {_SOUND}| {MY}(?:computer|pc|laptop))?{NOW}",
            lambda args: {"level": args["level"].lower()},
        ),
        phrase(rf"turn (?:{_SOUND} off|off {_SOUND})", level="mute"),
        phrase(rf"turn (?:{_SOUND} (?:back )?on|on {_SOUND})", level="unmute"),
        phrase(
            rf"(?:can )?(?:{_SET} )?(?:{_WAY % 1} )?{_SOUND}"
            r"(?: (?:(?:needs|has) to be|should be|to be|must be|be|is|to go))?"
            rf"(?: (?:set|turned|changed))?{_BIT}(?: {_WAY % 2})?{_BIT}{_AMOUNT}{NOW}",
            _level,
        ),
        phrase(
            rf"(?:(?:make |turn )?it |a bit |a little |be )?(?P<way>louder|quieter)|turn it (?P<way2>up|down){_BIT}",
            _level,
        ),
    ),
    reader=readers.volume,
)
def volume(task: Task, *, level: str = "") -> Reply:
    wanted = {"up": f"+{STEP}", "down": f"-{STEP}"}.get(level.lower(), level.lower().rstrip("% "))
    if not re.fullmatch(r"|mute|unmute|[+-]?(?:100|\d\d?)", wanted):
        raise Refusal("The volume can be 0 to 100, up, down, mute or unmute.")
    mixer, now, muted = _working_mixer()
    was = ("mute" if muted else "unmute") if wanted.endswith("mute") else str(min(now, 100))
    if wanted.endswith("mute"):
        muted = wanted == "mute"
        output_of(*mixer.set_mute.format(mixer.mute_words[muted]).split())
    elif wanted:
        now = max(0, min(100, int(wanted) + (now if wanted[0] in "+-" else 0)))
        output_of(*mixer.set_level.format(now).split())
    if wanted and task.call.origin is not Origin.PART:
        task.undo_log.add(Change("changed the volume", reverse=Step("volume", {"level": was})))
    return say(f"🔇 Muted (volume {now}%)" if muted else f"🔊 Volume {now}%")
