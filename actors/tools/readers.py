"""Reading these tools' arguments from a request in any wording."""

import re

from actors.common.text.numbers import with_digits
from actors.common.text.zones import known_zone
from actors.common.toolkit.phrases import Arguments
from actors.common.toolkit.readers import (
    ADDRESS,
    folder_reader,
    given,
    named,
    own_words,
    take_folder,
    take_number,
    take_path,
    take_place,
)
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.said import BESIDE, GAP, Reader, Said

_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_EXTENSIONS = r"(pdf|txt|csv|jpe?g|png|zip|mp3|mp4|mkv|iso|docx|xlsx|json|md)s?"
CLOCK = r"(?:\d\d?(?::[0-5]\d)? ?[ap]m|\d\d?:[0-5]\d|noon|midnight)"


def processes(said: Said) -> Arguments:
    take_number(said)
    return {"by": "memory"} if said.has("ram|memory|mem") else {}


def kill_process(said: Said) -> Arguments:
    return {**(named("process", "process")(said) or {}), **({"force": True} if said.take("force|-9") else {})}


def service_status(said: Said) -> Arguments | None:
    return {} if said.has("services|units") else named("name", "service")(said)


def list_notes(said: Said) -> Arguments:
    return given(words=said.take_own_words() if said.has("about|on|for|with|find|did|didn't") else "")


def logs(kind: str) -> Reader:
    return lambda said: {**given(lines=take_number(said)), **(named("name", kind)(said) or {})}


def ip_address(said: Said) -> Arguments:
    if said.has("public|external|wan|outside|internet|world"):
        return {"which": "public"}
    return {"which": "local"} if said.has("local|internal|lan|private") else {}


def ping(said: Said) -> Arguments:
    found = said.take(ADDRESS)
    return given(host=found[0] if found else said.take_name(1))


def ports(said: Said) -> Arguments:
    return given(port=take_number(said))


def search_files(said: Said) -> Arguments | None:
    if said.has("than|bigger|larger|smaller|older|newer|changed|modified"):
        return None
    within = said.take(r"""(?:mention(?:s|ing)?|contain(?:s|ing)?|the word|grep(?: .+)? for) ("[^"]+"|\S+)""")
    where, pattern = take_folder(said), said.take(r"[\w*-]*(?:\.[\w*]+)+")
    extension = said.take(rf"\.?{_EXTENSIONS}")
    name = re.sub(r"^\.(?=\w{2,4}$)", "*.", pattern[0]) if pattern else "*".join(said.take_name().split())
    if not pattern and (extension or "*" in name):
        name = f"*{name}*".replace("**", "*") + (f".{extension[1].lower()}" if extension else "")
    args = given(name=name, text=within and within[1].strip('"?.'), folder=where)
    return args if args.keys() - {"folder"} else None


def two_paths(said: Said) -> Arguments | None:
    first, *rest = re.split(
        r"(?i)(?<=\S) (?:to|into|in|as|under|on|onto)(?= )(?!.* (?:to|into|as) )", said.rest, maxsplit=1
    )
    if not rest and (pair := re.fullmatch(r"(.*\w\.\w+) (\S*[./]\S+)", first)):
        first, *rest = pair.groups()
    said.rest = rest[0] if rest else ""
    destination = take_folder(said) or take_path(said, "destination", "folder")
    if "." in destination:
        # A new name is not looked for.
        said.names.clear()
    left, said.rest = said.rest, first
    source = take_path(said, "source", "file or folder")
    said.rest = f"{said.rest} {GAP} {left}"
    if said.has("rename|call|name") and source and destination and "/" not in destination:
        said.names = [*(name for name in said.names if name[0] == "source"), ("destination", BESIDE)]
    return given(source=source, destination=destination) or None


def make_folder(said: Said) -> Arguments:
    called = said.take(r"(?:called|named) (\S+(?<![.,?!]))")
    parent = take_folder(said)
    name = called[1].strip('"“”') if called else said.take_name()
    return given(path="/".join(filter(None, (parent, name))))


def open_on_desktop(said: Said) -> Arguments | None:
    found = said.take(ADDRESS)
    folder = take_folder(said) if said.has("folder") else ""
    return given(target=found[0] if found else folder or said.take_name(2)) or None


def git_log(said: Said) -> Arguments:
    return {**given(count=take_number(said)), **(folder_reader("path")(said) or {})}


def environment(said: Said) -> Arguments:
    found = said.take(r"\$(\w+)|((?-i:[A-Z_]{3,})|path|home|shell|editor|lang)")
    return {"name": (found[1] or found[2]).upper()} if found else {}


def volume(said: Said) -> Arguments | None:
    is_up = said.has(r"up|louder|higher|rais\w+|increas\w+|boost\w*|more|crank\w*|pump|amplify|blast")
    is_down = said.has(r"down|quieter|softer|softly|quietly|lower\w*|reduc\w+|decreas\w+|less|drop|lessen")
    if said.has(r"(?:too|so|way|very|really) (?:\w+ )?(?:quiet|low|soft|faint)|(?:can'?t|cannot|barely|hardly) hear"):
        is_up, is_down = True, False
    elif said.has(r"(?:too|so|that|way) (?:\w+ )?(?:loud|high|noisy)|deafening"):
        is_up, is_down = False, True
    named_level = said.take(r"max(?:imum)?|full|highest|loudest|(half(?:way)?|medium)|(min(?:imum)?|lowest)")
    amount = take_number(said)
    if amount is not None:
        is_step = (is_up or is_down) and not said.has("to|at")
        return {"level": f"{'-' if is_down else '+'}{amount}" if is_step else str(amount)}
    if named_level:
        return {"level": "50" if named_level[1] else "0" if named_level[2] else "100"}
    if said.has(r"unmute|un-mute|back on|off (?:of )?mute|restore|sound back|(?:speakers?|sound|audio) on$"):
        return {"level": "unmute"}
    if is_up or is_down:
        return {"level": "down" if is_down else "up"}
    if said.has(r"mute|silen\w+|quiet|off|hush|shush|shut|kill|cut|no|stop|noise|disable|don't"):
        return {"level": "mute"}
    return {}


def _days_ahead(said: Said) -> int | None:
    counted = said.take_longest(lambda run: re.fullmatch(r"(?i)(?:\d{1,5}|a) (?:day|week)s?", with_digits(run)), 4)
    if counted:
        amount, unit = with_digits(counted.lower()).split()
        days = int(amount.replace("a", "1")) * (7 if unit.startswith("week") else 1)
        said.take("from (?:now|today)|after today")
        return -days if said.take("ago") else days
    days_by_name = {"day after tomorrow": 2, "day before yesterday": -2, "tomorrow(?:'?s)?": 1, "yesterday(?:'?s)?": -1}
    return next((days for name, days in days_by_name.items() if said.take(name)), None)


def time_and_date(said: Said) -> Arguments:
    said.take("today(?:'?s)?")
    days, at = _days_ahead(said), said.take(rf"(?!noon|midnight){CLOCK}")
    places = [said.take_longest(lambda run: len(run) > 2 and not said.is_wording(run) and known_zone(run), 3)]
    places.append(take_place(said) or (zone[0] if (zone := said.take("eastern|central|mountain|pacific|utc")) else ""))
    places = sorted(filter(None, places), key=said.whole.find)
    if at and places:
        follows = said.has(rf"{re.escape(at[0])} (?:in )?{re.escape(places[-1])}")
        origin = places.pop(-1 if follows else 0) if len(places) > 1 or (follows and said.has("here|my|me")) else ""
        return given(at=at[0], origin=origin, place="".join(places))
    said.rest += " ".join(["", *places[1:], at[0] if at else ""])
    return given(place="".join(places[:1]), days=days)


def weather(said: Said) -> Arguments:
    counted = said.take(r"(\d\d?|three|five|seven|ten)[ -]days?")
    is_later = False
    while found := said.take(rf"(?:today|tonight|tomorrow|({_WEEKDAY}|(?:next )?week(?:end)?))(?:'?s)?|\d\d? ?[ap]m"):
        is_later |= bool(found[1])
    days = int(with_digits(counted[1].lower())) if counted else 7 if is_later else None
    scale = said.take("(fahrenheit)|celsius|centigrade")
    return given(city=take_place(said), days=days, units=scale and ("imperial" if scale[1] else "metric"))


def home_city(said: Said) -> Arguments | None:
    return given(city=take_place(said) or said.take_name()) or None


def calculate(said: Said) -> Arguments | None:
    from actors.tools.arithmetic import evaluate, in_symbols

    def is_a_sum(run: str) -> bool:
        if not re.search(r"[\d)%] ?[-+*/^!(]|[a-z] ?[\d(]", in_symbols(run)):
            return False
        try:
            return bool(evaluate(run))
        except Refusal:
            return False

    if expression := said.take_longest(is_a_sum, 20):
        return {"expression": expression}
    return None if re.search(r"\d", with_digits(said.rest)) else {}


def split_bill(said: Said) -> Arguments | None:
    said.rest = with_digits(said.rest)
    tip = said.take(r"(\d\d?(?:\.\d)?) ?(?:%|percent)")
    others = said.take(r"(?:(?:me|myself) (?:and|plus)|with) (?:my )?(\d\d?)(?= [a-z]|\W*$)")
    people = others or (
        said.take(r"(\d{1,4}) (?:people|persons|ways?|of us|friends|guys|heads)")
        or said.take(r"(?:between|among|amongst|by|for|we're|we are|across) (\d\d?)(?![.,]\d)")
        or said.take("halves|in half")
    )
    amount = said.take(r"[$€£]?(\d{1,9}(?:\.\d\d?)?)")
    heads = str(int(others[1]) + 1) if others and not said.has(r"with \w+ (?:people|of us)") else None
    return given(
        amount=amount and amount[1], people=heads or (people and (people.groups() or "2")[0]), tip=tip and tip[1]
    )


def convert_units(said: Said) -> Arguments | None:
    from actors.tools.unit_names import quantity_in, unit_named

    def is_unit(run: str) -> bool:
        return run.lower() not in ("in", "is", "us", "as") and unit_named(run) is not None

    quantity = said.take_longest(lambda run: not run.endswith(" in") and quantity_in(run), 5)
    unit = said.take_longest(is_unit, 3)
    return {"quantity": quantity, "unit": unit} if quantity and unit else None


def add_note(said: Said) -> Arguments | None:
    found = said.take(r"(?<=\w )that (.{8,})") if ": " not in said.rest else None
    return {"text": found[1]} if found else own_words("text", to_the_end=True)(said)


def _take_list(said: Said) -> str:
    found = said.take(r"(shopp?ing|grocer(?:y|ies)|to[ -]?dos?|tasks?|chores?)(?: list)?|(?:the|my) ([^\W\d]+) list")
    if found:
        return found[1] or found[2]
    return "shopping" if said.has("buy|bought|shops?|store|supermarket|out of") else ""


def show_list(said: Said) -> Arguments:
    return given(name=_take_list(said))


def list_items(said: Said) -> Arguments | None:
    name = _take_list(said)
    return {**given(name=name), **(own_words("items")(said) or {})}
